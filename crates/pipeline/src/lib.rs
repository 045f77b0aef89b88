#![doc = include_str!("../README.md")]

// `build.rs` takes a build through these folders:
//
// - `plan` has the actions and their graph.
// - `scan` finds what is true now, and `dirty` decides from that whether an action must run.
// - `schedule` is the loop that asks `action_cache` for a dirty action, or has `process` run it.
// - `deps` finds what the run read, and `record` puts that in the `db`.

mod action_cache;
mod build;
mod clean;
mod db;
mod deps;
mod dirty;
mod error;
mod events;
mod executor;
mod fs;
mod host;
mod ninja_log;
mod past_runs;
mod plan;
mod process;
mod record;
mod scan;
mod schedule;
mod summary;
mod timings;

pub use action_cache::{
    ActionCache, ActionResult, BaseFolder, CacheRequest, Dependency, FileDigest, FileKind,
    FinishedRun, InputSet, Output, RemotePolicy, RemoteWorkers, Reuse, SideOutput, Task,
};
pub use build::BuildFolder;
pub use clean::clean;
pub use db::Receipt;
pub use deps::{
    Program, Uncacheable, depfile_text, describes_session, files_of_program, prerequisites_in,
};
pub use dirty::DirtyReason;
pub use error::{Error, ErrorKind};
pub use events::{Event, Outcome, ProcessFailure, Progress, ResultSource};
pub use executor::Executor;
pub use fs::{DependencyKind, STATE_FOLDER, Word};
pub use jobserver;
pub use ninja_log::{LoggedRun, NinjaLog};
pub use past_runs::PastRuns;
pub use plan::{
    Action, Behaviour, BuiltinSteps, Command, DepfilePaths, DyndepLoader, KnownPrograms, Plan,
    Pool, ProgramKind, Rebase, Restat, StartOrder, Step, Tracking, Trust,
};
pub use process::{Invocation, Processes, Runner, Stop};
pub use summary::Summary;
pub use timings::{TimeShare, TimedAction, Timings};
