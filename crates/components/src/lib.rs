//! Turns LLVM component names into the right libraries in the right order.
//!
//! Everything comes from an installation's CMake package files. No program is run, so the answers hold for
//! another machine's LLVM too.
//!
//! ```
//! use llvm_components_resolver::{Request, Search};
//!
//! let llvm = Search::new(|name| std::env::var_os(name)).require(">=13".parse()?).find()?;
//! let line = llvm.link(&Request::new(["x86", "nvptx"]))?;
//!
//! assert_eq!(line.libraries[0].name, "LLVMNVPTXCodeGen");
//! println!("{}", line.library_flags().join(" "));
//! # Ok::<(), llvm_components_resolver::Error>(())
//! ```
//!
//! [`Search`] chooses an [`Llvm`]. Its [`Components`] know names and order and never touch the disk;
//! [`Llvm::link`] adds which files exist.
//!
//! # Features
//!
//! `catalog` (default) reads and writes catalogs, and embeds one for each release. `inspect` (default) looks
//! inside libraries and object files, for `Llvm::needs` and `Llvm::doctor`.

#[cfg(feature = "catalog")]
mod catalog;
mod cmake;
mod components;
mod diagram;
mod error;
mod export;
mod files;
mod flags;
mod graph;
#[cfg(feature = "inspect")]
mod inspect;
mod installation;
mod link;
mod link_line;
mod llvm;
mod misnamed;
mod places;
mod platform;
mod request;
mod root;
mod search;
mod settings;
mod system;
mod system_folders;
mod targets;
mod text;
mod version;
mod why;

#[cfg(feature = "catalog")]
pub use catalog::RELEASES;
pub use components::Components;
pub use diagram::{Cost, Diagram, Node};
pub use error::{Error, ErrorKind};
pub use graph::Library;
#[cfg(feature = "inspect")]
pub use inspect::{Cause, Fault, Finding, Need, Needs, Symbols, Unresolved};
pub use installation::Installation;
pub use link_line::{LibraryFile, LinkLine, Linkage, Skipped};
pub use llvm::Llvm;
pub use places::SHIM_LINK;
pub use platform::Platform;
pub use request::{LinkMode, Policy, Request, split_names};
pub use search::{Candidate, Origin, PREFIX_VARIABLE, Search};
pub use settings::Settings;
pub use system::SystemLibrary;
pub use targets::{Among, Targets};
pub use text::MAX_FILE_SIZE;
pub use version::{Requirement, Version};
pub use why::Chain;

type Result<T> = std::result::Result<T, Error>;
