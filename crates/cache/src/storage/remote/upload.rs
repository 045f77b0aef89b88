//! Sends results to the server, across outages, and ends the wait for them when a build is over.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use llvm_components_pipeline::FinishedRun;

use super::client::RemoteStorage;
use super::connection::CallError;
use super::upload_queue::UploadSlot;
use crate::background::{blocking, unless};
use crate::config::Setting;
use crate::key::Key;
use crate::pack::PackedRun;
use crate::warnings::Topic;

/// A result that meets this many outages may be their cause.
const MAX_TRIES: usize = 4;

impl RemoteStorage {
    fn takes_results(&self) -> bool {
        self.may_upload.load(Ordering::Relaxed) && !self.connection.is_abandoned()
    }

    /// Waits until a result of that size may be held for sending. `None` if none is sent.
    async fn reserve(&self, size: u64) -> Option<UploadSlot<'_>> {
        if !self.takes_results() {
            return None;
        }
        let slot = self.queue.enter(size).await?;
        // The server may have been given up during the wait.
        if !self.takes_results() {
            return None;
        }
        Some(slot)
    }

    /// Uploads a run on this machine, which may be `packed` already.
    pub async fn upload_run(&self, run: Arc<FinishedRun>, mut packed: Option<PackedRun>) {
        // A slow server must not fill the memory, so a result that has to wait is packed again later.
        if !self.queue.has_room_for(run.size) {
            packed = None;
        }
        let Some(_slot) = self.reserve(run.size).await else {
            return;
        };
        if packed.is_none() {
            packed = blocking(move || PackedRun::of_run(&run)).await;
        }
        if let Some(packed) = packed {
            self.queue.unless_given_up(self.upload(packed)).await;
        }
    }

    /// Results from workers must not pile up behind a server that takes them slowly.
    pub async fn wait_for_queue(&self) {
        unless(self.connection.when_away(), self.queue.when_not_full()).await;
    }

    /// Uploads a result that is in memory already, so that only so many can wait out an outage.
    pub async fn upload_from_worker(&self, packed: PackedRun) {
        let size = packed.size();
        if self.takes_results() && self.connection.is_away() && !self.queue.has_room_for(size) {
            self.queue.note_dropped();
        } else if let Some(_slot) = self.reserve(size).await {
            self.queue.unless_given_up(self.upload(packed)).await;
        }
    }

    async fn upload(&self, mut packed: PackedRun) {
        for _ in 0..MAX_TRIES {
            let Some(server) = self.connection.when_up().await else {
                return;
            };
            if !server.can_store() {
                self.stop_uploading("it does not allow that");
            }
            if !self.takes_results() {
                return;
            }
            match self.send(&mut packed).await {
                Ok(()) => return,
                Err(CallError::Away) => {}
                Err(CallError::Answered(error)) if error.is_isolated() => {
                    let warning =
                        format!("a result was not stored on {}: {error}", self.settings.url);
                    return self.warnings.add(Topic::Blob, warning);
                }
                Err(CallError::Answered(error)) => return self.stop_uploading(&error.to_string()),
            }
        }
        self.queue.note_dropped();
    }

    /// The entry comes before the manifest that leads to it. It is taken once the server has it.
    async fn send(&self, packed: &mut PackedRun) -> Result<(), CallError> {
        if let Some(entry) = &packed.entry {
            self.put(entry.key, &entry.bytes).await?;
            packed.entry = None;
        }
        let command = packed.update.command;
        // A manifest that could not be fetched must not be replaced by one that has only this run.
        let manifest = self.manifest(command).await?;
        if let Some(bytes) = manifest.encode_with(&packed.update) {
            self.put(command, &Arc::new(bytes)).await?;
        }
        Ok(())
    }

    async fn put(&self, key: Key, bytes: &Arc<Vec<u8>>) -> Result<(), CallError> {
        let key = &key.to_string();
        let started = Instant::now();
        self.connection
            .call(|server| async move { server.put(key, bytes.clone()).await })
            .await?;
        // Many small results to a prompt server are progress too, though their bytes are few.
        if started.elapsed() < self.settings.timeout / 4 {
            self.queue.note_progress();
        }
        Ok(())
    }

    fn stop_uploading(&self, why: &str) {
        self.may_upload.store(false, Ordering::Relaxed);
        let url = &self.settings.url;
        let advice = format!("if that is as it should be, set {}", Setting::ReadOnly);
        let warning = format!("no more results go to {url}: {why}; {advice}");
        self.warnings.add(Topic::Denied(url.clone()), warning);
    }

    /// The build has nothing left to do but to wait for uploads. This is called again and again.
    pub fn note_end_of_build(&self) {
        self.connection.hurry();
        // A machine that is offline should not pay for that in every build, so it gets one last try.
        let is_unreachable = self.connection.is_unreachable();
        let mut patience = self.settings.timeout / 2;
        if is_unreachable {
            patience = self.settings.timeout / 8;
        }
        let traffic = self.connection.traffic();
        let lost = match self.queue.check(Instant::now(), traffic, patience) {
            0 => return,
            // The warning that the build goes on without the server has said it all.
            _ if is_unreachable => return,
            1 => "1 result was".to_owned(),
            count => format!("{count} results were"),
        };
        self.warnings.add_again(format!(
            "{lost} not stored on {}, which was unreachable or too slow; to wait longer, raise {}",
            self.settings.url,
            Setting::Timeout
        ));
    }
}
