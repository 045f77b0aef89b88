//! The names of the files that build tools keep in a build folder for themselves.

use std::path::is_separator;

/// The folder under a plan's root that has the state, the lock and the receipt.
pub const STATE_FOLDER: &str = ".llvm-components";

/// Where a file is until it is whole. The extension stays, since some tools go by it.
pub(crate) fn partial(path: &str) -> String {
    let start = path.rfind(is_separator).map_or(0, |at| at + 1);
    format!("{}.partial.{}", &path[..start], &path[start..])
}

/// Whether a file of this name is a build tool's own, which comes and goes with any build.
pub(crate) fn is_own_name(name: &str) -> bool {
    let starts = [STATE_FOLDER, ".ninja_", ".partial.", "__pycache__"];
    starts.iter().any(|start| name.starts_with(start))
}
