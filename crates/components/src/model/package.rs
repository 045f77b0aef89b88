//! A project that is built on LLVM and installed beside it, such as Clang, LLD or MLIR.

use crate::Installation;
use crate::graph::Project;

/// The CMake package of a project that is built on LLVM. Its libraries join LLVM's graph.
#[derive(Clone, Debug)]
pub struct Package {
    pub(crate) name: String,
    pub(crate) installation: Option<Installation>,
    /// Whether its own programs link its umbrella, so that a plugin for them may too.
    pub(crate) prefers_umbrella: bool,
}

impl Package {
    /// Its name in CMake, such as `Clang`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its C++ namespaces, if it is a known project.
    pub(crate) fn namespaces(&self) -> &'static [&'static str] {
        Project::named(&self.name).map_or(&[], |project| project.namespaces)
    }

    /// Its folders. `None` in a catalog.
    pub fn installation(&self) -> Option<&Installation> {
        self.installation.as_ref()
    }
}
