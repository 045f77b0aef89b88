//! Reads a text file of bounded size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use llvm_components_support::{TextFault, read_text};

use crate::{Error, Result};

/// The largest CMake file or catalog that is read, in bytes. Real ones are below 1 MiB.
pub const MAX_FILE_SIZE: u64 = 64 << 20;

/// The file's text, without a byte order mark.
pub(crate) fn read(path: &Path) -> Result<String> {
    read_text(path, MAX_FILE_SIZE).map_err(|fault| match fault {
        TextFault::Unreadable(cause) => Error::io(path, cause),
        TextFault::TooLarge => {
            let limit = MAX_FILE_SIZE >> 20;
            let problem = format!("{} is larger than the limit of {limit} MiB", path.display());
            Error::malformed(problem)
                .about(path)
                .advise("check that it is the right file")
        }
        TextFault::NotUtf8 { line } => Error::malformed("this is not UTF-8 text")
            .at(path, line)
            .advise("save the file as UTF-8"),
    })
}

/// The file's first bytes.
pub(crate) fn read_start(path: &Path, length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    let read = File::open(path).and_then(|file| file.take(length as u64).read_to_end(&mut bytes));
    read.map_err(|cause| Error::io(path, cause))?;
    Ok(bytes)
}
