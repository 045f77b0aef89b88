//! Tells the executor what a trace cannot show of a program.

mod programs;
mod scripts;
mod shell;

pub use programs::ProgramTable;
pub use scripts::{is_never_hermetic, name_to_vouch_for};
