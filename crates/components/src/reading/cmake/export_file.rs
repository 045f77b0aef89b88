//! What all the files have in common that CMake's `install(EXPORT)` writes.

use std::path::Path;

use super::script::Script;
use crate::Result;

/// The variable that such a file computes its prefix in.
pub(super) const PREFIX: &str = "_IMPORT_PREFIX";

/// CMake sets this on such a file's first line of code, and clears it on the last.
pub(super) const OPEN_MARK: &str = "CMAKE_IMPORT_FILE_VERSION";

pub(super) fn open<'a>(file: &'a Path, text: &'a str, prefix: &Path) -> Script<'a> {
    let mut script = Script::new(file, text);
    script.variables.set_path(PREFIX, prefix);
    script
}

/// Call this after the last command.
pub(super) fn check_complete(script: &Script) -> Result<()> {
    match script.variable(OPEN_MARK)? {
        None | Some("") => Ok(()),
        Some(_) => Err(script.error_at_end(
            "the lines that CMake ends such a file with are missing; it seems cut short",
        )),
    }
}
