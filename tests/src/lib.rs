//! What the end-to-end tests and the benchmarks share.

mod buildbox;
mod cargo;
mod generated;
mod ninjas;
mod programs;
mod real;
mod run;
mod sample;
mod timing;
mod tree;
mod vendor;

pub use buildbox::BuildBox;
pub use cargo::{cargo, repository};
pub use ninjas::{Ninja, newer_tool};
pub use programs::{PROGRAMS, Program};
pub use real::Real;
pub use run::{
    Outcome, binary, fixture, forget_settings, product, run, run_with_input, scratch, write,
};
pub use sample::Sample;
pub use timing::{median_times, own_cpu_time, peak_memory_kib};
pub use tree::Tree;
pub use vendor::Vendor;
