//! The CMake language and the format of its export files. It knows nothing of the graph.
//!
//! What package files usually do is evaluated. Anything else that could change an answer makes that
//! answer unknown, and is never skipped.

mod assignments;
mod branches;
mod conditions;
mod export_file;
mod generator_expressions;
mod interpreter;
mod locations;
mod properties;
mod regex;
mod script;
mod syntax;
mod toolchain;
mod unknown;
mod variables;

pub(crate) use export_file::ExportFile;
pub(crate) use generator_expressions::Expressions;
pub(crate) use interpreter::{Export, Interpreter};
pub(crate) use locations::locations;
pub(crate) use properties::{LINK_LIBRARIES, Property, changes_link_libraries, properties};
pub(crate) use syntax::{Argument, Command};
pub(crate) use toolchain::Toolchain;
pub(crate) use unknown::{Known, Place, UnknownValue};
pub(crate) use variables::items;
