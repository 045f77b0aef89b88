//! The answer to a request, as values and as a linker's words.

use std::hash::Hash;
use std::path::PathBuf;

use crate::graph::Id;
use crate::{Artifact, LibraryFile, Linkage, Llvm, Platform, host};

/// GNU ld, gold, lld and mold all take it.
pub(crate) const NO_RELAX: &str = "-Wl,--no-relax";

/// Something from outside LLVM that belongs on the link line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SystemLibrary {
    /// A library that the linker looks up, such as `z`.
    Name(String),
    /// A library file that exists on this machine.
    File(PathBuf),
    /// An Apple framework.
    Framework(String),
    /// Any other flag for the linker.
    Flag(String),
}

impl SystemLibrary {
    /// The words for a command line of that platform.
    pub fn flags(&self, platform: Platform) -> Vec<String> {
        match self {
            Self::Name(name) if platform == Platform::Msvc => vec![format!("{name}.lib")],
            Self::Name(name) => vec![format!("-l{name}")],
            Self::File(path) => vec![path.display().to_string()],
            Self::Framework(name) => vec!["-framework".into(), name.clone()],
            Self::Flag(flag) => vec![flag.clone()],
        }
    }
}

/// An optional component, or a library of `all`, that was left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "catalog", derive(serde::Serialize))]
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
    pub needs_no_relax: bool,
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
            needs_no_relax: false,
            run_paths: Vec::new(),
            warnings: Vec::new(),
            include_dirs: llvm.include_dirs_of(order),
        }
    }

    /// The words of `--ldflags`: the folders to search, and then the [options](Self::option_flags).
    pub fn linker_flags(&self) -> Vec<String> {
        let folders = self.search_dirs.iter();
        let search_flags = folders.map(|folder| self.platform.search_flag(folder));
        search_flags.chain(self.option_flags()).collect()
    }

    /// The options, the flag against relaxation, and the run paths.
    pub fn option_flags(&self) -> Vec<String> {
        let mut flags = self.options.clone();
        if self.needs_no_relax {
            flags.push(NO_RELAX.to_owned());
        }
        flags.extend(run_path_flags(&self.run_paths, self.platform));
        flags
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

/// The compiler's words for these run paths.
///
/// `-Wl,` splits at commas, so a folder with one needs `-Xlinker`. pkgconf drops that word where it
/// is repeated, so on ELF all the folders then go into one flag.
pub(crate) fn run_path_flags(folders: &[PathBuf], platform: Platform) -> Vec<String> {
    let folders = host::as_words(folders);
    if platform == Platform::Unix && folders.iter().any(|folder| folder.contains(',')) {
        return vec!["-Xlinker".into(), format!("-rpath={}", folders.join(":"))];
    }
    let mut flags = Vec::new();
    for folder in folders {
        if folder.contains(',') {
            flags.extend(["-Xlinker", "-rpath", "-Xlinker", &folder].map(String::from));
        } else {
            flags.push(format!("-Wl,-rpath,{folder}"));
        }
    }
    flags
}
