//! A file that grows at its end, and that a command of the running build may also write.

use std::fs::{self, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use llvm_components_support::replace_through;

use crate::host;

#[derive(Clone, Copy, PartialEq)]
enum FileState {
    Unread,
    Absent,
    Present { inode: u64, length: u64 },
}

pub(super) struct LogFile {
    path: PathBuf,
    /// How it was when this process last read or wrote it.
    known: FileState,
}

impl LogFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            known: FileState::Unread,
        }
    }

    pub fn is_unread(&self) -> bool {
        self.known == FileState::Unread
    }

    pub fn exists(&self) -> bool {
        matches!(self.known, FileState::Present { .. })
    }

    pub fn length(&self) -> u64 {
        match self.known {
            FileState::Present { length, .. } => length,
            _ => 0,
        }
    }

    /// Its bytes, unless it is as this process last knew it. One that is missing has none.
    pub fn read_if_changed(&mut self) -> Option<Vec<u8>> {
        let now = self.state();
        if now == self.known {
            return None;
        }
        self.known = now;
        if now == FileState::Absent {
            return Some(Vec::new());
        }
        Some(fs::read(&self.path).unwrap_or_default())
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut file = OpenOptions::new().append(true).open(&self.path)?;
        file.write_all(bytes)?;
        if let FileState::Present { length, .. } = &mut self.known {
            *length += bytes.len() as u64;
        }
        Ok(())
    }

    pub fn overwrite(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut file = OpenOptions::new().write(true).open(&self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }

    /// Replaces it in one step. It must then be read again.
    pub fn replace(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.known = FileState::Unread;
        let mut partial = self.path.clone().into_os_string();
        partial.push(format!(".{}", std::process::id()));
        fs::create_dir_all(self.path.with_file_name(""))?;
        replace_through(partial.as_ref(), &self.path, || fs::write(&partial, bytes))
    }

    fn state(&self) -> FileState {
        match self.path.metadata() {
            Ok(metadata) if metadata.is_file() => FileState::Present {
                inode: host::inode(&metadata),
                length: metadata.len(),
            },
            _ => FileState::Absent,
        }
    }
}
