#![doc = include_str!("../README.md")]

#[path = "../library/format.rs"]
mod format;
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), path = "absent.rs")]
mod host;
mod launch;
mod trace;

pub use format::{SERVE, TRACE_VARIABLE};
pub use host::{Child, Recorder, library_path};
pub use launch::Launch;
pub use trace::{Access, Event, Process, Trace, Uses};

/// The library's bytes. They are empty on a system that has no such library.
pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.so"));
