//! Makes copies of the archives that GNU ld would mislink, which any linker links rightly.
//!
//! The fault is a `push sym@GOTPCREL(%rip)` whose relocation lets the linker rewrite it. A command
//! line forbids that with `-Wl,--no-relax`, but the flag is not enough here. Cargo does not pass it
//! on to dependent packages, and a static position-independent program cannot start with it. A
//! build script has the time to find those relocations and give them the type that means "leave it".

use std::fs;
use std::path::Path;

use llvm_components_resolver::{LinkLine, Linkage};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian, elf};

use crate::{Error, ErrorKind};

/// The opcode and the operand byte of that instruction, which come before the relocated place.
const PUSH: [u8; 2] = [0xff, 0x35];

/// A relocation has an offset, and then its type in the low bytes of the next field.
const TYPE_OFFSET: usize = 8;

/// Puts a repaired copy in `folder` in the place of each such archive on `line`. Returns whether
/// every archive could be examined.
pub(crate) fn archives(line: &mut LinkLine, folder: &Path) -> Result<bool, Error> {
    let mut is_whole = true;
    for library in &mut line.libraries {
        let (Some(path), Linkage::Static) = (&library.path, library.linkage) else {
            continue;
        };
        let mut bytes = fs::read(path).map_err(|cause| failure("read", path, cause))?;
        let Some(places) = faults_in_archive(&bytes) else {
            is_whole = false;
            continue;
        };
        if places.is_empty() {
            continue;
        }
        for place in places {
            bytes[place..place + 4].copy_from_slice(&elf::R_X86_64_GOTPCREL.0.to_le_bytes());
        }
        // Under its old name, the linker might find the original first.
        library.name += "-repaired";
        library.file_name = line.platform.file_name(&library.name, Linkage::Static);
        library.found_by_name = false;
        let copy = folder.join(&library.file_name);
        fs::write(&copy, bytes).map_err(|cause| failure("write", &copy, cause))?;
        library.path = Some(copy);
    }
    Ok(is_whole)
}

fn failure(verb: &str, path: &Path, cause: std::io::Error) -> Error {
    let problem = format!("cannot {verb} {}: {cause}", path.display());
    Error::new(ErrorKind::Environment, problem)
}

/// The position of the type of each faulty relocation. `None` for an archive that is thin or damaged.
fn faults_in_archive(bytes: &[u8]) -> Option<Vec<usize>> {
    let archive = ArchiveFile::parse(bytes).ok()?;
    if archive.is_thin() {
        return None;
    }
    let mut places = Vec::new();
    for member in archive.members() {
        let member = member.ok()?;
        let object = member.data(bytes).ok()?;
        // A member may be bitcode.
        if object.starts_with(&elf::ELFMAG) {
            let (start, _) = member.file_range();
            for place in faults_in_object(object).ok()? {
                places.push(start as usize + place);
            }
        }
    }
    Some(places)
}

fn faults_in_object(bytes: &[u8]) -> object::Result<Vec<usize>> {
    let sections =
        elf::FileHeader64::<LittleEndian>::parse(bytes)?.sections(LittleEndian, bytes)?;
    let mut places = Vec::new();
    for section in sections.iter() {
        let Some((relocations, _)) = section.rela(LittleEndian, bytes)? else {
            continue;
        };
        let target = sections.section(section.info_link(LittleEndian))?;
        let code = target.data(LittleEndian, bytes)?;
        for (index, relocation) in relocations.iter().enumerate() {
            let kind = relocation.r_type(LittleEndian, false);
            if kind != elf::R_X86_64_GOTPCRELX && kind != elf::R_X86_64_REX_GOTPCRELX {
                continue;
            }
            let before = code.get(..relocation.r_offset.get(LittleEndian) as usize);
            if before.is_some_and(|before| before.ends_with(&PUSH)) {
                let start = section.sh_offset(LittleEndian) as usize;
                places.push(start + index * size_of_val(relocation) + TYPE_OFFSET);
            }
        }
    }
    Ok(places)
}
