//! Where the caller and the environment say to look for packages and for system libraries.

use std::env::split_paths;
use std::ffi::OsString;
use std::path::PathBuf;

/// The environment variable that lists further prefixes of packages.
pub const PACKAGE_PATH_VARIABLE: &str = "LLVM_COMPONENTS_PACKAGE_PATH";

/// A Nix shell lists its packages in the second.
const CMAKE_VARIABLES: [&str; 2] = ["CMAKE_PREFIX_PATH", "NIXPKGS_CMAKE_PREFIX_PATH"];

/// Where to look for what is not in LLVM's own prefix.
#[derive(Clone, Debug, Default)]
pub(crate) struct SearchPaths {
    /// The prefixes that the caller named. Each must have a package.
    pub named: Vec<PathBuf>,
    pub of_variable: Vec<PathBuf>,
    pub of_cmake: Vec<PathBuf>,
    /// The folders that this machine's linker is told to search.
    pub libraries: Vec<PathBuf>,
}

impl SearchPaths {
    pub fn new(mut environment: impl FnMut(&str) -> Option<OsString>) -> Self {
        let mut folders = |variable: &str| {
            let list = environment(variable).unwrap_or_default();
            let folders = split_paths(&list).filter(|folder| !folder.as_os_str().is_empty());
            folders.collect::<Vec<PathBuf>>()
        };
        Self {
            named: Vec::new(),
            of_variable: folders(PACKAGE_PATH_VARIABLE),
            of_cmake: CMAKE_VARIABLES.map(&mut folders).concat(),
            libraries: folders("LIBRARY_PATH"),
        }
    }

    /// Keeps only what the caller has named.
    pub fn forget_environment(&mut self) {
        *self = Self {
            named: std::mem::take(&mut self.named),
            ..Self::default()
        };
    }
}
