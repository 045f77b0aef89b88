//! What an action depends on without declaring it: its headers, its tools, and all that its trace
//! shows.

mod depfile;
mod libraries;
mod output_spellings;
mod show_includes;
mod tools;
mod trace;

pub(crate) use depfile::{Listed, read_depfile};
pub use depfile::{depfile_text, prerequisites_in};
pub(crate) use libraries::absent_libraries_of;
pub use libraries::files_of_program;
pub(crate) use output_spellings::OutputSpellings;
pub(crate) use show_includes::take_headers;
pub(crate) use tools::{Recency, ToolFinder};
pub(crate) use trace::{Change, Observation, TracedInput};
pub use trace::{Program, Uncacheable, describes_session};
