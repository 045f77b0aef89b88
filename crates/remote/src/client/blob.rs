//! Bytes, and the digests that a server knows them by.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use sha2::{Digest as _, Sha256};

use crate::api;
use crate::error::{Error, Result};

/// Work on more bytes than this would hold up other calls.
const MUCH: u64 = 64 << 10;

/// A SHA-256 hash and a size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Digest {
    /// In lower-case hexadecimal.
    pub(crate) hash: String,
    pub(crate) size: u64,
}

impl Digest {
    /// That of some bytes.
    pub fn of(bytes: &[u8]) -> Self {
        Self {
            hash: format!("{:x}", Sha256::digest(bytes)),
            size: bytes.len() as u64,
        }
    }

    /// That of all that a reader gives.
    pub fn of_reader(reader: impl Read) -> io::Result<Self> {
        let mut hasher = Sha256::new();
        let mut reader = io::BufReader::with_capacity(MUCH as usize, reader);
        let size = io::copy(&mut reader, &mut hasher)?;
        Ok(Self {
            hash: format!("{:x}", hasher.finalize()),
            size,
        })
    }

    pub(crate) fn message(&self) -> api::Digest {
        api::Digest {
            hash: self.hash.clone(),
            size_bytes: self.size as i64,
        }
    }

    pub(crate) fn of_message(message: Option<api::Digest>) -> Result<Self> {
        let malformed = || Error::corrupt("a malformed digest");
        let message = message.ok_or_else(malformed)?;
        let is_hexadecimal = message.hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        if message.hash.len() != 64 || !is_hexadecimal {
            return Err(malformed());
        }
        Ok(Self {
            size: u64::try_from(message.size_bytes).map_err(|_| malformed())?,
            hash: message.hash,
        })
    }
}

/// Some bytes that a server may need.
#[derive(Clone, Debug)]
pub struct Blob {
    pub(crate) digest: Digest,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Memory(SharedBytes),
    File(PathBuf),
}

#[derive(Clone, Debug)]
struct SharedBytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Blob {
    /// Bytes in memory.
    pub fn new(bytes: impl Into<Arc<Vec<u8>>>) -> Self {
        let bytes = bytes.into();
        Self {
            digest: Digest::of(&bytes),
            content: Content::Memory(SharedBytes(bytes)),
        }
    }

    /// A file with a known digest. It is read only if the server lacks it.
    pub fn in_file(path: PathBuf, digest: Digest) -> Self {
        Self {
            digest,
            content: Content::File(path),
        }
    }

    pub(crate) fn of_message(message: &impl prost::Message) -> Self {
        Self::new(message.encode_to_vec())
    }

    pub(crate) fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match &self.content {
            Content::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Content::File(path) => Box::new(File::open(path)?.take(self.digest.size)),
        })
    }
}

/// Does some work on that many bytes, on another thread if they are many.
pub(crate) async fn on_bytes<T: Send + 'static>(
    size: u64,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    if size <= MUCH {
        return work();
    }
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and will drop the caller.
        Err(_) => std::future::pending().await,
    }
}
