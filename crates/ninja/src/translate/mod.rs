//! Turns a manifest's edges into actions. A command that is not fully recognised goes to the shell.

mod actions;
mod dyndep;
mod interner;
mod shell;
mod spellings;
mod statement;
mod steps;

pub(crate) use actions::translate;
pub(crate) use dyndep::Dyndeps;
pub(crate) use spellings::Spellings;
pub(crate) use statement::Statement;
