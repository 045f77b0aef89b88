//! How every stored value is wrapped: a checksum, a byte that says whether it is compressed, and the
//! content. The checksum covers the key too, so a file in the wrong place is also found out.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{self, Write};

use crate::key::Key;

const LENGTH: usize = blake3::OUT_LEN;

const PLAIN: u8 = 0;
const ZSTD: u8 = 1;

/// This is ccache's level too. Higher ones cost much more time for a little less room.
const ZSTD_LEVEL: i32 = 1;

/// A value of this size takes one block of a disk, whether it is compressed or not.
const SMALL: usize = 4000;

/// No value is larger, so a checksum alone cannot make a build run out of memory.
const MAX_CONTENT: u64 = 512 << 20;

thread_local! {
    /// Setting one up takes longer than most values take to decompress.
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// The pieces one after another, behind their checksum.
pub(crate) fn with_checksum(key: Key, pieces: &[&[u8]]) -> Vec<u8> {
    let size: usize = pieces.iter().map(|piece| piece.len()).sum();
    let mut bytes = vec![0; LENGTH];
    if size <= SMALL || compress(pieces, size, &mut bytes).is_err() {
        bytes.truncate(LENGTH);
        bytes.push(PLAIN);
        bytes.extend(pieces.concat());
    }
    let checksum = blake3::keyed_hash(&key.0, &bytes[LENGTH..]);
    bytes[..LENGTH].copy_from_slice(checksum.as_bytes());
    bytes
}

fn compress(pieces: &[&[u8]], size: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
    bytes.push(ZSTD);
    let mut encoder = zstd::Encoder::new(bytes, ZSTD_LEVEL)?;
    encoder.set_pledged_src_size(Some(size as u64))?;
    for piece in pieces {
        encoder.write_all(piece)?;
    }
    encoder.do_finish()
}

/// What is behind the checksum. `None` if it is damaged.
pub(crate) fn without_checksum(key: Key, bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    let (checksum, rest) = bytes.split_at_checked(LENGTH)?;
    if blake3::keyed_hash(&key.0, rest) != *checksum {
        return None;
    }
    match rest {
        [PLAIN, content @ ..] => Some(content.into()),
        [ZSTD, packed @ ..] => {
            let size = zstd::zstd_safe::get_frame_content_size(packed).ok()??;
            if size > MAX_CONTENT {
                return None;
            }
            let content = DECOMPRESSOR
                .with_borrow_mut(|decompressor| decompressor.decompress(packed, size as usize));
            Some(content.ok()?.into())
        }
        _ => None,
    }
}
