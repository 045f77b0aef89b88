#![doc = include_str!("../README.md")]

// The way of the data: `format` parses a recipe, whose values are in the small `language`.
// `project` applies it to a tree on a `machine`. For that, `planner` goes through the libraries,
// and `steps` adds their actions to the `plan`. `builtins` does the actions that need no program,
// and `output` has what else can be done with a plan.

mod builtins;
mod error;
mod format;
mod host;
mod language;
mod machine;
mod output;
mod plan;
mod planner;
mod project;
mod starter;
mod steps;

pub use builtins::run_builtin;
pub use error::{Error, ErrorKind};
pub use format::{BUILT_IN, Recipe, schema};
pub use llvm_components_devices as devices;
pub use llvm_components_pipeline as pipeline;
pub use llvm_components_resolver as resolver;
pub use llvm_components_sources as sources;
pub use llvm_components_split as split;
pub use machine::Host;
pub use output::{
    CMAKE_MODULE, Definers, Depfile, SourceList, SymbolEntry, SymbolStatus, SymbolTable,
    TestResult, TestStatus, clean, is_output_folder,
};
pub use plan::{Goals, LibrarySources, Planned, Product};
pub use project::Project;
pub use starter::write_starter;

type Result<T> = std::result::Result<T, Error>;
