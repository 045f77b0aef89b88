//! Reads a text file of bounded size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Why a file gives no text. Each caller words this for its own kind of file.
#[derive(Debug)]
pub enum TextFault {
    /// The system cannot read it.
    Unreadable(io::Error),
    /// It is past the limit.
    TooLarge,
    /// It is in another encoding.
    NotUtf8 {
        /// The line of the first bad byte.
        line: u32,
    },
}

/// The text of a file of at most `limit` bytes, without a byte order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<String, TextFault> {
    let file = File::open(path).map_err(TextFault::Unreadable)?;
    let size = file.metadata().map_err(TextFault::Unreadable)?.len();
    if size > limit {
        return Err(TextFault::TooLarge);
    }
    // A pipe reports no size, so the read is bounded too.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    let mut bounded = file.take(limit.saturating_add(1));
    bounded
        .read_to_end(&mut bytes)
        .map_err(TextFault::Unreadable)?;
    if bytes.len() as u64 > limit {
        return Err(TextFault::TooLarge);
    }
    let mut text = String::from_utf8(bytes).map_err(|error| TextFault::NotUtf8 {
        line: line_at(error.as_bytes(), error.utf8_error().valid_up_to()),
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_at(text: &[u8], offset: usize) -> u32 {
    let before = &text[..offset.min(text.len())];
    1 + before.iter().filter(|&&byte| byte == b'\n').count() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_dropped_and_each_fault_is_told_apart() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let read = |bytes: &[u8]| {
            std::fs::write(&path, bytes).unwrap();
            read_text(&path, 8)
        };
        assert!(matches!(read_text(&path, 8), Err(TextFault::Unreadable(_))));
        assert_eq!(read("\u{feff}12345".as_bytes()).unwrap(), "12345");
        assert!(matches!(read(b"123456789"), Err(TextFault::TooLarge)));
        assert!(matches!(
            read(b"a\nb\xe9"),
            Err(TextFault::NotUtf8 { line: 2 })
        ));
    }
}
