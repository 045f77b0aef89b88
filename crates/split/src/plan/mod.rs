//! The change to a plan.

mod chain;
mod loader;
mod saving;
mod tools;
mod transform;

pub use saving::{Saving, savings};
pub use transform::{split_opt, split_opt_as_built};
