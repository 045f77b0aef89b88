//! Toolchains, which are the LLVMs that `llvm-components toolchain install` has installed, and the
//! file that pins one. Nothing here downloads; the crate `llvm-components-toolchains` does that.

mod advice;
mod description;
mod home;
mod pin;

pub(crate) use advice::how_to_get;
pub use description::{CondaPackage, Description, Extra, PLATFORM};
pub use home::{HOME_VARIABLE, Home, RECORD_FILE, Toolchain};
pub use pin::{PIN_FILE, Pin};
