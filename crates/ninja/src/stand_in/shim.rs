//! The ways to get a program named `ninja`: a shim script, or a link with that name.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use llvm_components_support::shim::{RUNS_SCRIPTS, check_is_free, is_marked, script};
use llvm_components_support::{FileKind, real_path, write_file};

/// The name of a shim, and the first argument that it passes on.
pub const NAME: &str = "ninja";

/// Whether a program was started under a name such as `ninja` or `ninja-build`.
pub fn is_name(program: &OsStr) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(NAME.as_bytes())
}

/// Writes `bin/ninja` in `folder`, and returns its path. It is a script that runs `program ninja`
/// after the lines of `settings`, which the cache's `shim_lines` gives.
pub fn write_shim(folder: &Path, program: &Path, settings: &str) -> io::Result<PathBuf> {
    if !RUNS_SCRIPTS {
        let problem = "a build.ninja cannot be run on Windows; use Ninja itself";
        return Err(io::Error::other(problem));
    }
    let shim = shim_in(&std::path::absolute(folder)?);
    check_is_free(&shim, is_marked(&shim))?;
    let text = script(settings, program, &[NAME])?;
    write_file(&shim, text, FileKind::Program)?;
    Ok(shim)
}

/// The script of the shim that a user names by its folder or by that script.
pub fn find_shim(path: &Path) -> io::Result<PathBuf> {
    for candidate in [shim_in(path), path.to_owned()] {
        if let Ok(shim) = real_path(candidate)
            && is_marked(&shim)
        {
            return Ok(shim);
        }
    }
    let path = path.display();
    let problem = format!("{path} is no shim; make one with `llvm-components shim --ninja DIR`");
    Err(io::Error::other(problem))
}

fn shim_in(folder: &Path) -> PathBuf {
    folder.join("bin").join(NAME)
}
