//! What the planner and the steps work with: the source tree, the placeholders' values, the matrix,
//! and the plan that they fill.
//!
//! A library is built once for each *point*: a variant, and a value for each axis of its matrix.
//! Such a build starts from its sources, and each of its steps takes the files of the one before.

pub(crate) mod backends;
mod globs;
mod goals;
mod library_build;
mod lints;
pub(crate) mod matrix;
mod result;
mod scope;
mod source_tree;
mod sources;
mod step_file;

pub use goals::Goals;
pub(crate) use library_build::{INTERMEDIATE, LibraryBuild, Purpose};
pub(crate) use lints::Lints;
pub(crate) use result::{COMPILE_COMMANDS, CompiledFor, Embedding, LibraryInfo, ObjectFile};
pub use result::{LibrarySources, Planned, Product};
pub(crate) use scope::{Context, Scope};
pub(crate) use source_tree::SourceTree;
pub(crate) use sources::{LibraryInput, file_in_tree, inputs_of};
pub(crate) use step_file::{Embedded, FileKind, StepFile, has_symbols};
