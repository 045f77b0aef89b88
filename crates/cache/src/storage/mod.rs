//! Where manifests and entries are stored: in a folder, and on a server.

mod local;
#[cfg_attr(not(feature = "remote"), path = "remote/disabled.rs")]
pub(crate) mod remote;
mod tiers;

pub use local::{LocalStorage, Usage};
pub(crate) use tiers::Storage;
