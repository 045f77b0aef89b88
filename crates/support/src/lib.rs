#![doc = include_str!("../README.md")]

mod failure;
mod text;
mod wording;

pub use failure::Failure;
pub use text::{TextFault, line_at, read_text};
pub use wording::{abridged, closest};
