//! Sends results to the server, across outages, and ends the wait for them when a build is over.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::Shared;
use super::backlog::Place;
use super::link::Failure;
use crate::Setting;
use crate::background::unless;
use crate::index::Note;
use crate::keeping::Packed;
use crate::key::Key;
use crate::warnings::Topic;

/// A result that meets this many outages may be their cause.
const MAX_TRIES: usize = 4;

/// A result's key and bytes, which each try shares.
type Entry = (Key, Arc<Vec<u8>>);

impl Shared {
    fn takes_results(&self) -> bool {
        self.stores.load(Ordering::Relaxed) && !self.cache.is_abandoned()
    }

    /// Waits until a result of that size may be held for sending. `None` if none is sent.
    pub async fn room_to_store(&self, size: u64) -> Option<Place<'_>> {
        if !self.takes_results() {
            return None;
        }
        let place = self.backlog.enter(size).await?;
        if !self.takes_results() {
            return None;
        }
        Some(place)
    }

    /// Results from workers must not pile up behind a server that takes them slowly.
    pub(super) async fn wait_for_backlog(&self) {
        unless(self.cache.when_away(), self.backlog.when_not_full()).await;
    }

    /// Stores a result that is in memory already, so that only so many can wait out an outage.
    pub(super) async fn store_from_worker(&self, packed: Packed) {
        let size = packed.entry.as_ref().map_or(0, |(_, bytes)| bytes.len()) as u64;
        if self.takes_results() && self.cache.is_away() && !self.backlog.has_room_for(size) {
            self.backlog.note_dropped();
        } else if let Some(_room) = self.room_to_store(size).await {
            self.store(packed).await;
        }
    }

    pub async fn store(&self, packed: Packed) {
        self.backlog.unless_given_up(self.keep_trying(packed)).await;
    }

    async fn keep_trying(&self, packed: Packed) {
        let mut entry = packed.entry.map(|(key, bytes)| (key, Arc::new(bytes)));
        for _ in 0..MAX_TRIES {
            let Some(server) = self.cache.when_up().await else {
                return;
            };
            if !server.can_store() {
                self.stop_storing("it does not allow that");
            }
            if !self.takes_results() {
                return;
            }
            match self.send(&mut entry, packed.command, &packed.note).await {
                Ok(()) => return,
                Err(Failure::Away) => {}
                Err(Failure::Answered(error)) if error.is_isolated() => {
                    let warning = format!("a result was not stored on {}: {error}", self.cache.url);
                    return self.warnings.add(Topic::Blob, warning);
                }
                Err(Failure::Answered(error)) => return self.stop_storing(&error.to_string()),
            }
        }
        self.backlog.note_dropped();
    }

    /// The entry comes before the index that leads to it. It is taken once the server has it.
    async fn send(
        &self,
        entry: &mut Option<Entry>,
        command: Key,
        note: &Note,
    ) -> Result<(), Failure> {
        if let Some((key, bytes)) = entry {
            self.put(*key, bytes).await?;
            *entry = None;
        }
        // An index that could not be fetched must not be replaced by one that has only this note.
        let index = self.fetch_index(command).await?;
        if let Some(bytes) = index.encode_with(command, note) {
            self.put(command, &Arc::new(bytes)).await?;
        }
        Ok(())
    }

    async fn put(&self, key: Key, bytes: &Arc<Vec<u8>>) -> Result<(), Failure> {
        let key = &key.to_string();
        let started = Instant::now();
        self.cache
            .call(|server| async move { server.put(key, bytes.clone()).await })
            .await?;
        // Many small results to a prompt server are progress too, though their bytes are few.
        if started.elapsed() < self.settings.timeout / 4 {
            self.backlog.note_progress();
        }
        Ok(())
    }

    fn stop_storing(&self, why: &str) {
        self.stores.store(false, Ordering::Relaxed);
        let url = &self.cache.url;
        let advice = format!("if that is as it should be, set {}", Setting::ReadOnly);
        let warning = format!("no more results go to {url}: {why}; {advice}");
        self.warnings.add(Topic::Uncacheable(url.clone()), warning);
    }

    /// The build has nothing left to do but to wait for uploads. This is called again and again.
    pub fn note_end_of_build(&self) {
        self.cache.hurry();
        // A machine that is offline should not pay for that in every build, so it gets one last try.
        let is_unreachable = self.cache.is_unreachable();
        let mut patience = self.settings.timeout / 2;
        if is_unreachable {
            patience = self.settings.timeout / 8;
        }
        let traffic = self.cache.traffic();
        let lost = match self.backlog.check(Instant::now(), traffic, patience) {
            0 => return,
            // The warning that the build goes on without the server has said it all.
            _ if is_unreachable => return,
            1 => "1 result was".to_owned(),
            count => format!("{count} results were"),
        };
        self.warnings.add_again(format!(
            "{lost} not stored on {}, which was away or too slow; to wait longer, raise {}",
            self.cache.url,
            Setting::Timeout
        ));
    }
}
