//! Reads one library's symbols and code.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use llvm_components_symbols::{self as symbols, ErrorKind, Reader};

use crate::code::Code;

/// Apple's targets wrap bitcode in the second.
const MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// Why a library cannot be read. Its message is complete.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a folder cannot be read, or `llvm-dis` cannot be run.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// That file.
        path: PathBuf,
        /// What the system said.
        #[source]
        cause: io::Error,
    },
    /// Its symbols are damaged.
    #[error(transparent)]
    Symbols(#[from] symbols::Error),
    /// `llvm-dis` has refused it.
    #[error("llvm-dis cannot read {}: {complaint}", path.display())]
    Refused {
        /// The library.
        path: PathBuf,
        /// What `llvm-dis` printed.
        complaint: String,
    },
}

pub(crate) fn io_error(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Io {
        path: path.to_owned(),
        cause,
    }
}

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
        if Self::is_bitcode(path)? {
            library.code = Some(disassemble(path, llvm_dis)?);
        }
        library.size = path.metadata().map_err(io_error(path))?.len();
        match library.read_symbols(path) {
            Err(error) if error.kind() == ErrorKind::UnknownFormat => {}
            other => other?,
        }
        Ok(library)
    }

    /// Whether a file is LLVM bitcode.
    pub fn is_bitcode(path: &Path) -> Result<bool, Error> {
        let mut start = Vec::new();
        if path.metadata().map_err(io_error(path))?.is_file() {
            let file = File::open(path).map_err(io_error(path))?;
            file.take(4)
                .read_to_end(&mut start)
                .map_err(io_error(path))?;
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

fn disassemble(path: &Path, llvm_dis: &Path) -> Result<Code, Error> {
    let mut command = Command::new(llvm_dis);
    command.stdin(File::open(path).map_err(io_error(path))?);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(io_error(llvm_dis))?;
    let text = child.stdout.take();
    // Another thread reads the text, so that a long complaint cannot fill its pipe meanwhile.
    let (code, output) = std::thread::scope(|scope| {
        let reader = scope.spawn(|| Code::read(BufReader::with_capacity(1 << 16, text?)).ok());
        let output = child.wait_with_output();
        (reader.join().ok().flatten(), output)
    });
    let output = output.map_err(io_error(llvm_dis))?;
    let printed = String::from_utf8_lossy(&output.stderr);
    let (_, complaint) = printed.split_once("error: ").unwrap_or(("", &printed));
    match code {
        Some(code) if output.status.success() => Ok(code),
        _ => Err(Error::Refused {
            path: path.to_owned(),
            complaint: complaint.trim().to_owned(),
        }),
    }
}
