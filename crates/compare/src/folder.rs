//! Finds the libraries in an output folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, io_error};

#[rustfmt::skip]
const EXTENSIONS: [&str; 16] = [
    "bc", "spv", "a", "o", "lib", "obj", "so", "dylib", "dll", "hsaco", "cubin", "fatbin", "wasm", "ll", "s", "ptx",
];

/// The paths of the bitcode files, SPIR-V files, archives, objects and files of IR or assembly below a
/// folder, with the links that have such names. Links to folders are not followed.
///
/// Unless `with_intermediate`, it skips the folders in which recipes, CMake and Meson keep
/// their intermediate files.
pub fn libraries_in(folder: &Path, with_intermediate: bool) -> Result<BTreeSet<PathBuf>, Error> {
    let mut libraries = BTreeSet::new();
    let mut pending = vec![PathBuf::new()];
    while let Some(inner) = pending.pop() {
        let whole = folder.join(&inner);
        for entry in fs::read_dir(&whole).map_err(io_error("use", &whole))? {
            let entry = entry.map_err(io_error("use", &whole))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = inner.join(entry.file_name());
            let (_, extension) = name.rsplit_once('.').unwrap_or_default();
            let is_intermediate =
                ["obj", "CMakeFiles"].contains(&name.as_str()) || ["dir", "p"].contains(&extension);
            if name.starts_with('.') {
                continue;
            }
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                // A shared library may have its version at the end.
                let stem = name.trim_end_matches(|last: char| last == '.' || last.is_ascii_digit());
                if EXTENSIONS.contains(&extension) || stem.ends_with(".so") {
                    libraries.insert(path);
                }
            } else if with_intermediate || !is_intermediate {
                pending.push(path);
            }
        }
    }
    Ok(libraries)
}
