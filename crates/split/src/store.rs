//! Files of values that only this crate reads. Each is an output of a step whose version is a part
//! of its command, so none needs a version of its own.
//!
//! A store is a list of values, of which one can be read without the others. Many pieces may each
//! need a little of one large file. It has the number of values, the offset of each and of the end,
//! and then the values.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

const NUMBER_SIZE: u64 = 8;

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every list has a known length")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    postcard::from_bytes(bytes).map_err(|_| damaged())
}

pub(crate) fn damaged() -> io::Error {
    io::Error::other("a file of the pieces is damaged; clean the build folder")
}

pub(crate) fn read_value<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    decode(&fs::read(path)?)
}

pub(crate) fn write_store(path: &Path, values: &[impl AsRef<[u8]>]) -> io::Result<()> {
    let count = values.len() as u64;
    let mut bytes = count.to_le_bytes().to_vec();
    let mut offset = (count + 2) * NUMBER_SIZE;
    bytes.extend(offset.to_le_bytes());
    for value in values {
        offset += value.as_ref().len() as u64;
        bytes.extend(offset.to_le_bytes());
    }
    for value in values {
        bytes.extend_from_slice(value.as_ref());
    }
    fs::write(path, bytes)
}

pub(crate) struct Store {
    pub count: u64,
    // Each has a buffer of its own, since neighbours are often read together.
    offsets: Reader,
    values: Reader,
}

struct Reader {
    file: BufReader<File>,
    position: u64,
}

impl Store {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut offsets = Reader::open(path)?;
        Ok(Self {
            count: offsets.number(0)?,
            offsets,
            values: Reader::open(path)?,
        })
    }

    /// The first bytes of a value, or all if it is no longer than `limit`.
    pub fn bytes(&mut self, index: u64, limit: u64) -> io::Result<Vec<u8>> {
        let start = self.offsets.number(index + 1)?;
        let end = self.offsets.number(index + 2)?;
        let length = end.checked_sub(start).ok_or_else(damaged)?;
        self.values.bytes(start, length.min(limit))
    }
}

impl Reader {
    fn open(path: &Path) -> io::Result<Self> {
        let file = BufReader::new(File::open(path)?);
        Ok(Self { file, position: 0 })
    }

    fn bytes(&mut self, start: u64, length: u64) -> io::Result<Vec<u8>> {
        self.file
            .seek_relative(start.wrapping_sub(self.position) as i64)?;
        let mut bytes = Vec::new();
        self.file.by_ref().take(length).read_to_end(&mut bytes)?;
        self.position = start + bytes.len() as u64;
        Ok(bytes)
    }

    fn number(&mut self, index: u64) -> io::Result<u64> {
        let bytes = self.bytes(index * NUMBER_SIZE, NUMBER_SIZE)?;
        Ok(u64::from_le_bytes(bytes.try_into().map_err(|_| damaged())?))
    }
}
