//! The file that binds a shim to its LLVM, where the shim cannot be a script beside a link.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use super::SHIM_LINK;
use crate::reading::text;
use crate::{Error, Result};

pub(super) const MARK: &str =
    "# Made by `llvm-components shim`, which may replace this file. Format 1.";

/// The LLVM that a shim stands for. `Display` gives the text of its file, which lies at
/// [`SHIM_LINK`] under the shim's prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// Its [location](crate::Installation::location), which is usually its CMake folder.
    pub cmake_dir: PathBuf,
    /// The sysroot that it lies in.
    pub sysroot: Option<PathBuf>,
}

impl Binding {
    /// A binding to the LLVM with this CMake folder.
    pub fn new(cmake_dir: &Path, sysroot: Option<&Path>) -> Self {
        Self {
            cmake_dir: cmake_dir.to_owned(),
            sysroot: sysroot.map(Path::to_owned),
        }
    }

    /// That of the shim under `prefix`. `None` if there is no such file.
    pub fn under(prefix: &Path) -> Result<Option<Self>> {
        let file = crate::host::tidy(prefix.join(SHIM_LINK));
        if !file.is_file() {
            return Ok(None);
        }
        let text = text::read(&file)?;
        let value = |key: &str| {
            text.lines()
                .find_map(|line| line.strip_prefix(key))
                .map(Path::new)
        };
        match value("llvm=") {
            Some(cmake_dir) if text.starts_with(MARK) => {
                Ok(Some(Self::new(cmake_dir, value("sysroot="))))
            }
            _ => Err(Error::malformed("this is not a shim's file of format 1")
                .at(&file, 1)
                .advise("remove it, and make the shim again")),
        }
    }
}

impl Display for Binding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{MARK}\nllvm={}", self.cmake_dir.display())?;
        if let Some(sysroot) = &self.sysroot {
            writeln!(formatter, "sysroot={}", sysroot.display())?;
        }
        Ok(())
    }
}
