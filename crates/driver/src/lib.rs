#![doc = include_str!("../README.md")]

mod driver;
mod jobs;
pub mod messages;
mod timeline;

pub use driver::Driver;
pub use jobs::{Jobs, inherited_jobserver};
pub use llvm_components_cache as cache;
pub use llvm_components_pipeline as pipeline;
pub use timeline::Timeline;
