//! What a caller asks for.

use crate::Artifact;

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

/// Whose conventions an answer follows, where there are two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// The component libraries are the default, with just the system libraries that they need.
    /// `engine` is a JIT where there is one.
    #[default]
    Precise,
    /// `llvm-config`'s names, its default mode and its fixed list of system libraries. `engine` is
    /// the interpreter.
    LlvmConfig,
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

    pub(crate) fn names_nothing(&self) -> bool {
        self.required.is_empty() && self.optional.is_empty()
    }
}

/// The names in lists that people separate by commas, semicolons or spaces.
pub fn split_names(lists: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    let is_separator = |letter: char| letter == ',' || letter == ';' || letter.is_whitespace();
    let mut names = Vec::new();
    for list in lists {
        for name in list.as_ref().split(is_separator) {
            if !name.is_empty() {
                names.push(name.to_owned());
            }
        }
    }
    names
}
