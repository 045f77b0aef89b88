#![doc = include_str!("../README.md")]

mod address;
mod batching;
mod blob;
mod capabilities;
mod connection;
mod downloads;
mod error;
mod execution;
mod lane;
mod operation;
mod salt;
mod server;
mod socket;
mod tree;
mod uploads;
mod values;

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;

pub use address::{Address, Options};
pub use blob::{Blob, Digest};
pub use connection::Traffic;
pub use error::{Error, ErrorKind};
pub use execution::{Finished, Job, OutputFile};
pub use server::Server;
pub use tree::Tree;
pub use values::Value;
