//! Reads the global symbols of a user's object files and archives.

use std::fs::{self, File};
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Architecture, BinaryFormat, FileKind, Object, ObjectSymbol, ReadCache, ReadRef};

use crate::platform::architecture;
use crate::{Error, ErrorKind, Platform, Result};

/// Takes a symbol's name, and whether it is defined rather than used.
type Visit<'a> = &'a mut dyn FnMut(&[u8], bool);

const CUT_SHORT: &str = "is cut short or damaged; build it again";

pub(super) fn read(path: &Path, triple: &str, visit: Visit) -> Result<()> {
    let label = path.display().to_string();
    let open = || {
        File::open(path)
            .map(ReadCache::new)
            .map_err(|cause| Error::io(path, cause))
    };
    let file = open()?;
    if !path.is_file() {
        return Err(unusable(
            &label,
            "is not a file; name object files or archives",
        ));
    } else if kind(&file, &label)? != FileKind::Archive {
        return read_object(
            &fs::read(path).map_err(|cause| Error::io(path, cause))?,
            &label,
            triple,
            visit,
        );
    }

    let archive = ArchiveFile::parse(&file).map_err(|_| unusable(&label, CUT_SHORT))?;
    // A cut between two members shows only in the index.
    let mut index = archive
        .symbols()
        .map_err(|_| unusable(&label, CUT_SHORT))?
        .into_iter()
        .flatten();
    if index.any(|symbol| {
        symbol.is_ok_and(|symbol| {
            (&file)
                .len()
                .is_ok_and(|length| symbol.offset().0 >= length)
        })
    }) {
        return Err(unusable(&label, CUT_SHORT));
    }
    for member in archive.members() {
        let member = member.map_err(|_| unusable(&label, CUT_SHORT))?;
        let name = String::from_utf8_lossy(member.name());
        let label = format!("{label}({name})");
        if member.is_thin() {
            let bytes = fs::read(path.with_file_name(&*name))
                .map_err(|cause| Error::io(Path::new(&label), cause))?;
            read_object(&bytes, &label, triple, visit)?;
        } else if !name.starts_with("lib.rmeta") {
            // A cache of its own for each member, so that only one is in memory.
            let cache = open()?;
            read_object(
                member
                    .data(&cache)
                    .map_err(|_| unusable(&label, CUT_SHORT))?,
                &label,
                triple,
                visit,
            )?;
        }
    }
    Ok(())
}

/// Checks that one of LLVM's own libraries is whole and is for `triple`, without reading all of it.
pub(super) fn check_library(path: &Path, triple: &str) -> Result<()> {
    let (label, file) = (
        path.display().to_string(),
        File::open(path).map_err(|cause| Error::io(path, cause))?,
    );
    let (length, file) = (
        file.metadata()
            .map_err(|cause| Error::io(path, cause))?
            .len(),
        ReadCache::new(file),
    );
    let first_object = || {
        let Ok(archive) = ArchiveFile::parse(&file) else {
            return Some(Some(object::File::parse(file.range(0, length)).ok()?));
        };
        let members = archive.members().collect::<object::Result<Vec<_>>>().ok()?;
        let mut ranges = members
            .iter()
            .filter(|member| !member.is_thin())
            .map(|member| member.file_range());
        // A member may be bitcode, which is not judged.
        let first = ranges
            .clone()
            .next()
            .and_then(|(start, size)| object::File::parse(file.range(start, size)).ok());
        ranges
            .all(|(start, size)| start + size <= length)
            .then_some(first)
    };
    match first_object() {
        None => Err(unusable(&label, "is damaged; install this LLVM again")),
        Some(Some(object)) if !fits(&object, triple) => Err(unusable(
            &label,
            &format!("is not for {triple}; install this LLVM again"),
        )),
        Some(_) => Ok(()),
    }
}

fn unusable(label: &str, problem: &str) -> Error {
    Error::new(ErrorKind::Malformed, format!("{label} {problem}"))
}

fn kind<'a>(data: impl ReadRef<'a>, label: &str) -> Result<FileKind> {
    let starts = |magic: &[u8]| data.read_bytes_at(0, magic.len() as u64) == Ok(magic);
    let problem = match FileKind::parse(data) {
        Ok(FileKind::MachOFat32 | FileKind::MachOFat64) => {
            "is for several architectures; take one with `lipo -thin`"
        }
        Ok(kind) => return Ok(kind),
        Err(_) if starts(b"!<arch>\n") => return Ok(FileKind::Archive),
        Err(_) if starts(b"BC\xc0\xde") || starts(b"\xde\xc0\x17\x0b") => {
            "is LLVM bitcode, which is not read; compile it without -flto or -emit-llvm"
        }
        Err(_) if starts(b"\x7fELF") => CUT_SHORT,
        Err(_) if starts(b"\0asm") => "is for WebAssembly, and LLVM's libraries are not",
        Err(_) => "is not an object file or an archive; a linker's log goes to standard input",
    };
    Err(unusable(label, problem))
}

fn read_object(bytes: &[u8], label: &str, triple: &str, visit: Visit) -> Result<()> {
    match kind(bytes, label)? {
        FileKind::CoffImport => return Ok(()),
        FileKind::Archive => {
            return Err(unusable(label, "is an archive in an archive; extract it"));
        }
        _ => {}
    }
    let object = object::File::parse(bytes).map_err(|_| unusable(label, CUT_SHORT))?;
    if !fits(&object, triple) {
        let (format, machine) = (object.format(), object.architecture());
        return Err(unusable(
            label,
            &format!(
                "is {format:?} for {machine:?}, but this LLVM is for {triple}; choose another with --llvm or --sysroot"
            ),
        ));
    }
    for symbol in object.symbols().chain(object.dynamic_symbols()) {
        let name = symbol
            .name_bytes()
            .map_err(|_| unusable(label, CUT_SHORT))?;
        if name == b"__gnu_lto_slim" {
            return Err(unusable(
                label,
                "holds only GCC's intermediate code; compile it without -flto, or with -ffat-lto-objects",
            ));
        }
        // A weak reference links without a definition.
        let is_weak_reference = symbol.is_undefined() && symbol.is_weak();
        if !is_weak_reference && (symbol.is_undefined() || symbol.is_global()) {
            let version = memchr::memmem::find(name, b"@LLVM_").unwrap_or(name.len());
            visit(&name[..version], !symbol.is_undefined());
        }
    }
    Ok(())
}

fn fits<'a>(object: &object::File<'a, impl ReadRef<'a>>, triple: &str) -> bool {
    let format = match Platform::of(triple) {
        Platform::Apple => object.format() == BinaryFormat::MachO,
        Platform::MinGw | Platform::Msvc => {
            matches!(object.format(), BinaryFormat::Coff | BinaryFormat::Pe)
        }
        Platform::Unix => object.format() == BinaryFormat::Elf,
    };
    let machine = match architecture(triple) {
        "x86_64" => Architecture::X86_64,
        "i386" => Architecture::I386,
        "aarch64" => Architecture::Aarch64,
        "arm" => Architecture::Arm,
        "riscv64" => Architecture::Riscv64,
        "powerpc64" | "powerpc64le" => Architecture::PowerPc64,
        "s390x" => Architecture::S390x,
        "loongarch64" => Architecture::LoongArch64,
        _ => object.architecture(),
    };
    format && object.architecture() == machine
}
