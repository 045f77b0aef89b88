#![doc = include_str!("../README.md")]

// `client` speaks to a server and its caches, and `execute` has its workers run commands.
// `server` puts both behind one type.

mod client;
mod error;
mod execute;
mod server;

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;

pub use client::{Address, Blob, Digest, Options, Traffic, Value};
pub use error::{Error, ErrorKind};
pub use execute::{Finished, Job, OutputFile, Tree};
pub use server::Server;
