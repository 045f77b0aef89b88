//! What differs by the machine that a manifest is built on.

use std::fs::Metadata;
use std::io;
use std::path::Path;

use crate::{Error, Result};

/// Manifests are read and written with the quoting of a POSIX shell, which then runs their
/// commands.
pub(crate) fn check_has_shell() -> Result<()> {
    if cfg!(unix) {
        return Ok(());
    }
    Err(Error::unsupported(
        "a build.ninja cannot be run or written on Windows; use Ninja itself",
    ))
}

pub(crate) fn symlink(target: &str, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_file(target, path);
}

/// What tells a file from another that has taken its place.
pub(crate) fn inode(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(windows)]
    return std::os::windows::fs::MetadataExt::creation_time(metadata);
}

/// The number that a shell would give for how a program ended.
#[cfg(feature = "stand-in")]
pub(crate) fn status_in_shell(status: std::process::ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(1, |code| code as u8)
}
