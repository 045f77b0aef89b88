//! Turns a request into a link line: which libraries, which files, and what they need from the
//! system.

mod artifact;
mod attempt;
pub(crate) mod files;
pub(crate) mod flags;
mod line;
mod link;
pub(crate) mod missing;
mod plugin;
mod private_libraries;
pub(crate) mod relaxation;
mod request;
mod roots;
pub(crate) mod run_path;
mod static_system;
pub(crate) mod system;
pub(crate) mod system_folders;
pub(crate) mod system_line;
mod umbrellas;
pub(crate) mod unfolding;

pub use artifact::Artifact;
pub(crate) use artifact::version_script;
pub use line::{LibraryFile, LinkLine, Linkage, Skipped};
pub(crate) use link::{libraries_of, link};
pub use request::{LinkMode, Policy, Request, split_names};
pub use system::SystemLibrary;
pub(crate) use system_line::search_dirs;
