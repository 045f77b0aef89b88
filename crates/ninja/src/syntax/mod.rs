//! Reads a manifest and the files that it includes, as Ninja's manual describes them. Knows nothing
//! of plans.

mod edge;
mod lexer;
mod parser;
mod variables;

pub(crate) use edge::{Edge, Parsed, Quoting};
pub(crate) use parser::parse;
