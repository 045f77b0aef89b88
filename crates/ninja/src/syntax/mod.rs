//! Reads a manifest and the files that it includes, as Ninja's manual describes them. Knows nothing
//! of plans.

mod dyndep;
mod edge;
mod lexer;
mod parser;
mod variables;

pub(crate) use dyndep::{Addition, parse_dyndep};
pub(crate) use edge::{Edge, Parsed, Quoting};
pub(crate) use parser::parse;
