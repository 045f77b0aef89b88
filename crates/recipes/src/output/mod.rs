//! What can be done with a plan besides running it. Most of this adds methods to
//! [`Planned`](crate::Planned).

mod check;
mod clean;
mod cmake;
mod compile_commands;
mod definitions;
mod depfile;
mod gaps;
mod install;
mod source_list;
mod symbol_table;
mod test_results;
mod write;

pub use clean::{clean, is_output_folder};
pub use cmake::CMAKE_MODULE;
pub use depfile::Depfile;
pub use gaps::Definers;
pub use source_list::SourceList;
pub use symbol_table::{SymbolEntry, SymbolStatus, SymbolTable};
pub use test_results::{TestResult, TestStatus};
pub(crate) use write::write_file;
