//! The small language of a recipe's values. It knows nothing of libraries or steps.
//!
//! Every value is a list of *words*. It is written as text with `{placeholders}`, which is a
//! [`Template`], and as choices, which have a [`Condition`]. [`Bindings`] give each name its words.

mod bindings;
mod condition;
mod document;
mod extends;
mod mentions;
mod template;
mod words;

pub(crate) use bindings::{Bindings, Value};
pub(crate) use condition::{Alternative, Condition};
pub(crate) use document::{Node, Toml};
pub(crate) use extends::REMOVE;
pub(crate) use mentions::{Mention, Mentions};
pub(crate) use template::{Template, file_name, identifier};
pub(crate) use words::Words;
