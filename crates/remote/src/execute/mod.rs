//! Has a server's workers run commands.

mod input_tree;
mod job;
mod operation;

pub use input_tree::Tree;
pub(crate) use job::run_job;
pub use job::{Finished, Job, OutputFile};
