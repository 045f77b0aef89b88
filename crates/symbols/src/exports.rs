//! Asks a shared library for single symbols.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use object::ReadCache;
use object::read::elf::{ElfFile64, VersionTable};

use crate::error::Fault;
use crate::reader::open;
use crate::{Error, definitions};

/// The symbols that a shared library defines. For a few names this is much quicker than
/// [`definitions`], since it uses the hash table that an ELF library has for the loader.
#[derive(Debug)]
pub struct Exports {
    path: PathBuf,
    cache: ReadCache<File>,
    /// Every name, once it has turned out that there is no such table.
    all: Option<HashSet<Vec<u8>>>,
}

impl Exports {
    /// Opens a shared library.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Ok(Self {
            path: path.to_owned(),
            cache: open(path)?,
            all: None,
        })
    }

    /// Whether it defines the symbol with this mangled name.
    pub fn contains(&mut self, name: &[u8]) -> Result<bool, Error> {
        if let Some(all) = &self.all {
            return Ok(all.contains(name));
        }
        let found = self.look_up(name);
        if let Some(is_there) = found.map_err(|fault| fault.of(&self.path, self.path.display()))? {
            return Ok(is_there);
        }
        let mut all = HashSet::new();
        definitions(&self.path, |name| _ = all.insert(name.to_vec()))?;
        Ok(self.all.insert(all).contains(name))
    }

    /// `None` if the file has no hash table that is read here.
    fn look_up(&self, name: &[u8]) -> Result<Option<bool>, Fault> {
        let Ok(file) = ElfFile64::<object::Endianness, _>::parse(&self.cache) else {
            return Ok(None);
        };
        let endian = file.endian();
        let Some((table, _)) = file.elf_section_table().gnu_hash(endian, &self.cache)? else {
            return Ok(None);
        };
        let hash = object::elf::gnu_hash(name);
        let symbols = file.elf_dynamic_symbol_table();
        // An empty table of versions lets any version match.
        let found = table.find(endian, name, hash, None, symbols, &VersionTable::default());
        Ok(Some(found.is_some()))
    }
}
