//! A server that has answered once.

use std::sync::Arc;

use crate::capabilities::{self, Capabilities};
use crate::connection::Connection;
use crate::downloads::Downloads;
use crate::error::Result;
use crate::operation::Activity;
use crate::uploads::Uploads;
use crate::values::DamagedKeys;
use crate::{Address, Finished, Job, Traffic, Value};

/// A connection to a server. Clones share it.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub connection: Connection,
    pub capabilities: Capabilities,
    pub uploads: Uploads,
    pub downloads: Downloads,
    pub activity: Activity,
    pub damaged: DamagedKeys,
}

impl Server {
    /// Connects, and asks what the server can do.
    pub async fn connect(address: Address) -> Result<Self> {
        let result = Self::ask_capabilities(address.clone()).await;
        result.map_err(|error| address.for_showing(error))
    }

    async fn ask_capabilities(address: Address) -> Result<Self> {
        let connection = Connection::new(address)?;
        let capabilities = Capabilities::new(capabilities::ask(&connection).await?)?;
        Ok(Self(Arc::new(Parts {
            connection,
            uploads: Uploads::new(capabilities.batch_size),
            downloads: Downloads::new(capabilities.batch_size),
            activity: Activity::new(),
            damaged: DamagedKeys::default(),
            capabilities,
        })))
    }

    /// Whether it lets this client [put](Self::put) values.
    pub fn can_store(&self) -> bool {
        self.0.capabilities.can_store
    }

    /// Whether it has workers to [execute](Self::execute) jobs.
    pub fn can_execute(&self) -> bool {
        self.0.capabilities.can_execute
    }

    /// What the calls that are under way are doing.
    pub fn traffic(&self) -> Traffic {
        self.0.connection.traffic()
    }

    /// The value under a key. `None` if there is none, or if the server has evicted its bytes.
    pub async fn get(&self, key: &str) -> Result<Option<Value>> {
        self.shown(self.get_value(key).await)
    }

    /// Keeps a value under a key, in place of any other. That mends a value that
    /// [`get`](Self::get) has found damaged.
    pub async fn put(&self, key: &str, value: impl Into<Arc<Vec<u8>>>) -> Result<()> {
        self.shown(self.put_value(key, value.into()).await)
    }

    /// Has a worker run a command. One that ends with a failure is no error.
    pub async fn execute(&self, job: Job) -> Result<Finished> {
        self.shown(self.run_job(job).await)
    }

    fn shown<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.0.connection.address.for_showing(error))
    }
}
