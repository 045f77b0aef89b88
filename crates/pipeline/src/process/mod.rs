//! Runs one action: starts its commands, collects their output, and stops them.

mod invocation;
mod job;
mod output;
mod runner;
mod stop;

pub use invocation::Invocation;
pub(crate) use job::{Job, JobContext};
pub(crate) use output::OutputCollector;
pub use runner::{Processes, Runner};
pub use stop::Stop;
pub(crate) use stop::{POLL, Shutdown};
