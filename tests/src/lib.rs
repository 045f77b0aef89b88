//! What the end-to-end tests and the benchmarks share.

mod real;
mod run;
mod sample;
mod timing;

pub use real::Real;
pub use run::{Outcome, binary, fixture, product, run, scratch, write};
pub use sample::Sample;
pub use timing::{median_times, peak_memory_kib};
