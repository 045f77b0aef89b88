#![doc = include_str!("../README.md")]

#[path = "../library/format.rs"]
mod format;
mod launch;
#[cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    path = "unsupported.rs"
)]
mod recorder;
mod trace;

pub use format::{SERVE, TRACE_VARIABLE};
pub use launch::Launch;
pub use recorder::{Child, Recorder, library_path};
pub use trace::{Access, Event, Process, Trace, Uses};

/// The library's bytes. They are empty on a system that has no such library.
pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.so"));
