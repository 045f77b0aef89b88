//! Stands in for the workers without the `remote` feature. No value of it can exist.

use std::sync::Arc;

use llvm_components_pipeline::{CacheRequest, RemoteWorkers, Task};

use crate::error::Error;
use crate::storage::Storage;

pub(crate) enum Workers {}

impl Workers {
    pub fn new(_: &Arc<Storage>) -> Result<Option<Arc<Self>>, Error> {
        Ok(None)
    }

    pub fn available(&self) -> Option<RemoteWorkers> {
        match *self {}
    }

    pub fn can_run(&self, _: &Task) -> bool {
        match *self {}
    }

    pub fn note_success_here(&self, _: &Task) {
        match *self {}
    }

    pub async fn execute(self: Arc<Self>, _: CacheRequest) {
        match *self {}
    }
}
