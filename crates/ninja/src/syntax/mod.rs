//! Reads a manifest and the files that it includes, as Ninja's manual describes them. Knows nothing
//! of plans.

mod dyndep;
mod lexer;
mod parsed;
mod parser;
mod variables;

pub(crate) use dyndep::{DyndepEntry, DyndepUser, entry_for_each, parse_dyndep};
pub(crate) use parsed::{Edge, Parsed, Quoting};
pub(crate) use parser::parse;
