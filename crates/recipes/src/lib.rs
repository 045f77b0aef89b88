#![doc = include_str!("../README.md")]

// Each of these uses only those above it.
mod error;

mod language;

mod format;

mod builtins;

mod tool_release;

mod host;

mod planned;

mod planning;

mod project;
mod system;

pub use builtins::Builtins;
pub use error::{Error, ErrorKind};
pub use format::{BUILT_IN, DEFAULT_FILE, Recipe, schema};
pub use host::Host;
pub use llvm_components_devices as devices;
pub use llvm_components_pipeline as pipeline;
pub use llvm_components_resolver as resolver;
pub use llvm_components_sources as sources;
pub use planned::{
    CompileCommand, Embedding, LibraryPlan, Listing, Loss, Origin, Part, Planned, Product,
    is_clangs_mark, remove_compile_commands,
};
pub use project::Project;

type Result<T> = std::result::Result<T, Error>;
