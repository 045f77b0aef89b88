//! A project that is built on LLVM and installed beside it, such as Clang, LLD or MLIR.

use crate::{Installation, Version};

/// The CMake package of a project that is built on LLVM. Its libraries join LLVM's graph.
#[derive(Clone, Debug)]
pub struct Package {
    pub(crate) name: String,
    pub(crate) version: Option<Version>,
    pub(crate) installation: Option<Installation>,
    /// Whether its own programs link its umbrella, so that a plugin for them may too.
    pub(crate) prefers_umbrella: bool,
}

impl Package {
    /// Its name in CMake, such as `Clang`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The version of LLVM that it asks for, if it asks for one.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }

    /// Its folders. `None` in a catalog.
    pub fn installation(&self) -> Option<&Installation> {
        self.installation.as_ref()
    }
}
