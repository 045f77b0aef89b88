//! The public face of this crate. It takes the secrets out of every error.

use std::sync::Arc;

use crate::client::{Address, Client, Traffic, Value};
use crate::error::Result;
use crate::execute::{Finished, Job, run_job};

/// A connection to a server. Clones share it.
#[derive(Clone)]
pub struct Server(Arc<Client>);

impl Server {
    /// Connects, and asks what the server can do.
    pub async fn connect(address: Address) -> Result<Self> {
        match Client::connect(address.clone()).await {
            Ok(client) => Ok(Self(Arc::new(client))),
            Err(error) => Err(address.for_showing(error)),
        }
    }

    /// Whether it lets this client [put](Self::put) values.
    pub fn can_store(&self) -> bool {
        self.0.capabilities.can_store
    }

    /// What the calls that are under way are doing.
    pub fn traffic(&self) -> Traffic {
        self.0.connection.traffic()
    }

    /// The value under a key. `None` if there is none, or if the server has evicted its bytes.
    pub async fn get(&self, key: &str) -> Result<Option<Value>> {
        self.shown(self.0.get(key).await)
    }

    /// Keeps a value under a key, in place of any other. That mends a value that
    /// [`get`](Self::get) has found damaged.
    pub async fn put(&self, key: &str, value: impl Into<Arc<Vec<u8>>>) -> Result<()> {
        self.shown(self.0.put(key, value.into()).await)
    }

    /// Has a worker run a command. One that ends with a failure is no error.
    pub async fn execute(&self, job: Job) -> Result<Finished> {
        self.shown(run_job(&self.0, job).await)
    }

    fn shown<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.0.connection.address.for_showing(error))
    }
}
