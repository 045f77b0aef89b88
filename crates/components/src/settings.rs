//! How an LLVM was configured. Nothing here depends on where it is installed.

use crate::{Platform, Version};

/// The choices that an LLVM was built with.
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
}
