//! Questions that take a look inside libraries and object files.

mod causes;
mod doctor;
mod index;
mod log;
mod names;
mod namesakes;
mod needs;
mod objects;
mod symbols;
mod versions;

pub use causes::{Cause, Unresolved};
pub use doctor::{Fault, Finding};
pub use needs::{Need, Needs};
pub use symbols::Symbols;
