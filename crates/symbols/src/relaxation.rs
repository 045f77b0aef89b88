//! Repairs the archives that GNU ld 2.40 would mislink.
//!
//! The fault is a `push sym@GOTPCREL(%rip)` whose relocation lets the linker rewrite it. The repair
//! gives that relocation the type that means "leave it".

use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian, elf};

/// The opcode and the operand byte of that instruction, which come before the relocated place.
const PUSH: [u8; 2] = [0xff, 0x35];

/// A relocation has an offset, and then its type in the low bytes of the next field.
const TYPE_OFFSET: usize = 8;

/// Changes an archive for x86-64 so that any linker links it rightly, and returns how many places
/// needed that. `None` for an archive that is thin or damaged.
pub fn repair_relaxations(archive: &mut [u8]) -> Option<usize> {
    let places = faults_in_archive(archive)?;
    for &place in &places {
        archive[place..place + 4].copy_from_slice(&elf::R_X86_64_GOTPCREL.0.to_le_bytes());
    }
    Some(places.len())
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
