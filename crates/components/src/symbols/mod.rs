//! Reads the symbols of LLVM's own libraries, for what the package files do not say.

pub(crate) mod libraries;
#[cfg(feature = "inspect")]
pub(crate) mod machine_check;
pub(crate) mod qualified_name;
pub(crate) mod set_cover;
pub(crate) mod umbrella_contents;
pub(crate) mod uses;
