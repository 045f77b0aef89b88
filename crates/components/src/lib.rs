#![doc = include_str!("../README.md")]

// Each group uses only itself and the groups above it. These are the basics.
mod distinct;
mod error;
mod fs;
mod host;
mod platform;
mod process;
mod settings;
mod version;

// What an LLVM is.
mod cmake;
mod graph;
mod model;
#[cfg(feature = "symbols")]
mod symbols;

// How to get one.
mod find;
mod package;
mod read;
pub mod toolchain;

// What it answers.
#[cfg(feature = "inspect")]
mod checks;
#[cfg(feature = "inspect")]
mod doctor;
mod emit;
mod link;
#[cfg(feature = "inspect")]
mod needs;

// The same answers, asked for with flags.
#[cfg(feature = "llvm-config")]
pub mod llvm_config;
#[cfg(feature = "llvm-config")]
pub mod query;

pub use emit::cmake_variables::CMAKE_MODULE;
pub use emit::diagram::{Cost, Diagram, Node};
pub use emit::environment::Shell;
pub use emit::why::Chain;
pub use error::{Error, ErrorKind};
pub use find::candidates::{FoundBy, PREFIX_VARIABLE};
#[cfg(feature = "llvm-config")]
pub use find::choice::LlvmChoice;
pub use find::search::{Candidate, Search};
pub use fs::text::MAX_FILE_SIZE;
pub use graph::components::{Components, Policy};
pub use graph::expand::split_names;
pub use graph::libraries::Library;
#[cfg(feature = "catalog")]
pub use graph::releases::RELEASES;
pub use graph::targets::{Among, Targets};
pub use link::artifact::Artifact;
pub use link::line::{LinkLine, Skipped, SystemLibrary};
pub use link::request::{LinkMode, Request};
pub use model::installation::Installation;
pub use model::library_files::LibraryFile;
pub use model::llvm::Llvm;
pub use model::package::Package;
pub use model::search_paths::PACKAGE_PATH_VARIABLE;
pub use platform::c_runtime::CRuntime;
pub use platform::naming::{Linkage, Platform};
pub use settings::{ConfigValue, Settings};
pub use version::{Requirement, Version};
#[cfg(feature = "inspect")]
pub use {
    checks::finding::{Fault, Finding},
    doctor::{compiler::Compiler, report::Report},
    needs::causes::{Cause, Unresolved},
    needs::hints::{Hint, HintKind},
    needs::input::Symbols,
    needs::resolve::{Need, Needs},
};

type Result<T, E = Error> = std::result::Result<T, E>;
