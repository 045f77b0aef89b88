//! Reads the global symbols of a user's object files and archives, and checks LLVM's own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use memchr::memmem;
use object::read::archive::ArchiveFile;
use object::{Architecture, BinaryFormat, FileKind, Object, ObjectSymbol, ReadCache, ReadRef};

use crate::platform::architecture;
use crate::{Error, Platform, Result};

/// What a file does with a symbol.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Defines,
    Uses,
}

type Visit<'a> = &'a mut dyn FnMut(&[u8], Role);

/// Visits the symbols of an object file, a shared library or an archive that is for `triple`.
pub(super) fn read(path: &Path, triple: &str, visit: Visit) -> Result<()> {
    let file = open(path)?;
    if !path.is_file() {
        return Err(unusable(
            path,
            "is not a file",
            "name object files or archives",
        ));
    }
    if kind_of(&file, path)? == FileKind::Archive {
        return read_archive(&file, path, triple, visit);
    }
    let bytes = fs::read(path).map_err(|cause| Error::io(path, cause))?;
    read_object(&bytes, path, triple, visit)
}

fn open(path: &Path) -> Result<ReadCache<File>> {
    let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
    Ok(ReadCache::new(file))
}

fn read_archive(file: &ReadCache<File>, path: &Path, triple: &str, visit: Visit) -> Result<()> {
    let archive = ArchiveFile::parse(file).map_err(|_| cut_short(path))?;
    // A cut between two members shows only in the index.
    let length = file.len().map_err(|()| cut_short(path))?;
    if let Some(index) = archive.symbols().map_err(|_| cut_short(path))? {
        for symbol in index.flatten() {
            if symbol.offset().0 >= length {
                return Err(cut_short(path));
            }
        }
    }
    for member in archive.members() {
        let member = member.map_err(|_| cut_short(path))?;
        let name = String::from_utf8_lossy(member.name());
        // Linkers name a member so.
        let label = PathBuf::from(format!("{}({name})", path.display()));
        let result = if member.is_thin() {
            let bytes = fs::read(path.with_file_name(&*name));
            let bytes = bytes.map_err(|cause| Error::io(&label, cause).about(path))?;
            read_object(&bytes, &label, triple, visit)
        } else if name.starts_with("lib.rmeta") {
            // An rlib's metadata is no code.
            continue;
        } else {
            // Each member gets a cache of its own, so that only one is in memory.
            match member.data(&open(path)?) {
                Ok(bytes) => read_object(bytes, &label, triple, visit),
                Err(_) => Err(cut_short(&label)),
            }
        };
        result.map_err(|error| error.about(path))?;
    }
    Ok(())
}

fn read_object(bytes: &[u8], label: &Path, triple: &str, visit: Visit) -> Result<()> {
    match kind_of(bytes, label)? {
        FileKind::CoffImport => return Ok(()),
        FileKind::Archive => {
            return Err(unusable(label, "is an archive in an archive", "extract it"));
        }
        _ => {}
    }
    let object = object::File::parse(bytes).map_err(|_| cut_short(label))?;
    if !fits(&object, triple) {
        let found = format!("{:?} for {:?}", object.format(), object.architecture());
        let problem = format!("is {found}, but this LLVM is for {triple}");
        return Err(unusable(
            label,
            &problem,
            "choose another with --llvm or --sysroot",
        ));
    }
    for symbol in object.symbols().chain(object.dynamic_symbols()) {
        let name = symbol.name_bytes().map_err(|_| cut_short(label))?;
        if name == b"__gnu_lto_slim" {
            let advice = "compile it without -flto, or with -ffat-lto-objects";
            return Err(unusable(
                label,
                "holds only GCC's intermediate code",
                advice,
            ));
        }
        let unversioned = &name[..memmem::find(name, b"@LLVM_").unwrap_or(name.len())];
        if symbol.is_undefined() {
            // A weak reference links without a definition.
            if !symbol.is_weak() {
                visit(unversioned, Role::Uses);
            }
        } else if symbol.is_global() {
            visit(unversioned, Role::Defines);
        }
    }
    Ok(())
}

/// An error says what the file is instead, where its first bytes tell.
fn kind_of<'a>(data: impl ReadRef<'a>, label: &Path) -> Result<FileKind> {
    let starts = |magic: &[u8]| data.read_bytes_at(0, magic.len() as u64) == Ok(magic);
    match FileKind::parse(data) {
        Ok(FileKind::MachOFat32 | FileKind::MachOFat64) => Err(unusable(
            label,
            "is for several architectures",
            "take one with `lipo -thin`",
        )),
        Ok(kind) => Ok(kind),
        // An empty archive is too short for `object` to know it.
        Err(_) if starts(b"!<arch>\n") => Ok(FileKind::Archive),
        Err(_) if starts(b"BC\xc0\xde") || starts(b"\xde\xc0\x17\x0b") => Err(unusable(
            label,
            "is LLVM bitcode, which is not read",
            "compile it without -flto or -emit-llvm",
        )),
        Err(_) if starts(b"\x7fELF") => Err(cut_short(label)),
        Err(_) if starts(b"\0asm") => {
            let name = label.display();
            let problem = format!("{name} is for WebAssembly, and LLVM's libraries are not");
            Err(Error::malformed(problem).about(label))
        }
        Err(_) => Err(unusable(
            label,
            "is not an object file or an archive",
            "a linker's log goes to standard input",
        )),
    }
}

/// Checks that one of LLVM's own libraries is whole and is for `triple`, without reading all of it.
pub(super) fn check_library(path: &Path, triple: &str) -> Result<()> {
    let file = open(path)?;
    let length = (&file).len().map_err(|()| damaged_library(path))?;
    let sample = match ArchiveFile::parse(&file) {
        Ok(archive) => {
            let mut first = None;
            for member in archive.members() {
                let member = member.map_err(|_| damaged_library(path))?;
                if member.is_thin() {
                    continue;
                }
                let (start, size) = member.file_range();
                if start + size > length {
                    return Err(damaged_library(path));
                }
                first.get_or_insert(file.range(start, size));
            }
            // A member may be bitcode, which is not judged.
            first.and_then(|range| object::File::parse(range).ok())
        }
        Err(_) => {
            let library = object::File::parse(file.range(0, length));
            Some(library.map_err(|_| damaged_library(path))?)
        }
    };
    if sample.is_some_and(|object| !fits(&object, triple)) {
        let problem = format!("is not for {triple}");
        return Err(unusable(path, &problem, "install this LLVM again"));
    }
    Ok(())
}

fn fits<'a>(object: &object::File<'a, impl ReadRef<'a>>, triple: &str) -> bool {
    let has_format = match Platform::of(triple) {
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
        // Any other is taken on trust.
        _ => object.architecture(),
    };
    has_format && object.architecture() == machine
}

pub(super) fn unusable(file: &Path, problem: &str, advice: &str) -> Error {
    let problem = format!("{} {problem}", file.display());
    Error::malformed(problem).about(file).advise(advice)
}

fn cut_short(file: &Path) -> Error {
    unusable(file, "is cut short or damaged", "build it again")
}

pub(super) fn damaged_library(file: &Path) -> Error {
    unusable(file, "is damaged", "install this LLVM again")
}
