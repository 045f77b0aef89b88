//! The remote cache and remote execution, against a real server and a mock.

mod buildbox;
mod connection;
mod server_faults;
