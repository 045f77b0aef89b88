//! Connects to a server, and sets up the transfers for what it can do.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::address::Address;
use super::capabilities::{Capabilities, ask_capabilities};
use super::connection::Connection;
use super::downloads::Downloads;
use super::uploads::Uploads;
use crate::error::Result;

pub(crate) struct Client {
    pub connection: Arc<Connection>,
    pub capabilities: Capabilities,
    pub uploads: Arc<Uploads>,
    pub downloads: Arc<Downloads>,
    /// The keys whose blobs the server could not give, though it may well list them as present.
    pub damaged_keys: Mutex<HashSet<String>>,
    /// When a job was last known to run there.
    pub last_worked: Mutex<Instant>,
    /// When a job last asked whether the server lives.
    pub last_asked: Mutex<Instant>,
}

impl Client {
    pub async fn connect(address: Address) -> Result<Self> {
        let connection = Arc::new(Connection::new(address)?);
        let capabilities = Capabilities::new(ask_capabilities(&connection).await?)?;
        Ok(Self {
            uploads: Arc::new(Uploads::new(connection.clone(), capabilities)),
            downloads: Arc::new(Downloads::new(connection.clone(), capabilities)),
            damaged_keys: Mutex::default(),
            last_worked: Mutex::new(Instant::now()),
            last_asked: Mutex::new(Instant::now()),
            connection,
            capabilities,
        })
    }
}
