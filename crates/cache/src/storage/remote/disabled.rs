//! Stands in for the remote storage without the `remote` feature. No value of it can exist.

use std::sync::Arc;

use llvm_components_pipeline::FinishedRun;

use crate::config::{Remote, Setting};
use crate::error::Error;
use crate::key::Key;
use crate::manifest::Manifest;
use crate::pack::PackedRun;
use crate::warnings::Warnings;

pub(crate) enum RemoteStorage {}

impl RemoteStorage {
    pub fn new(_: Remote, _: Arc<Warnings>) -> Result<Self, Error> {
        let problem = format!(
            "{} needs the Cargo feature `remote`; enable it",
            Setting::Remote
        );
        Err(Error::setting(problem))
    }

    pub fn note_end_of_build(&self) {
        match *self {}
    }

    pub fn report_damage(&self) {
        match *self {}
    }

    pub async fn manifest(&self, _: Key) -> Result<Manifest, ()> {
        match *self {}
    }

    pub async fn get(&self, _: Key) -> Result<Option<Vec<u8>>, ()> {
        match *self {}
    }

    pub async fn upload_run(&self, _: Arc<FinishedRun>, _: Option<PackedRun>) {
        match *self {}
    }
}
