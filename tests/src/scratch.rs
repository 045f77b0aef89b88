//! Scratch folders, the files in them, and the repository's own files.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// An empty folder, and its real path, which has a space in it.
pub fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::Builder::new()
        .prefix("llvm components ")
        .tempdir()
        .expect("a temporary folder");
    let path = folder.path().canonicalize().expect("it exists");
    (folder, path)
}

/// Writes a file, and the folders above it.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().expect("a file has a folder"))
        .expect("the folder can be made");
    fs::write(path, content).expect("the file can be written");
}

/// The text of a file that must exist.
#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).expect("the file can be read")
}

/// The top of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the tests are a folder in it")
}

/// A path under `tests/fixtures`.
pub fn fixture(name: &str) -> PathBuf {
    repository().join("tests/fixtures").join(name)
}
