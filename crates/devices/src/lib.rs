#![doc = include_str!("../README.md")]

mod error;
mod select;
mod table;
mod target;

pub use error::{Error, ErrorKind};
pub use select::Selection;
pub use table::Table;
pub use target::{Device, Target, Variant};
