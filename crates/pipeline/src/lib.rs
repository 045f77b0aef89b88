#![doc = include_str!("../README.md")]

// Where to start reading:
//
// - `judge/freshness.rs` has every rule for when an action reruns.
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
mod lock;
mod paths;
mod peer;
mod plan;
mod receipt;
mod records;
mod relative;
mod response_file;
mod run;
mod shell_line;
mod sources;
mod state;
mod supply;
mod workspace;

pub use amender::Amender;
pub use clean::clean;
pub use discover::{files_of_program, is_compiler, prerequisites_in};
pub use error::{Error, ErrorKind};
pub use events::{Event, Fault, Outcome, Progress, Reason, Summary, Touched};
pub use executor::Executor;
pub use jobserver;
pub use judge::COMPILER_VARIABLES;
pub use peer::{Peer, PeerRun};
pub use plan::{Action, Command, DepfilePaths, News, Plan, Pool, Step, Tracking, Word};
pub use receipt::Receipt;
pub use records::Records;
pub use response_file::words_in;
pub use run::{BuiltinSteps, Invocation, Processes, Runner, Stop};
pub use supply::{
    FileKind, Fingerprint, FinishedRun, Footprint, Made, Output, Request, Sending, Source,
    Supplier, Task, Workers,
};
pub use workspace::Workspace;
