//! What is true now of an action's files, tools and traced dependencies. `dirty` compares that with
//! a record, and `record` makes a new record of it. It decides nothing itself.

mod context;
mod dep_values;
mod deps_from_trace;
mod draft_record;
mod folder_search;
mod mtime_propagation;
mod scanned_file;
mod signature;
mod watch_list;

pub(crate) use context::DependencyScan;
pub(crate) use draft_record::Discovered;
pub(crate) use scanned_file::{ProducerKind, ScannedFile, Touch, latest_written};
pub(crate) use signature::{SignatureFormat, VARIABLES_OF_FORMAT_2};
pub(crate) use watch_list::list_sources;
