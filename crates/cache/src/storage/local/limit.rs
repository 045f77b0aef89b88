//! The size limit that a cache remembers, so that a build without one cannot cut it to the default.

use std::io;
use std::path::Path;

use llvm_components_support::read_text;

use super::files::write_whole;
use crate::key::ALL_FORMATS;

const FILE: &str = "limit";
const GIGABYTE: u64 = 1_000_000_000;

pub(super) const DEFAULT: u64 = 5 * GIGABYTE;

/// `folder` is that of this format. An earlier format's limit holds until this one has its own.
pub(super) fn stored(folder: &Path) -> Option<u64> {
    for format in ALL_FORMATS {
        let path = folder.with_file_name(format).join(FILE);
        if let Ok(text) = read_text(&path, 64)
            && let Ok(limit @ 1..) = text.trim().parse()
        {
            return Some(limit);
        }
    }
    None
}

pub(super) fn store(folder: &Path, limit: u64) -> io::Result<()> {
    write_whole(&folder.join(FILE), format!("{limit}\n").as_bytes())
}

/// The limit of a cache that holds this much and remembers none. One that is past the default was
/// given more by a release that stored no limit. It keeps all that it has, with a tenth free.
pub(super) fn inferred(held: u64) -> u64 {
    if held <= DEFAULT {
        return DEFAULT;
    }
    let with_room = held.saturating_add(held / 9);
    with_room.div_ceil(GIGABYTE).saturating_mul(GIGABYTE)
}
