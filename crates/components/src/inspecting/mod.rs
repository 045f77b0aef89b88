//! Questions that take a look inside libraries and object files.

mod doctor;
mod needs;

// Both read files through these.
mod index;
mod objects;

pub(crate) use doctor::doctor;
pub use doctor::{Fault, Finding};
pub(crate) use needs::needs;
pub use needs::{Cause, Need, Needs, Symbols, Unresolved};
