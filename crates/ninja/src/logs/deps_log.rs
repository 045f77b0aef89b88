//! `.ninja_deps`, which holds what the depfiles of statements with `deps = gcc` named.
//!
//! After the header come records of 32-bit words in this machine's byte order. Each starts with its
//! size in bytes, in which the top bit marks a list. A *path* has its text, padded with NULs, and
//! then the complement of its number. A *list* has the number of an output, that output's mtime in
//! two words, and the numbers of the files that were read. The last list for an output counts.

use std::io;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::file::LogFile;

const SIGNATURE: &[u8] = b"# ninjadeps\n";
const VERSION: u32 = 4;
const IS_LIST: u32 = 1 << 31;

/// Ninja cuts the file off at a larger record.
const MAX_RECORD_SIZE: usize = (1 << 19) - 1;

/// The file is compacted when it has more lists than this, and three times as many as it needs.
const FEW_LISTS: usize = 1000;

#[derive(Clone)]
struct List {
    mtime: u64,
    files: Box<[u32]>,
}

/// What the file says.
#[derive(Default)]
struct Table {
    paths: Vec<Rc<[u8]>>,
    numbers: HashMap<Rc<[u8]>, u32>,
    /// By the number of the output.
    lists: Vec<Option<List>>,
    lists_written: usize,
}

pub(crate) struct DepsLog {
    file: LogFile,
    table: Table,
    /// Whether it is missing, of an unknown version, cut, or mostly superseded.
    is_to_be_rewritten: bool,
}

impl DepsLog {
    /// The file in `folder`. It is read when it is first needed.
    pub fn new(folder: &Path) -> Self {
        Self {
            file: LogFile::new(folder.join(".ninja_deps")),
            table: Table::default(),
            is_to_be_rewritten: false,
        }
    }

    pub fn loaded(mut self) -> Self {
        self.load();
        self
    }

    /// Reads it, unless that has been done.
    pub fn load(&mut self) {
        if self.file.is_unread() {
            self.refresh();
        }
    }

    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    /// Every output and every file that was read, in the order of the file.
    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        self.table.paths.iter().map(|path| &**path)
    }

    /// The mtime that an output had when its list was written, and the list.
    pub fn list_of(&self, output: &[u8]) -> Option<(u64, Vec<&[u8]>)> {
        let table = &self.table;
        let list = table.lists[*table.numbers.get(output)? as usize].as_ref()?;
        let files = list
            .files
            .iter()
            .map(|&number| &*table.paths[number as usize]);
        Some((list.mtime, files.collect()))
    }

    /// The first output whose list has `file`.
    pub fn first_reader_of(&self, file: &str) -> Option<&str> {
        let table = &self.table;
        let number = table.numbers.get(file.as_bytes())?;
        let has_it = |list: &Option<List>| {
            list.as_ref()
                .is_some_and(|list| list.files.contains(number))
        };
        str::from_utf8(&table.paths[table.lists.iter().position(has_it)?]).ok()
    }

    pub fn add(&mut self, output: &str, mtime: u64, files: &[Vec<u8>]) -> io::Result<()> {
        self.refresh();
        if self.is_to_be_rewritten {
            self.rewrite(|_| true)?;
            self.refresh();
        }
        let mut bytes = Vec::new();
        self.table.add(output.as_bytes(), mtime, files, &mut bytes);
        self.file.append(&bytes)
    }

    /// Writes it anew, with the last list of each output that `is_live`.
    pub fn rewrite(&mut self, is_live: impl Fn(&[u8]) -> bool) -> io::Result<()> {
        self.refresh();
        let mut bytes = header();
        let mut table = Table::default();
        for output in self.paths() {
            if is_live(output)
                && let Some((mtime, files)) = self.list_of(output)
            {
                table.add(output, mtime, &files, &mut bytes);
            }
        }
        self.file.replace(&bytes)
    }

    fn refresh(&mut self) {
        let Some(bytes) = self.file.read_if_changed() else {
            return;
        };
        self.table = Table::default();
        let records = bytes.strip_prefix(&header()[..]);
        let is_whole = records
            .and_then(|records| self.table.read(records))
            .is_some();
        let written = self.table.lists_written;
        let needed = self.table.lists.iter().flatten().count();
        self.is_to_be_rewritten = !is_whole || (written > FEW_LISTS && written > 3 * needed);
    }
}

