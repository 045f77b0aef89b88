//! The local and the remote storage together, as all tasks of a cache share them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, RwLock};

use super::local::LocalStorage;
use super::remote::RemoteStorage;
use crate::config::Settings;
use crate::error::Error;
use crate::in_flight::InFlight;
use crate::key::Key;
use crate::manifest::{Manifest, ManifestUpdate};
use crate::pack::PackedRun;
use crate::stats::Stats;
use crate::warnings::{Topic, Warnings};

#[derive(Default)]
pub(crate) struct Storage {
    pub local: Option<LocalStorage>,
    pub remote: Option<Arc<RemoteStorage>>,
    /// What names the workers' image in keys. It is empty unless they use its tools.
    pub image: String,
    pub in_flight: InFlight,
    pub warnings: Arc<Warnings>,
    /// What has not been added to the local storage's counts yet.
    pub stats: Mutex<Stats>,
    /// Whoever restores a result holds this for reading until the hit is counted.
    pub restoring: RwLock<()>,
    /// Whether a local write has failed. The next ones would too.
    is_full: AtomicBool,
}

impl Storage {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let mut storage = Self::default();
        if let Some(folder) = &settings.folder {
            let local = LocalStorage::new(folder, settings.size_limit);
            local.remember_limit();
            storage.local = Some(local);
        }
        if let Some(remote) = &settings.remote {
            storage.image = remote.image();
            let remote = RemoteStorage::new(remote.clone(), storage.warnings.clone())?;
            storage.remote = Some(Arc::new(remote));
        }
        Ok(storage)
    }
}

/// These wait for the disk, and turn what goes wrong there into a warning.
impl Storage {
    /// A cache that is read-only still gives hits, so a failure here is passed over.
    pub fn save_stats(&self) {
        drop(self.restoring.write());
        let stats = std::mem::take(&mut *self.stats.lock());
        if let Some(local) = &self.local
            && stats != Stats::default()
        {
            _ = local.add_stats(stats);
        }
    }

    pub fn read_local(&self, key: Key) -> Option<Vec<u8>> {
        match self.local.as_ref()?.get(key) {
            Ok(bytes) => bytes,
            Err(error) => {
                let warning = format!("{error}; what the cache cannot give is built here");
                self.warnings.add(Topic::Local, warning);
                None
            }
        }
    }

    pub fn local_manifest(&self, command: Key) -> Manifest {
        let Some(bytes) = self.read_local(command) else {
            return Manifest::default();
        };
        Manifest::decode(command, &bytes).unwrap_or_else(|| {
            self.discard_damaged(command);
            Manifest::default()
        })
    }

    pub fn discard_damaged(&self, key: Key) {
        if let Some(local) = &self.local {
            let path = local.path_of(key);
            let warning = format!("{} was damaged, so its command runs again", path.display());
            self.warnings.add(Topic::Local, warning);
            self.remove_local(key);
        }
    }

    pub fn remove_local(&self, key: Key) {
        if let Some(local) = &self.local {
            _ = std::fs::remove_file(local.path_of(key));
        }
    }

    pub fn can_write_local(&self) -> bool {
        self.local.is_some() && !self.is_full.load(Ordering::Relaxed)
    }

    pub fn write_local(&self, key: Key, bytes: &[u8]) {
        if let Some(local) = &self.local
            && self.can_write_local()
            && let Err(error) = local.put(key, bytes).and_then(|()| local.count_if_due())
        {
            self.stop_writing(&error);
        }
    }

    /// The entry comes before the manifest that leads to it.
    pub fn save_local(&self, packed: &PackedRun) {
        if let Some(entry) = &packed.entry {
            self.write_local(entry.key, &entry.bytes);
        }
        self.update_local_manifest(&packed.update);
    }

    /// Of two builds that do this at once, one loses its update. That costs a run at most.
    pub fn update_local_manifest(&self, update: &ManifestUpdate) {
        if self.can_write_local()
            && let Some(bytes) = self.local_manifest(update.command).encode_with(update)
        {
            self.write_local(update.command, &bytes);
        }
    }

    pub fn count_local_size(&self) {
        if let Some(Err(error)) = self.local.as_ref().map(LocalStorage::count) {
            self.stop_writing(&error);
        }
    }

    fn stop_writing(&self, error: &Error) {
        self.is_full.store(true, Ordering::Relaxed);
        let warning = format!("{error}; this build adds nothing more to the cache");
        self.warnings.add(Topic::Local, warning);
    }
}
