//! The file that binds a shim to its LLVM, where the shim cannot be a script beside a link.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use llvm_components_support::shim::MARK;

use crate::fs::text;
use crate::{Error, Result, host};

/// Where, under its prefix, a shim has a link to the CMake folder of the LLVM that it stands for.
/// On Windows it is a file with a [`Binding`].
pub(crate) const SHIM_LINK: &str = "share/llvm-components/bound-to";

/// The LLVM that a shim stands for. `Display` gives the text of its file, which is
/// `share/llvm-components/bound-to` under the shim's prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// Its [location](crate::Installation::location), which is usually its CMake folder.
    pub cmake_dir: PathBuf,
    /// The sysroot that it lies in.
    pub sysroot: Option<PathBuf>,
}

impl Binding {
    /// That of the shim whose `bin/llvm-config` is `program`. `None` if it has no such file.
    pub fn of_program(program: &Path) -> Result<Option<Self>> {
        program.ancestors().nth(2).map_or(Ok(None), Self::under)
    }

    /// That of the shim under `prefix`.
    pub(crate) fn under(prefix: &Path) -> Result<Option<Self>> {
        let file = host::tidy(prefix.join(SHIM_LINK));
        if !file.is_file() {
            return Ok(None);
        }
        let text = text::read(&file)?;
        let value = |key: &str| {
            text.lines()
                .find_map(|line| line.strip_prefix(key))
                .map(PathBuf::from)
        };
        match value("llvm=") {
            Some(cmake_dir) if text.starts_with(MARK) => Ok(Some(Self {
                cmake_dir,
                sysroot: value("sysroot="),
            })),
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
