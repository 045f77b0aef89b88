//! Paths as text, and a dense number for each.
//!
//! A depfile or a link may name a file in bytes that are not UTF-8. In text, each such byte is
//! written as a NUL, which no path has, and two hexadecimal digits.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use crate::host;

/// An argument or a path. Thousands of actions share most of theirs.
pub type Word = Arc<str>;

/// The number of a path in [`Paths`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct FileId(pub u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// All paths that a build knows, in one piece of text, since there may be millions.
#[derive(Default)]
pub(crate) struct Paths {
    text: String,
    /// Where each path ends in `text`.
    ends: Vec<u32>,
    ids: HashTable<(FileId, u32)>,
    hasher: RandomState,
}

impl Paths {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn reserve(&mut self, count: usize) {
        // Room that is never used costs no memory, so this guess is generous.
        self.text.reserve(count * 64);
        self.ends.reserve(count);
        self.ids.reserve(count, |(_, hash)| widened(*hash));
    }

    pub fn text(&self, file: FileId) -> &str {
        let start = match file.index() {
            0 => 0,
            index => self.ends[index - 1] as usize,
        };
        &self.text[start..self.ends[file.index()] as usize]
    }

    /// The path for a message.
    pub fn shown(&self, file: FileId) -> Word {
        self.text(file).replace('\0', "\\x").into()
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.find_hashed(path, self.hasher.hash_one(path) as u32)
    }

    /// The path's number, which is a new one if the path is new.
    pub fn id(&mut self, path: &str) -> FileId {
        let hash = self.hasher.hash_one(path) as u32;
        if let Some(file) = self.find_hashed(path, hash) {
            return file;
        }
        let file = FileId(self.ends.len() as u32);
        self.text.push_str(path);
        self.ends.push(self.text.len() as u32);
        // The table keeps each hash, so that growing it need not read the text again.
        self.ids
            .insert_unique(widened(hash), (file, hash), |(_, hash)| widened(*hash));
        file
    }

    fn find_hashed(&self, path: &str, hash: u32) -> Option<FileId> {
        let is_it = |entry: &(FileId, u32)| entry.1 == hash && self.text(entry.0) == path;
        let (file, _) = self.ids.find(widened(hash), is_it)?;
        Some(*file)
    }
}

/// The table uses both ends of a hash.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

pub(crate) fn text_of_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            text.push_str(&format!("\0{byte:02x}"));
        }
    }
    text.into()
}

pub(crate) fn text_of(path: &Path) -> Cow<'_, str> {
    text_of_bytes(path.as_os_str().as_encoded_bytes())
}

/// The path that some text stands for.
pub(crate) fn path_of(text: &str) -> Cow<'_, Path> {
    if text.contains('\0') {
        let mut pieces = text.split('\0');
        let mut bytes = Vec::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (digits, rest) = piece.split_at_checked(2).unwrap_or(("", piece));
            bytes.push(u8::from_str_radix(digits, 16).unwrap_or(0));
            bytes.extend_from_slice(rest.as_bytes());
        }
        return Cow::Owned(host::path_of_bytes(bytes));
    }
    Path::new(text).into()
}

/// Where a path in text leads from `root`.
pub(crate) fn below(root: &Path, text: &str) -> PathBuf {
    let mut path = PathBuf::with_capacity(root.as_os_str().len() + 1 + text.len());
    path.push(root);
    path.push(path_of(text));
    path
}

/// `path` as seen from `folder`, without `.` and doubled separators. A `..` stays, since only the
/// disk knows where it leads after a link.
pub(crate) fn joined(folder: &str, path: &str) -> String {
    let folder = if Path::new(path).has_root() {
        ""
    } else {
        folder
    };
    let start = if folder.is_empty() { path } else { folder };
    let mut text = String::with_capacity(folder.len() + path.len() + 1);
    if start.starts_with(is_separator) {
        text.push('/');
    }
    for part in folder.split(is_separator).chain(path.split(is_separator)) {
        if part.is_empty() || part == "." {
            continue;
        }
        if !text.is_empty() && !text.ends_with('/') {
            text.push('/');
        }
        text.push_str(part);
    }
    if text.is_empty() {
        text.push('.');
    } else if host::is_drive(&text) {
        text.push('/');
    }
    text
}

/// The folder of a path that [`joined`] gave, and the name in it.
pub(crate) fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        // Without its slash, a drive would stand for its current folder.
        Some((drive, name)) if host::is_drive(drive) => (&path[..=drive.len()], name),
        Some(parts) => parts,
        None => (".", path),
    }
}

/// The paths at which a shell looks for a bare name, in order.
pub(crate) fn candidates_on_path(name: &str, search_path: &OsStr) -> impl Iterator<Item = PathBuf> {
    let file = host::program_file(name);
    std::env::split_paths(search_path).map(move |folder| {
        // An empty entry stands for the working folder.
        if folder.as_os_str().is_empty() {
            Path::new(".").join(&*file)
        } else {
            folder.join(&*file)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_drops_only_what_cannot_matter() {
        assert_eq!(joined("a/./b/", "../c//d"), "a/b/../c/d");
        assert_eq!(joined("a", "/b"), "/b");
        assert_eq!(joined("/", "b"), "/b");
        assert_eq!(joined("", "./"), ".");
    }

    #[cfg(unix)]
    #[test]
    fn any_bytes_come_back_from_text() {
        let bytes = b"caf\xe9/\xc3\xa9\xff1.h";
        let text = text_of_bytes(bytes);
        assert_eq!(path_of(&text).as_os_str().as_encoded_bytes(), bytes);
    }
}
