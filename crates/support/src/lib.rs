#![doc = include_str!("../README.md")]

mod failure;
mod host;
mod parallel;
mod path;
mod quoting;
mod replace;
pub mod shim;
mod switch;
mod text;
mod wording;
#[cfg(feature = "write")]
mod write;

pub use failure::Failure;
pub use host::{real_path, with_forward_slashes};
pub use parallel::parallel_map;
pub use path::{clean_path, files_on_path};
pub use quoting::{cmake_quoted, escaped_for_make};
pub use replace::replace_through;
pub use switch::{is_off_word, is_on_word, is_switched_on};
pub use text::{TextFault, line_at, read_text};
pub use wording::{abridged, closest};
#[cfg(feature = "write")]
pub use write::{FileKind, write_file};

/// The variable that may hold a server's token. No program that these crates start should get it.
pub const TOKEN_VARIABLE: &str = "LLVM_COMPONENTS_REMOTE_HEADER";
