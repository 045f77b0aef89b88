#![doc = include_str!("../README.md")]

mod error;
mod list;
mod overlay;
mod resolve;

pub use error::{Error, ErrorKind};
#[doc(hidden)]
pub use list::normalize;
pub use list::{Entry, List};
pub use overlay::{MAX_LIST_SIZE, Overlay};
pub use resolve::{Identity, Source, resolve};
