//! What the end-to-end tests and the benchmarks share.

mod cargo;
mod real;
mod run;
mod sample;
mod timing;

pub use cargo::{cargo, repository};
pub use real::Real;
pub use run::{Outcome, binary, fixture, product, run, scratch, write};
pub use sample::Sample;
pub use timing::{median_times, peak_memory_kib};
