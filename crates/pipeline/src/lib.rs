//! Runs a [`Plan`] in parallel, under one rule: an incremental build gives the same bytes as a
//! clean one.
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
//! An action reruns when its command, its declared environment, the content of an input, a header
//! that its depfile named, a tool or one of the tool's shared libraries, or an output has changed,
//! or when a new file would shadow one of those headers. [`Tracking`] says when a file's time
//! counts as well.

// Where to start reading:
//
// - `judge/freshness.rs` has every rule for when an action reruns.
// - `judge/recording.rs` says what goes on record after a run, and when a run is not trusted.
// - `run/scheduler.rs` is the loop that judges, starts and collects actions.

mod clean;
mod discover;
mod disk;
mod error;
mod events;
mod executor;
mod graph;
mod guards;
mod judge;
mod lock;
mod paths;
mod plan;
mod receipt;
mod run;
mod shell_line;
mod sources;
mod state;
mod workspace;

pub use clean::{clean, clean_with};
pub use error::{Error, ErrorKind};
pub use events::{Event, Outcome, Progress, Reason, Summary, Touched};
pub use executor::Executor;
pub use jobserver;
pub use judge::COMPILER_VARIABLES;
pub use plan::{Action, Command, DepfilePaths, News, Plan, Pool, Step, Tracking, Word};
pub use receipt::Receipt;
pub use run::{BuiltinSteps, Invocation, Processes, Runner, Stop};
pub use workspace::Workspace;
