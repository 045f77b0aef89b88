#![doc = include_str!("../README.md")]

// `install` has the steps: `solve` chooses packages of the `channel`, `download` puts them in the
// `store`, and the store makes a toolchain of them once `adjust` is done. `remove` undoes that.

mod adjust;
mod channel;
mod download;
mod error;
mod events;
mod install;
mod mirror;
mod remove;
mod solve;
mod store;

pub use error::{Error, ErrorKind};
pub use events::Event;
pub use install::Installer;
pub use llvm_components_resolver as resolver;
pub use remove::{Removed, remove};
