#![doc = include_str!("../README.md")]

mod code;
mod difference;
mod digests;
mod folder;
mod library;
mod module;
mod outline;

pub use difference::{Change, Difference};
pub use folder::libraries_in;
pub use library::{Error, Library};
