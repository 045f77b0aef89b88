//! The checksum before every kept value. It covers the key too, so a file in the wrong place is
//! also found out.

use crate::key::Key;

const LENGTH: usize = blake3::OUT_LEN;

/// The pieces one after another, behind their checksum.
pub(crate) fn sealed(key: Key, pieces: &[&[u8]]) -> Vec<u8> {
    let size: usize = pieces.iter().map(|piece| piece.len()).sum();
    let mut bytes = Vec::with_capacity(LENGTH + size);
    bytes.resize(LENGTH, 0);
    for piece in pieces {
        bytes.extend_from_slice(piece);
    }
    let checksum = blake3::keyed_hash(&key.0, &bytes[LENGTH..]);
    bytes[..LENGTH].copy_from_slice(checksum.as_bytes());
    bytes
}

/// What is behind the checksum. `None` if it is damaged.
pub(crate) fn opened(key: Key, bytes: &[u8]) -> Option<&[u8]> {
    let (checksum, content) = bytes.split_at_checked(LENGTH)?;
    if blake3::keyed_hash(&key.0, content) != *checksum {
        return None;
    }
    Some(content)
}
