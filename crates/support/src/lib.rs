#![doc = include_str!("../README.md")]

mod cmake;
mod failure;
mod host;
mod path;
mod text;
mod wording;

pub use cmake::cmake_quoted;
pub use failure::Failure;
pub use host::{real_path, with_forward_slashes};
pub use path::files_on_path;
pub use text::{TextFault, line_at, read_text};
pub use wording::{abridged, closest};
