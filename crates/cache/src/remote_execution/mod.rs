//! Has the server's workers run the actions that no storage has a result for.

mod execute;
mod input_root;
mod job;
mod trace_check;
mod workers;

pub(crate) use workers::Workers;
