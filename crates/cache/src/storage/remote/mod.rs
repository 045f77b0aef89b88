//! The remote storage: a server that speaks the Remote Execution API.

mod client;
mod connection;
mod credentials;
mod upload;
mod upload_queue;

pub(crate) use client::RemoteStorage;
pub(crate) use connection::{CallError, Connection};
pub(crate) use credentials::Credentials;
