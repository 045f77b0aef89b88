//! The answer to a request, as values and as a linker's words.

use std::fmt::{self, Display};
use std::path::PathBuf;

use super::relaxation::NO_RELAX;
use super::{flags, run_path};
use crate::names::graph::Id;
use crate::{Artifact, Llvm, Platform, SystemLibrary};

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

/// One of LLVM's libraries on a link line, or one of a package's.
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
    /// What is being linked.
    pub artifact: Artifact,
    /// The linker's options for that, such as `-static`.
    pub options: Vec<String>,
    /// Whether it has an archive that GNU ld might mislink, so that it needs `-Wl,--no-relax`.
    pub forbids_relaxation: bool,
    /// The folders in which the loader must look for its shared libraries. Under a sysroot they are
    /// as the other machine sees them.
    pub run_paths: Vec<PathBuf>,
    /// Why the result may not work, though it links.
    pub warnings: Vec<String>,
    /// The folders of the headers of LLVM and of the packages on the line. Empty in a catalog.
    pub include_dirs: Vec<PathBuf>,
}

impl LinkLine {
    /// A line without libraries yet, for code that uses the libraries `order`.
    pub(super) fn new(llvm: &Llvm, linkage: Linkage, order: &[Id]) -> Self {
        Self {
            platform: llvm.settings.platform,
            linkage,
            search_dirs: Vec::new(),
            libraries: Vec::new(),
            system_libraries: Vec::new(),
            skipped: Vec::new(),
            artifact: Artifact::Executable,
            options: Vec::new(),
            forbids_relaxation: false,
            run_paths: Vec::new(),
            warnings: Vec::new(),
            include_dirs: flags::include_dirs(llvm, order),
        }
    }

    /// The words of `--ldflags`: the [search flags](Self::search_flags), and then the
    /// [others](Self::option_flags).
    pub fn linker_flags(&self) -> Vec<String> {
        [self.search_flags(), self.option_flags()].concat()
    }

    /// The options, the flag against relaxation, and the run paths.
    pub fn option_flags(&self) -> Vec<String> {
        let mut flags = self.options.clone();
        if self.forbids_relaxation {
            flags.push(NO_RELAX.to_owned());
        }
        flags.extend(run_path::flags(&self.run_paths, self.platform));
        flags
    }

    /// A flag for each folder to search.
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
            if let Some(flag) = self.hiding_flag(library) {
                flags.push(flag);
            } else if library.found_by_name && self.platform != Platform::Msvc {
                flags.push(["-l", &library.name].concat());
            } else if let Some(path) = &library.path {
                flags.push(path.display().to_string());
            } else {
                flags.push(library.file_name.clone());
            }
        }
        flags
    }

    /// Apple's linker has no option that hides an archive. It has another way to name one.
    pub(crate) fn hiding_flag(&self, library: &LibraryFile) -> Option<String> {
        let is_hidden = self.artifact == Artifact::Library && library.linkage == Linkage::Static;
        if !is_hidden || self.platform != Platform::Apple {
            return None;
        }
        Some(match &library.path {
            Some(path) if !library.found_by_name => format!("-Wl,-load_hidden,{}", path.display()),
            _ => format!("-Wl,-hidden-l{}", library.name),
        })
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
            self.linker_flags(),
            self.library_flags(),
            self.system_flags(),
        ]
        .concat()
    }
}
