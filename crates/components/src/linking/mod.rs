//! Turns a request into a link line: which libraries, which files, and what they need from the
//! system.

pub(crate) mod files;
pub(crate) mod flags;
mod line;
mod link;
pub(crate) mod missing;
mod request;
mod roots;
pub(crate) mod system;
pub(crate) mod system_folders;
mod system_line;

pub use line::{LibraryFile, LinkLine, Linkage, Skipped};
pub(crate) use link::link;
pub use request::{LinkMode, Policy, Request, split_names};
pub use system::SystemLibrary;
pub(crate) use system_line::search_dirs;
