//! The symbols that one of LLVM's libraries defines. Of an archive only the index is read.

use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol, ReadCache};

use super::objects::{damaged_library, unusable};
use crate::{Error, Linkage, Result};

pub(super) fn defined_in(
    path: &Path,
    linkage: Linkage,
    mut visit: impl FnMut(&[u8]),
) -> Result<()> {
    let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
    let file = ReadCache::new(file);
    let damaged = |cause: object::Error| damaged_library(path).caused_by(cause);
    let archive = match ArchiveFile::parse(&file) {
        Ok(archive) => archive,
        Err(_) if linkage == Linkage::Shared => return exported_by(&file, visit).map_err(damaged),
        Err(cause) => return Err(damaged(cause)),
    };
    let Some(symbols) = archive.symbols().map_err(damaged)? else {
        if archive.members().next().is_none() {
            return Ok(());
        }
        return Err(unusable(path, "has no symbol index", "run ranlib on it"));
    };
    for symbol in symbols {
        visit(symbol.map_err(damaged)?.name());
    }
    Ok(())
}

fn exported_by(file: &ReadCache<File>, mut visit: impl FnMut(&[u8])) -> object::Result<()> {
    let library = object::File::parse(file)?;
    for symbol in library.dynamic_symbols().chain(library.symbols()) {
        if symbol.is_global() && !symbol.is_undefined() {
            visit(symbol.name_bytes()?);
        }
    }
    Ok(())
}