fn header() -> Vec<u8> {
    [SIGNATURE, &VERSION.to_ne_bytes()].concat()
}

impl Table {
    /// `None` at the first record that is cut or damaged. Those before it stand.
    fn read(&mut self, mut bytes: &[u8]) -> Option<()> {
        while !bytes.is_empty() {
            let (start, rest) = bytes.split_first_chunk()?;
            let start = u32::from_ne_bytes(*start);
            let (record, rest) = rest.split_at_checked((start & !IS_LIST) as usize)?;
            if start & IS_LIST == 0 {
                self.read_path(record)?;
            } else {
                self.read_list(record)?;
            }
            bytes = rest;
        }
        Some(())
    }

    fn read_path(&mut self, record: &[u8]) -> Option<()> {
        let (padded, check) = record.split_last_chunk()?;
        let path = &padded[..=padded.iter().rposition(|&byte| byte != 0)?];
        // Two builds that wrote at once have given one number twice.
        if !u32::from_ne_bytes(*check) as usize != self.paths.len()
            || self.numbers.contains_key(path)
        {
            return None;
        }
        self.number(path);
        Some(())
    }

    fn read_list(&mut self, record: &[u8]) -> Option<()> {
        let (words, []) = record.as_chunks() else {
            return None;
        };
        let mut words = words.iter().map(|word| u32::from_ne_bytes(*word));
        let output = words.next()?;
        let mtime = u64::from(words.next()?) | u64::from(words.next()?) << 32;
        let files: Box<[u32]> = words.collect();
        if files
            .iter()
            .any(|&number| number as usize >= self.paths.len())
        {
            return None;
        }
        *self.lists.get_mut(output as usize)? = Some(List { mtime, files });
        self.lists_written += 1;
        Some(())
    }

    /// Adds a list, and puts the records that say so in `bytes`. Without a list that is too long,
    /// Ninja runs its command again.
    fn add(&mut self, output: &[u8], mtime: u64, files: &[impl AsRef<[u8]>], bytes: &mut Vec<u8>) {
        let size = 4 * (3 + files.len());
        if size > MAX_RECORD_SIZE {
            return;
        }
        let output = self.add_path(output, bytes);
        let files: Box<[u32]> = files
            .iter()
            .map(|file| self.add_path(file.as_ref(), bytes))
            .collect();
        let start = [
            size as u32 | IS_LIST,
            output,
            mtime as u32,
            (mtime >> 32) as u32,
        ];
        for word in start.iter().chain(&files) {
            bytes.extend(word.to_ne_bytes());
        }
        self.lists[output as usize] = Some(List { mtime, files });
    }

    fn add_path(&mut self, path: &[u8], bytes: &mut Vec<u8>) -> u32 {
        if let Some(&number) = self.numbers.get(path) {
            return number;
        }
        let number = self.number(path);
        let padded = path.len().next_multiple_of(4);
        bytes.extend((padded as u32 + 4).to_ne_bytes());
        bytes.extend(path);
        bytes.resize(bytes.len() + padded - path.len(), 0);
        bytes.extend((!number).to_ne_bytes());
        number
    }

    /// Gives a new path the next number.
    fn number(&mut self, path: &[u8]) -> u32 {
        let number = self.paths.len() as u32;
        let path: Rc<[u8]> = path.into();
        self.paths.push(path.clone());
        self.numbers.insert(path, number);
        self.lists.push(None);
        number
    }
}
