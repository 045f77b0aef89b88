//! What a library defines, without a look at an archive's members.

use std::fs::File;
use std::path::Path;

use object::ReadCache;
use object::read::archive::ArchiveFile;

use crate::error::Fault;
use crate::reader::{Content, content_of, open};
use crate::{Error, ErrorKind, Reader};

/// Visits the name of each symbol that an archive's index lists, or that any other file defines.
/// A name may come more than once.
pub fn definitions(path: impl AsRef<Path>, mut visit: impl FnMut(&[u8])) -> Result<(), Error> {
    let path = path.as_ref();
    let cache = open(path)?;
    let error = |fault: Fault| fault.of(path, path.display());
    if content_of(&cache).map_err(error)? == Content::Archive {
        return of_index(&cache, visit).map_err(error);
    }
    let mut reader = Reader::open(path)?;
    while let Some(module) = reader.next_module()? {
        for symbol in module.symbols.iter().filter(|symbol| symbol.is_defined) {
            visit(symbol.name);
        }
    }
    Ok(())
}

fn of_index(cache: &ReadCache<File>, mut visit: impl FnMut(&[u8])) -> Result<(), Fault> {
    let archive = ArchiveFile::parse(cache)?;
    let Some(index) = archive.symbols()? else {
        if archive.members().next().is_none() {
            return Ok(());
        }
        return Err(Fault::new(
            ErrorKind::NoSymbolTable,
            "has no symbol index",
            "run ranlib on it",
        ));
    };
    for symbol in index {
        visit(symbol?.name());
    }
    Ok(())
}
