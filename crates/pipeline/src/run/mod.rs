//! Runs the actions that must run.

mod growing;
mod invocation;
mod job;
mod mailbox;
mod messages;
mod printed_headers;
mod racing;
mod reporting;
mod runner;
mod schedule;
mod scheduler;
mod shutdown;
mod slots;
mod supplying;
mod verifying;
mod workers;

use std::time::Duration;

pub use invocation::Invocation;
pub(crate) use invocation::candidates_on_path;
pub(crate) use job::partial;
pub(crate) use mailbox::Mailbox;
pub(crate) use runner::Builtins;
pub use runner::{BuiltinSteps, Processes, Runner};
pub(crate) use scheduler::Scheduler;
pub use shutdown::Stop;
pub(crate) use workers::Message;

/// How often something that waits looks whether the build has been interrupted.
pub(crate) const POLL: Duration = Duration::from_millis(20);
