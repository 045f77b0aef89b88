//! Turns a request into a link line: which libraries, which files, and what they need from the
//! system. It starts in `resolve.rs`.

pub(crate) mod artifact;
pub(crate) mod compile_flags;
mod libraries;
pub(crate) mod line;
pub(crate) mod no_relax;
mod plugin;
pub(crate) mod request;
pub(crate) mod resolve;
mod roots;
mod run_path;
pub(crate) mod runtimes;
mod static_expansion;
pub(crate) mod system;
mod umbrellas;
