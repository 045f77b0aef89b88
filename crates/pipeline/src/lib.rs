#![doc = include_str!("../README.md")]

// Where to start reading:
//
// - `judge/freshness.rs` has every rule for when an action reruns.
// - `observe/` turns a command's trace into what it depends on, and says whether it is hermetic.
// - `judge/recording.rs` says what goes on record after a run, and when a run is not trusted.
// - `run/scheduler.rs` is the loop that judges, starts and collects actions.

mod amender;
mod clean;
mod discover;
mod disk;
mod error;
mod events;
mod executor;
mod graph;
mod guards;
mod host;
mod judge;
mod knowledge;
mod lock;
mod observe;
mod paths;
mod peer;
mod plan;
mod receipt;
mod records;
mod relative;
mod run;
mod shell_line;
mod sources;
mod state;
mod supply;
mod workspace;

pub use amender::DyndepLoader;
pub use clean::clean;
pub use discover::{depfile_text, files_of_program, prerequisites_in};
pub use disk::DependencyKind;
pub use error::{Error, ErrorKind};
pub use events::{DirtyReason, Event, Outcome, ProcessFailure, Progress, Summary, Touched};
pub use executor::{Executor, Reuse};
pub use jobserver;
pub use knowledge::{Behaviour, KnownPrograms, ProgramKind, Rebase};
pub use observe::{Program, Uncacheable, describes_session};
pub use peer::{LoggedRun, NinjaLog};
pub use plan::{
    Action, Command, DepfilePaths, Plan, Pool, Restat, StartOrder, Step, Tracking, Trust, Word,
};
pub use receipt::Receipt;
pub use records::PastRuns;
pub use run::{BuiltinSteps, Invocation, Processes, Runner, Stop};
pub use supply::{
    ActionCache, ActionResult, BaseFolder, CacheRequest, Dependency, FileDigest, FileKind,
    FinishedRun, InputSet, Output, RemotePolicy, RemoteWorkers, ResultSource, SideOutput, Task,
};
pub use workspace::BuildFolder;
