//! Reads and writes the files of the built-in steps.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use llvm_components_support::replace_through;

/// Has `make` write a file under another name and then renames it, so that it is whole or absent.
pub(crate) fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let name = path.file_name().unwrap_or_default();
    let partial = path.with_file_name(format!(".partial.{}", name.display()));
    replace_through(&partial, path, || make(&partial))
}

pub(super) fn write(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    replace(path, |partial| {
        let mut out = BufWriter::new(File::create(partial)?);
        fill(&mut out)?;
        out.flush()
    })
}

/// `target` as a path from the folder of `file`. Both start from one folder, unless `target` is
/// absolute, and then it stays so.
pub(super) fn seen_from(file: &str, target: &str) -> PathBuf {
    let mut up = String::new();
    for folder in Path::new(file.trim_start_matches("./")).ancestors().skip(1) {
        if let Ok(rest) = Path::new(target).strip_prefix(folder) {
            return Path::new(&up).join(rest);
        }
        up += "../";
    }
    target.into()
}

/// The text of a file, without a byte order mark.
pub(super) fn read_text(path: &Path) -> io::Result<String> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        Err(cause) => Err(io::Error::other(format!(
            "cannot read {}: {cause}",
            path.display()
        ))),
    }
}
