//! Runs a [`Plan`] in parallel, under one rule: an incremental build gives the same bytes as a clean one.
//!
//! ```
//! use llvm_components_pipeline::{Action, Command, Executor, Plan};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("in"), "text")?;
//! let mut plan = Plan::new(folder.path());
//! plan.actions.push(Action::new(["in"], ["out"]).then(Command::new(["/bin/cp", "in", "out"])));
//!
//! assert_eq!(Executor::new().run(&plan, &mut |_| {})?.ran, 1);
//! assert_eq!(Executor::new().run(&plan, &mut |_| {})?.ran, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An action reruns when its command, its declared environment, the content of an input, a header that its depfile
//! named, a tool or one of the tool's shared libraries, or an output has changed, or when a new file would shadow one
//! of those headers.

mod clean;
mod depfile;
mod discover;
mod error;
mod events;
mod executor;
mod files;
mod freshness;
mod graph;
mod job;
mod libraries;
mod plan;
mod receipt;
mod runner;
mod schedule;
mod state;

pub use clean::clean;
pub use error::Error;
pub use events::{Event, Outcome, Progress, Reason, Summary};
pub use executor::Executor;
pub use jobserver;
pub use plan::{Action, Command, Plan, Pool, Step, Tracking, Word};
pub use receipt::Receipt;
pub use runner::{Invocation, Processes, Runner, Stop};
