#![doc = include_str!("../README.md")]

mod error;
mod select;
mod table;
mod target;

pub use error::{Error, ErrorKind};
pub use select::Selection;
pub use table::Table;
pub use target::{Device, Target, Variant};

/// The one of `known` that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    llvm_components_support::closest(typed, known)
}
