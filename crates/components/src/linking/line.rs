//! The answer to a request, as values and as a linker's words.

use std::fmt::{self, Display};
use std::path::PathBuf;

use crate::{Platform, SystemLibrary};

/// Whether a library is an archive or is loaded at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// An archive.
    Static,
    /// A shared library.
    Shared,
}

impl Display for Linkage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Static => "static",
            Self::Shared => "shared",
        })
    }
}

/// One of LLVM's libraries on a link line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LibraryFile {
    /// Its name without the platform's affixes, such as `LLVMCore` or `LLVM-19`.
    pub name: String,
    /// The name of its file.
    pub file_name: String,
    /// Its file. `None` in a catalog.
    pub path: Option<PathBuf>,
    /// Its kind.
    pub linkage: Linkage,
    /// Whether a linker finds it by `name` in LLVM's library folder. If not, it needs `path`.
    pub found_by_name: bool,
}

/// An optional component, or a library of `all`, that was left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// The component as it was asked for, or the library.
    pub name: String,
    /// Why, in one line.
    pub reason: String,
}

/// All that a linker needs for a request.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkLine {
    /// The platform that the flags are for.
    pub platform: Platform,
    /// Whether it links LLVM from archives alone or uses a shared library.
    pub linkage: Linkage,
    /// The folders to search: LLVM's, then any for a system library. Empty in a catalog.
    pub search_dirs: Vec<PathBuf>,
    /// LLVM's libraries, in link order.
    pub libraries: Vec<LibraryFile>,
    /// What follows them on the line.
    pub system_libraries: Vec<SystemLibrary>,
    /// What was left out.
    pub skipped: Vec<Skipped>,
}

impl LinkLine {
    /// The words of `--ldflags`.
    pub fn search_flags(&self) -> Vec<String> {
        self.search_dirs
            .iter()
            .map(|folder| self.platform.search_flag(folder))
            .collect()
    }

    /// The words of `--libs`.
    pub fn library_flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for library in &self.libraries {
            if library.found_by_name && self.platform != Platform::Msvc {
                flags.push(["-l", &library.name].concat());
            } else if let Some(path) = &library.path {
                flags.push(path.display().to_string());
            } else {
                flags.push(library.file_name.clone());
            }
        }
        flags
    }

    /// The words of `--system-libs`.
    pub fn system_flags(&self) -> Vec<String> {
        self.system_libraries
            .iter()
            .flat_map(|library| library.flags(self.platform))
            .collect()
    }

    /// All three, in the order that a linker needs.
    pub fn flags(&self) -> Vec<String> {
        [
            self.search_flags(),
            self.library_flags(),
            self.system_flags(),
        ]
        .concat()
    }
}
