//! Reads a text file of bounded size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, ErrorKind, Result};

/// The largest CMake file or catalog that is read, in bytes. Real ones are below 1 MiB.
pub const MAX_FILE_SIZE: u64 = 64 << 20;

/// The file's text, without a byte order mark.
pub(crate) fn read(path: &Path) -> Result<String> {
    let unreadable = |cause| Error::io(path, cause);
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    let mut bytes = Vec::new();
    if size <= MAX_FILE_SIZE {
        bytes.reserve_exact(size as usize + 1);
        // A pipe reports no size, so the read is bounded too.
        file.take(MAX_FILE_SIZE + 1)
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
    }
    if size.max(bytes.len() as u64) > MAX_FILE_SIZE {
        let (path, limit) = (path.display(), MAX_FILE_SIZE >> 20);
        let message = format!(
            "{path} is larger than the limit of {limit} MiB; check that it is the right file"
        );
        return Err(Error::new(ErrorKind::Malformed, message));
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
        Error::at_line(path, line, "this is not UTF-8 text; save the file as UTF-8")
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// The file's first bytes.
pub(crate) fn read_start(path: &Path, length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    let read = File::open(path).and_then(|file| file.take(length as u64).read_to_end(&mut bytes));
    read.map_err(|cause| Error::io(path, cause))?;
    Ok(bytes)
}

/// The line, counted from 1, that holds the byte at `offset`.
pub(crate) fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text
        .iter()
        .take(offset)
        .filter(|&&byte| byte == b'\n')
        .count()
}
