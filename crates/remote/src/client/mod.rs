//! Speaks to a server: its connection, its store of blobs (the CAS) and its action cache.

mod action_cache;
mod address;
mod batching;
mod blob;
mod capabilities;
mod channel;
mod connect;
mod connection;
mod downloads;
mod salt;
mod socket;
mod uploads;

pub use action_cache::Value;
pub use address::{Address, Options};
pub use blob::{Blob, Digest};
pub(crate) use capabilities::{SHA_256, ask_capabilities};
pub(crate) use connect::Client;
pub use connection::Traffic;
pub(crate) use connection::{MAX_MESSAGE, Route, may_pass};
pub(crate) use downloads::{MemoryPermit, files_in};
