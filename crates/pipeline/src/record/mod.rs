//! Says what goes on record when an action has run here.

mod later_writes;
mod missing_deps;
mod start_and_end;
mod traced_deps;

pub(crate) use start_and_end::{RunRecorder, Start};
