//! Says what goes on record when an action has run here.

mod missing_deps;
mod refresh_at_end;
mod start_and_end_of_run;
mod trace_values;

pub(crate) use start_and_end_of_run::{RunRecorder, Start};
