//! The remote cache and remote execution, against a real server and a mock.

pub mod buildbox;
pub mod mock_server;
mod server_faults;
