//! What a caller asks for.

use crate::{Artifact, Error, ErrorKind, Policy, Result, split_names};

/// Which kind of library to link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkMode {
    /// The same as `Components`, except that [`Policy::LlvmConfig`] takes libLLVM if LLVM's own
    /// tools do.
    #[default]
    Default,
    /// One library per component, static or shared as they were built. If those are not installed,
    /// libLLVM.
    Components,
    /// Static archives.
    Static,
    /// libLLVM, or a shared library per component if LLVM was built so.
    Shared,
}

/// The components to link, and how.
///
/// Names ignore letter case, and each may be a list: `x86,nvptx`, `x86;nvptx` or `x86 nvptx`.
/// A request with no name at all means `all`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub(crate) required: Vec<String>,
    pub(crate) optional: Vec<String>,
    pub(crate) mode: LinkMode,
    pub(crate) policy: Policy,
    pub(crate) artifact: Artifact,
    pub(crate) without_dependencies: bool,
    pub(crate) without_run_path: bool,
}

impl Request {
    /// Asks for `components`, each of which must exist.
    pub fn new(components: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            required: split_names(components),
            ..Self::default()
        }
    }

    /// Adds components that are linked if this LLVM has them and skipped if not. A misspelt one is
    /// still an error.
    pub fn optional(mut self, components: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.optional.extend(split_names(components));
        self
    }

    /// Chooses the kind of library.
    pub fn mode(self, mode: LinkMode) -> Self {
        Self { mode, ..self }
    }

    /// Says what is being linked. The default is an executable.
    pub fn artifact(self, artifact: Artifact) -> Self {
        Self { artifact, ..self }
    }

    /// Chooses the conventions.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// Asks for the named libraries alone, installed or not. This is for a build system that adds
    /// their dependencies itself.
    pub fn without_dependencies(self) -> Self {
        Self {
            without_dependencies: true,
            ..self
        }
    }

    /// Leaves the run path out. This is for a packager, who tells the loader in another way.
    pub fn without_run_path(self) -> Self {
        Self {
            without_run_path: true,
            ..self
        }
    }

    /// The link mode to take, since some artifacts allow only one.
    pub(super) fn effective_mode(&self) -> Result<LinkMode> {
        let conflict = |problem: &str, flag: &str| {
            Err(Error::new(ErrorKind::Unsupported, problem).advise(format!("leave out {flag}")))
        };
        match (self.artifact, self.mode) {
            (Artifact::Plugin, LinkMode::Static) => conflict(
                "a plugin with static LLVM libraries would put a second LLVM into its host",
                "--link-static",
            ),
            (Artifact::Library, LinkMode::Shared) => conflict(
                "a library has LLVM inside only if it links the archives",
                "--link-shared",
            ),
            (Artifact::StaticExecutable, LinkMode::Shared) => conflict(
                "a static executable cannot load a shared LLVM",
                "--link-shared",
            ),
            (Artifact::Library | Artifact::StaticExecutable, _) => Ok(LinkMode::Static),
            (Artifact::Executable | Artifact::Jit | Artifact::Plugin, _) => Ok(self.mode),
        }
    }

    pub(crate) fn names_nothing(&self) -> bool {
        self.required.is_empty() && self.optional.is_empty()
    }
}
