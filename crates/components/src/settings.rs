//! How an LLVM was configured. Nothing here depends on where it is installed.

use crate::{CRuntime, Error, ErrorKind, Platform, Result, Version};

/// The choices that an LLVM was built with.
///
/// A vendor's package file may set one in a way that only CMake can follow. It is then false or
/// empty here, and [`Llvm::check`](crate::Llvm::check) gives the error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// LLVM's version.
    pub version: Version,
    /// The machine that the libraries run on.
    pub host_triple: String,
    /// That machine's platform, whose file names and flags this LLVM follows.
    pub platform: Platform,
    /// The machine that it generates code for by default, normalised.
    pub target_triple: String,
    /// CMake's build type, such as `Release`.
    pub build_type: String,
    /// Whether assertions are compiled in.
    pub assertions: bool,
    /// Whether classes have run-time type information.
    pub rtti: bool,
    /// Whether C++ exceptions can pass through LLVM.
    pub exceptions: bool,
    /// Whether the code has unwind tables.
    pub unwind_tables: bool,
    /// The `-D` flags that its headers expect.
    pub definitions: Vec<String>,
    /// Whether its own tools link libLLVM, which makes that `llvm-config`'s default.
    pub prefers_libllvm: bool,
    /// The components that libLLVM was made from, usually `all`.
    pub libllvm_components: Vec<String>,
    /// Whether its own tools can load plugins.
    pub plugins: bool,
    /// Whether its archives are position-independent, as a shared library needs them.
    pub position_independent: bool,
    /// The C runtime that the package files name, under MSVC.
    /// [`Llvm::c_runtime`](crate::Llvm::c_runtime) asks the archives too.
    pub c_runtime: Option<CRuntime>,
}

/// A part of what is known of an LLVM, which its package files may leave in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Setting {
    /// [`Settings::target_triple`].
    TargetTriple,
    /// [`Settings::build_type`].
    BuildType,
    /// [`Settings::assertions`].
    Assertions,
    /// [`Settings::rtti`].
    Rtti,
    /// [`Settings::exceptions`] and [`Settings::unwind_tables`].
    Exceptions,
    /// [`Settings::definitions`].
    Definitions,
    /// [`Settings::prefers_libllvm`] and [`Settings::libllvm_components`].
    Libllvm,
    /// The [`Targets`](crate::Targets).
    Targets,
    /// Which libraries there are.
    Libraries,
    /// The prefix.
    Prefix,
    /// The folder of the programs.
    BinDir,
    /// The folder of the libraries.
    LibDir,
    /// The folders of the headers.
    IncludeDirs,
}

/// The settings that are in doubt, each with the error for a question that needs it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Doubts(Vec<(Setting, Error)>);

impl Doubts {
    /// The value of a setting, or a neutral one if it is in doubt. Any other error is passed on.
    pub fn or_default<T: Default>(&mut self, setting: Setting, value: Result<T>) -> Result<T> {
        match value {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                self.0.push((setting, error));
                Ok(T::default())
            }
            other => other,
        }
    }

    pub fn check(&self, settings: &[Setting]) -> Result<()> {
        match self
            .0
            .iter()
            .find(|(setting, _)| settings.contains(setting))
        {
            Some((_, error)) => Err(error.clone()),
            None => Ok(()),
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.0.iter().map(|(_, error)| error)
    }
}
