//! What is true now of an action's files, tools and traced dependencies. It decides nothing.

mod dep_values;
mod dependency_scan;
mod mtimes;
mod scanned_file;
mod signature;
mod snapshot;
mod sources;
mod trace_inputs;

pub(crate) use dependency_scan::DependencyScan;
pub(crate) use scanned_file::{ProducerKind, ScannedFile, Touch, latest_written};
pub(crate) use signature::{SignatureFormat, VARIABLES_OF_FORMAT_2};
pub(crate) use snapshot::Discovered;
pub(crate) use sources::list_sources;
