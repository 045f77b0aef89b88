//! The server as a storage, and how manifests and entries are got from it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use llvm_components_remote::Value;

use super::connection::{CallError, Connection};
use super::credentials::Credentials;
use super::upload_queue::UploadQueue;
use crate::config::{Remote, Setting};
use crate::error::Error;
use crate::key::Key;
use crate::manifest::Manifest;
use crate::warnings::{Topic, Warnings};

pub(crate) struct RemoteStorage {
    pub settings: Remote,
    pub connection: Arc<Connection>,
    pub(super) warnings: Arc<Warnings>,
    pub(super) may_upload: AtomicBool,
    pub(super) queue: UploadQueue,
}

impl RemoteStorage {
    pub fn new(settings: Remote, warnings: Arc<Warnings>) -> Result<Self, Error> {
        let credentials = Credentials::new(&settings.url, &settings);
        Ok(Self {
            connection: Connection::new(Setting::Remote, credentials, &settings, warnings.clone())?,
            may_upload: AtomicBool::new(!settings.is_read_only),
            queue: UploadQueue::new(),
            settings,
            warnings,
        })
    }

    pub fn report_damage(&self) {
        let url = &self.settings.url;
        let warning = format!("a result on {url} was damaged, so its command runs again");
        self.warnings.add(Topic::Blob, warning);
    }

    /// A value that is damaged counts as absent. `Err` if the server is away.
    pub async fn get(&self, key: Key) -> Result<Option<Value>, CallError> {
        let key = &key.to_string();
        let get = self
            .connection
            .call(|server| async move { server.get(key).await });
        let error = match get.await {
            Err(CallError::Answered(error)) => error,
            result => return result,
        };
        if !error.is_isolated() {
            self.connection.abandon(&error.to_string());
            return Err(CallError::Away);
        }
        let url = &self.settings.url;
        let warning =
            format!("a result on {url} is unreadable, so its command runs again: {error}");
        self.warnings.add(Topic::Blob, warning);
        Ok(None)
    }

    pub async fn manifest(&self, command: Key) -> Result<Manifest, CallError> {
        let Some(bytes) = self.get(command).await? else {
            return Ok(Manifest::default());
        };
        let manifest = Manifest::decode(command, &bytes);
        if manifest.is_none() {
            self.report_damage();
        }
        Ok(manifest.unwrap_or_default())
    }
}
