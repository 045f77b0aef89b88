//! The state's file: a log that is only appended to, and is read as far as it is whole.
//!
//! The first line has the format's version. Then come frames, each a length, a CRC-32, and one or
//! more [`LogEntry`] values in postcard's encoding. Paths, versions, traced dependencies, lists and
//! lookups are numbered in the order of their entries. Format 2 is the same without the last three
//! kinds.

use std::borrow::Cow;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::schema::{Hashed, Lookup, Observed, Record, TracedDep, TracedDepId, Version, VersionId};
use crate::fs::{FileId, Time};

const HEADER: &[u8] = b"llvm-components state 3\n";
const HEADER_2: &[u8] = b"llvm-components state 2\n";
const HEADER_1: &[u8] = b"llvm-components state 1\n";

/// The length and the checksum.
const FRAME_START: usize = 8;

/// A frame is written once it is this long, so that little waits in memory.
const FULL_FRAME: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
pub(super) enum LogEntry<'a> {
    Path(&'a str),
    Hashed(FileId, Hashed),
    Version(Version),
    Tools(Cow<'a, [VersionId]>),
    Folders(Cow<'a, [FileId]>),
    Lookup(Cow<'a, Lookup>),
    /// By the action's first output.
    Ran(FileId, Cow<'a, Record>),
    /// The action of this first output has started, or has failed, in the build that began then.
    /// The files of its last record stay, since they still say what was made and what to make
    /// first.
    Unfinished(FileId, Time),
    /// Little before this was superseded. The log is compacted when it has grown well past it.
    Baseline,
    TracedDep(TracedDep),
    DepList(Cow<'a, [TracedDepId]>),
    /// As `Ran`, for a run that was observed.
    RanObserved(FileId, Cow<'a, Record>, Observed),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    One,
    /// It has the time at which the log was last written.
    Two(Time),
    Three,
}

pub(super) struct Reader {
    file: BufReader<File>,
    frame: Vec<u8>,
    pub format: Format,
    /// How many bytes were whole so far.
    pub position: u64,
    pub length: u64,
}

impl Reader {
    /// `None` if there is no log, or none in a known format.
    pub fn open(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let metadata = file.metadata().ok()?;
        let length = metadata.len();
        let mut file = BufReader::with_capacity(2 * FULL_FRAME, file);
        let start = file.fill_buf().ok()?;
        let format = if start.starts_with(HEADER) {
            Format::Three
        } else if start.starts_with(HEADER_2) {
            Format::Two(metadata.modified().map(Time::of).unwrap_or_default())
        } else if start.starts_with(HEADER_1) {
            Format::One
        } else {
            return None;
        };
        file.consume(HEADER.len());
        Some(Self {
            file,
            frame: Vec::new(),
            format,
            position: HEADER.len() as u64,
            length,
        })
    }

    /// The entries of the next frame. `None` at the end, and at a frame that is cut or damaged.
    pub fn next_frame(&mut self) -> Option<&[u8]> {
        let length = self.read_number()?;
        let checksum = self.read_number()?;
        let end = self.position + FRAME_START as u64 + u64::from(length);
        if end > self.length {
            return None;
        }
        self.frame.resize(length as usize, 0);
        self.file.read_exact(&mut self.frame).ok()?;
        if crc32fast::hash(&self.frame) != checksum {
            return None;
        }
        self.position = end;
        Some(&self.frame)
    }

    fn read_number(&mut self) -> Option<u32> {
        let mut bytes = [0; 4];
        self.file.read_exact(&mut bytes).ok()?;
        Some(u32::from_le_bytes(bytes))
    }
}

/// The default writes nothing. So does any writer after a failed write, such as on a full disk.
#[derive(Default)]
pub(super) struct Writer {
    file: Option<File>,
    /// Room for the length and the checksum, and then the entries that wait to be written.
    frame: Vec<u8>,
}

impl Writer {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut file = File::create(path)?;
        file.write_all(HEADER)?;
        Ok(Self::to(file))
    }

    pub fn append_to(path: &Path) -> io::Result<Self> {
        Ok(Self::to(OpenOptions::new().append(true).open(path)?))
    }

    fn to(file: File) -> Self {
        Self {
            file: Some(file),
            frame: vec![0; FRAME_START],
        }
    }

    pub fn is_open(&self) -> bool {
        self.file.is_some()
    }

    pub fn append(&mut self, entry: &LogEntry) {
        if !self.is_open() {
            return;
        }
        match postcard::to_extend(entry, std::mem::take(&mut self.frame)) {
            Ok(frame) => self.frame = frame,
            Err(_) => self.file = None,
        }
        if self.frame.len() >= FULL_FRAME {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        let Some(file) = &mut self.file else {
            return;
        };
        let (start, entries) = self.frame.split_at_mut(FRAME_START);
        if entries.is_empty() {
            return;
        }
        start[..4].copy_from_slice(&(entries.len() as u32).to_le_bytes());
        start[4..].copy_from_slice(&crc32fast::hash(entries).to_le_bytes());
        if file.write_all(&self.frame).is_err() {
            self.file = None;
        }
        self.frame.truncate(FRAME_START);
    }
}
