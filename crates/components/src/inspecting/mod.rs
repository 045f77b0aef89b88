//! Questions that take a look inside libraries and object files.

#[cfg(feature = "inspect")]
mod doctor;
#[cfg(feature = "inspect")]
mod needs;

// A link asks these what the package files do not say.
mod held;
mod uses;

// The others share these.
mod cover;
mod libraries;
#[cfg(feature = "inspect")]
mod machines;
mod qualified;

#[cfg(feature = "inspect")]
pub use doctor::{Compiler, Fault, Finding};
#[cfg(feature = "inspect")]
pub(crate) use doctor::{doctor, trial};
pub(crate) use held::held_by;
#[cfg(feature = "inspect")]
pub(crate) use needs::needs;
#[cfg(feature = "inspect")]
pub use needs::{Cause, Hint, HintKind, Need, Needs, Symbols, Unresolved};
pub(crate) use uses::read_uses;
#[cfg(feature = "catalog")]
pub(crate) use {
    libraries::{archive_of, defined_in, foreign_symbols, undefined_in},
    uses::read_uses_of_installed,
};
