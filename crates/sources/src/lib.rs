#![doc = include_str!("../README.md")]

mod error;
mod list;
mod overlay;
mod resolve;

pub use error::{Error, ErrorKind};
pub use list::{Entry, List, normalize};
pub use overlay::{MAX_LIST_SIZE, Overlay};
pub use resolve::{Identity, Source, resolve};
