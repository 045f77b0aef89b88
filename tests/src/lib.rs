//! The harness that the end-to-end tests and the benchmarks share.

mod buildbox;
mod cargo;
mod generated_runtime;
mod ninja;
mod outcome;
mod processes;
mod programs;
mod real;
mod recipes;
mod report;
mod run;
mod sample;
mod scratch;
mod seed;
mod timing;
mod tree;
mod vendor;

pub use buildbox::{BuildBox, NO_RACE};
pub use cargo::cargo;
pub use ninja::{NO_WORK, Ninja, manifest_folder, newer_tool};
pub use outcome::{Outcome, assert_has};
pub use processes::{is_running, signal, start, wait_until};
pub use programs::{EMITTED, PROGRAMS, Program, loaded_libraries};
pub use real::Real;
pub use recipes::{RUNTIME_ACTIONS, RUNTIME_RECIPE};
pub use report::Report;
pub use run::{binary, forget_settings, product, product_in, run, run_with_input, shell, tool};
pub use sample::Sample;
pub use scratch::{fixture, read, repository, scratch, write};
pub use seed::seeded;
pub use timing::{OwnUsage, median, median_times, own_usage, peak_memory_kib};
pub use tree::Tree;
pub use vendor::Vendor;
