//! Stands in for the server in a build without the `remote` feature. No value of it can exist.

use std::sync::Arc;

use llvm_components_pipeline::{CacheRequest, RemoteWorkers, Task};

use crate::cache::Stores;
use crate::index::Index;
use crate::keeping::Packed;
use crate::key::Key;
use crate::warnings::Warnings;
use crate::{Error, Remote, Setting};

pub(crate) enum Shared {}

impl Shared {
    pub fn new(_: Remote, _: Arc<Warnings>) -> Result<Self, Error> {
        let setting = Setting::Remote;
        Err(Error::new(format!(
            "{setting} needs the Cargo feature `remote`; enable it"
        )))
    }

    pub fn workers(&self) -> Option<RemoteWorkers> {
        match *self {}
    }

    pub fn could_run(&self, _: &Task) -> bool {
        match *self {}
    }

    pub fn image(&self) -> &str {
        match *self {}
    }

    pub fn note_end_of_build(&self) {
        match *self {}
    }

    pub fn report_damage(&self) {
        match *self {}
    }

    pub fn note_success_here(&self, _: &Task) {
        match *self {}
    }

    pub async fn index(&self, _: Key) -> Index {
        match *self {}
    }

    pub async fn get(&self, _: Key) -> Option<Vec<u8>> {
        match *self {}
    }

    pub async fn room_to_store(&self, _: u64) -> Option<()> {
        match *self {}
    }

    pub async fn store(&self, _: Packed) {
        match *self {}
    }
}

impl Stores {
    pub async fn execute(self: Arc<Self>, request: Arc<CacheRequest>) {
        request.decline("there is no other machine");
    }
}
