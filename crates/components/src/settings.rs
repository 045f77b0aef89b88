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

/// A value that `LLVMConfig.cmake` gives. It is unknown if only CMake can follow how it is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConfigValue {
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

/// The values that are unknown, each with the error for a question that needs it.
#[derive(Clone, Debug, Default)]
pub(crate) struct UnknownValues(pub Vec<(ConfigValue, Error)>);

impl UnknownValues {
    /// `value`, or a neutral one if it is unknown. Any other error is passed on.
    pub fn or_default<T: Default>(&mut self, which: ConfigValue, value: Result<T>) -> Result<T> {
        match value {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                self.0.push((which, error));
                Ok(T::default())
            }
            other => other,
        }
    }

    pub fn check(&self, values: &[ConfigValue]) -> Result<()> {
        for (which, error) in &self.0 {
            if values.contains(which) {
                return Err(error.clone());
            }
        }
        Ok(())
    }
}
