//! Joins the checks with a trial: a small JIT that is compiled, linked and run.

pub(crate) mod compiler;
pub(crate) mod report;
mod trial;
