//! Reads one library's symbols and code.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use llvm_components_support::parallel_map;
use llvm_components_symbols::{self as symbols, ErrorKind, Reader};

use crate::code::Code;
use crate::error::{Error, io_error};
use crate::llvm_dis::disassemble;

/// Apple's targets wrap bitcode in the second.
const MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// What is known of one file. An object or an archive has only symbols, and any other kind of file
/// only a size.
#[derive(Debug, Default)]
pub struct Library {
    pub(crate) size: u64,
    pub(crate) defined: BTreeSet<String>,
    pub(crate) undefined: BTreeSet<String>,
    pub(crate) code: Option<Code>,
}

impl Library {
    /// Reads a file. `llvm_dis` is run only for bitcode, and must not be older than that.
    pub fn read(path: &Path, llvm_dis: &Path) -> Result<Self, Error> {
        let mut library = Self::default();
        // llvm-dis would write each of several modules to a file of its own.
        if Self::is_bitcode(path)? && !has_several_modules(path)? {
            library.code = Some(disassemble(path, llvm_dis)?);
        }
        library.size = path.metadata().map_err(io_error("use", path))?.len();
        match library.read_symbols(path) {
            Err(error) if error.kind() == ErrorKind::UnknownFormat => {}
            other => other?,
        }
        Ok(library)
    }

    /// Reads some files in parallel. `find_llvm_dis` gets those that are bitcode, and is called
    /// only if there are any.
    pub fn read_all<E: From<Error>>(
        files: &[PathBuf],
        find_llvm_dis: impl FnOnce(&[PathBuf]) -> Result<PathBuf, E>,
    ) -> Result<Vec<Self>, E> {
        let mut bitcode = Vec::new();
        for file in files {
            if Self::is_bitcode(file)? {
                bitcode.push(file.clone());
            }
        }
        let mut llvm_dis = PathBuf::new();
        if !bitcode.is_empty() {
            llvm_dis = find_llvm_dis(&bitcode)?;
        }
        let results = parallel_map(files, usize::MAX, |file| Self::read(file, &llvm_dis));
        results.into_iter().map(|result| Ok(result?)).collect()
    }

    /// Whether a file is LLVM bitcode.
    pub fn is_bitcode(path: &Path) -> Result<bool, Error> {
        let mut start = Vec::new();
        if path.metadata().map_err(io_error("use", path))?.is_file() {
            let file = File::open(path).map_err(io_error("use", path))?;
            let read = file.take(4).read_to_end(&mut start);
            read.map_err(io_error("use", path))?;
        }
        Ok(MAGICS.contains(&&start[..]))
    }

    /// How many instructions a function has, if this is bitcode that defines it.
    pub fn instructions_of(&self, name: &str) -> Option<usize> {
        self.code.as_ref()?.definitions.get(name)?.instructions
    }

    fn read_symbols(&mut self, path: &Path) -> Result<(), symbols::Error> {
        let mut reader = Reader::open(path)?;
        while let Some(module) = reader.next_module()? {
            for symbol in module.symbols {
                let name = String::from_utf8_lossy(symbol.name).into_owned();
                if symbol.is_defined {
                    self.defined.insert(name);
                } else {
                    self.undefined.insert(name);
                }
            }
        }
        // One member of an archive may define what another uses.
        self.undefined.retain(|name| !self.defined.contains(name));
        Ok(())
    }
}

fn has_several_modules(path: &Path) -> Result<bool, Error> {
    let bytes = std::fs::read(path).map_err(io_error("use", path))?;
    Ok(symbols::count_modules(&bytes) > 1)
}
