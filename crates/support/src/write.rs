//! Writes a file that a user asked for.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Which permissions a new file gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// It can be read and written.
    Text,
    /// It can also be run.
    Program,
}

/// Writes a file and its folders. It replaces the old file in one step, since a build may be
/// using that.
pub fn write_file(path: &Path, content: impl AsRef<[u8]>, kind: FileKind) -> io::Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut builder = tempfile::Builder::new();
        set_permissions(&mut builder, kind);
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(content.as_ref())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|cause| {
        let message = format!("cannot write {}: {cause}", path.display());
        io::Error::new(cause.kind(), message)
    })
}

/// Makes a temporary file get the permissions of an ordinary one, which the umask reduces.
#[cfg(unix)]
fn set_permissions(builder: &mut tempfile::Builder, kind: FileKind) {
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(match kind {
        FileKind::Text => 0o666,
        FileKind::Program => 0o777,
    }));
}

#[cfg(windows)]
fn set_permissions(_builder: &mut tempfile::Builder, _kind: FileKind) {}
