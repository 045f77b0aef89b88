//! Writes a file outside a build, so that a reader finds it whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use llvm_components_support::replace_through;

use crate::{Error, Result};

pub(crate) fn write_file(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    // No lock is held, so two processes may be writing this at once.
    let name = path.file_name().unwrap_or_default().display();
    let partial = path.with_file_name(format!(".partial.{}.{name}", std::process::id()));
    let written = replace_through(&partial, path, || {
        fs::create_dir_all(path.with_file_name(""))?;
        let mut out = BufWriter::new(File::create(&partial)?);
        fill(&mut out)?;
        out.flush()
    });
    written.map_err(|cause| Error::io("write", path, cause))
}
