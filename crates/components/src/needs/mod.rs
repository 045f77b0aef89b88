//! From symbols, or from the log of a link that failed, to components and advice. It starts in
//! `resolve.rs`.

pub(crate) mod causes;
mod definitions;
pub(crate) mod hints;
pub(crate) mod input;
mod linker_errors;
mod linker_log;
mod other_versions;
mod overloads;
pub(crate) mod resolve;
mod symbol_names;
mod used_symbol;
