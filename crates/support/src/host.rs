//! What differs by the machine that this program runs on.

use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

/// The absolute path of a file that exists, without links.
///
/// On Windows this has no `\\?\` before it, since compilers and CMake do not take that.
pub fn real_path(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// A path as text, with `/` between its parts on any system. Compilers and CMake take that
/// everywhere, and it needs no escapes.
pub fn with_forward_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
