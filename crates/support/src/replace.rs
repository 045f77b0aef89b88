//! Replaces a file so that a reader finds it whole, either old or new.

use std::fs;
use std::io;
use std::path::Path;

/// Has `make` create `partial`, and renames that to `path`. No `partial` is left after an error.
///
/// The caller names it, so that the next run removes one that a killed run has left.
pub fn replace_through(
    partial: &Path,
    path: &Path,
    make: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    _ = fs::remove_file(partial);
    let result = make().and_then(|()| fs::rename(partial, path));
    if result.is_err() {
        _ = fs::remove_file(partial);
    }
    result
}
