#![doc = include_str!("../README.md")]

// Each folder has one job. A query passes through them in this order.
mod finding;

mod reading;

mod names;

mod linking;

mod showing;

#[cfg(feature = "symbols")]
mod inspecting;

// These are the values that all of them share.
mod c_runtime;
mod error;
mod host;
mod llvm;
mod machine;
mod package;
mod platform;
mod process;
mod settings;
mod version;

pub use c_runtime::CRuntime;
pub use error::{Error, ErrorKind};
pub use finding::{
    Binding, Candidate, Origin, PACKAGE_PATH_VARIABLE, PREFIX_VARIABLE, SHIM_LINK, Search,
};
#[cfg(feature = "inspect")]
pub use inspecting::{
    Cause, Compiler, Fault, Finding, Hint, HintKind, Need, Needs, Symbols, Unresolved,
};
pub use linking::{
    Artifact, LibraryFile, LinkLine, LinkMode, Linkage, Policy, Request, Skipped, SystemLibrary,
    split_names,
};
pub use llvm::Llvm;
#[cfg(feature = "catalog")]
pub use names::releases::RELEASES;
pub use names::{Among, Components, Library, Targets};
pub use package::Package;
pub use platform::Platform;
pub use reading::{Installation, MAX_FILE_SIZE};
pub use settings::{Setting, Settings};
pub use showing::{Chain, Cost, Diagram, Node};
pub use version::{Requirement, Version};

type Result<T> = std::result::Result<T, Error>;
