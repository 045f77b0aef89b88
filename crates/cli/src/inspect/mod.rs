//! The commands that ask about what has been built.

pub mod diff;
pub mod symbols;
pub mod timings;

mod diff_text;
mod disassembler;
mod page;
