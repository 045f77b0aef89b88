//! The supplier that an executor speaks with.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use llvm_components_pipeline::{
    ActionCache, CacheRequest, Executor, FinishedRun, RemotePolicy, RemoteWorkers, Reuse,
};

use crate::background::{Background, on_disk};
use crate::claims::Claims;
use crate::index::Index;
use crate::key::Key;
use crate::shared::Shared;
use crate::stats::Stats;
use crate::warnings::{Topic, Warnings, locked};
use crate::{Error, Folder, Setting, Settings};

/// A local cache, a shared one, both or neither.
pub struct Cache {
    stores: Arc<Stores>,
    background: Background,
    base_folder: Option<PathBuf>,
    pure: Vec<String>,
    reuse: Reuse,
    patience: Duration,
}

/// What every task of a cache works with.
pub(crate) struct Stores {
    pub folder: Option<Folder>,
    pub shared: Option<Shared>,
    pub warnings: Arc<Warnings>,
    /// Whether a write in the folder has failed. The next ones would too.
    pub is_full: AtomicBool,
    pub claims: Claims,
    /// What has not been added to the folder's counts yet.
    pub stats: Mutex<Stats>,
    /// Whoever delivers a hit holds this for reading until that is counted.
    pub deliveries: RwLock<()>,
}

impl Cache {
    /// Checks the settings. It stores any size limit that they give, and does not speak with the
    /// server yet.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        if let Some(base) = &settings.base_folder
            && !base.is_dir()
        {
            let problem = format!(
                "{} is {}, which is no folder",
                Setting::BaseDir,
                base.display()
            );
            return Err(Error::new(problem));
        }
        let warnings = Arc::new(Warnings::default());
        let mut stores = Stores {
            folder: settings
                .folder
                .map(|folder| Folder::for_build(&folder, settings.size_limit)),
            shared: None,
            warnings: warnings.clone(),
            is_full: AtomicBool::new(false),
            claims: Claims::default(),
            stats: Mutex::default(),
            deliveries: RwLock::default(),
        };
        let mut patience = Duration::ZERO;
        if let Some(remote) = settings.remote {
            patience = match remote.sending {
                Some(RemotePolicy::Always) => remote.timeout,
                _ => remote.timeout / 2,
            };
            stores.shared = Some(Shared::new(remote, warnings)?);
        }
        Ok(Self {
            stores: Arc::new(stores),
            background: Background::default(),
            base_folder: settings.base_folder,
            pure: settings.pure,
            reuse: settings.reuse,
            patience,
        })
    }

    /// Has an executor use this cache, if it has anywhere to keep results, and its other settings.
    pub fn attach<'a>(&'a self, executor: &mut Executor<'a>) {
        executor.base_folder = self.base_folder.clone();
        executor.vouched = self.pure.clone();
        executor.reuse = self.reuse;
        if self.stores.folder.is_some() || self.stores.shared.is_some() {
            executor.action_cache = Some(self);
        }
    }
}

impl ActionCache for Cache {
    fn look_up(&self, request: CacheRequest) {
        self.background
            .start(self.stores.clone().look_up(Arc::new(request)));
    }

    fn keep(&self, run: FinishedRun) {
        let duty = self.background.duty();
        let stores = self.stores.clone();
        let claim = stores.claims.share(Key::of_command(&run.task));
        self.background.start(async move {
            stores.keep(run, claim).await;
            drop(duty);
        });
    }

    fn workers(&self) -> Option<RemoteWorkers> {
        self.stores.shared.as_ref()?.workers()
    }

    fn execute(&self, request: CacheRequest) {
        let duty = self.background.duty();
        let stores = self.stores.clone();
        self.background.start(async move {
            stores.execute(Arc::new(request)).await;
            drop(duty);
        });
    }

    fn patience(&self) -> Duration {
        self.patience
    }

    fn finish(&self, patience: Duration) -> bool {
        if let Some(shared) = &self.stores.shared {
            shared.note_end_of_build();
        }
        if !self.background.wait(patience) {
            return false;
        }
        self.stores.save_stats();
        if self
            .stores
            .folder
            .as_ref()
            .is_some_and(Folder::has_uncounted)
        {
            let duty = self.background.duty();
            let stores = self.stores.clone();
            self.background.start(on_disk(move || {
                if let Some(Err(error)) = stores.folder.as_ref().map(Folder::count) {
                    stores.stop_writing(&error);
                }
                drop(duty);
            }));
        }
        self.background.wait(patience)
    }

    fn take_warnings(&self) -> Vec<String> {
        self.stores.warnings.take()
    }
}

/// These wait for the disk, and turn what goes wrong there into a warning.
impl Stores {
    /// A cache that is read-only still gives hits, so a failure here is passed over.
    fn save_stats(&self) {
        drop(self.deliveries.write());
        let stats = std::mem::take(&mut *locked(&self.stats));
        if let Some(folder) = &self.folder
            && stats != Stats::default()
        {
            _ = folder.add_stats(stats);
        }
    }

    pub fn read_local(&self, key: Key) -> Option<Vec<u8>> {
        match self.folder.as_ref()?.get(key) {
            Ok(bytes) => bytes,
            Err(error) => {
                let warning = format!("{error}; what the cache cannot give is built here");
                self.warnings.add(Topic::Folder, warning);
                None
            }
        }
    }

    pub fn local_index(&self, command: Key) -> Index {
        let Some(bytes) = self.read_local(command) else {
            return Index::default();
        };
        Index::decode(command, &bytes).unwrap_or_else(|| {
            self.discard_damaged(command);
            Index::default()
        })
    }

    pub fn discard_damaged(&self, key: Key) {
        if let Some(folder) = &self.folder {
            let path = folder.path_of(key);
            let warning = format!("{} was damaged, so its command runs again", path.display());
            self.warnings.add(Topic::Folder, warning);
            folder.remove(key);
        }
    }

    pub fn can_write_local(&self) -> bool {
        self.folder.is_some() && !self.is_full.load(Ordering::Relaxed)
    }

    pub fn write_local(&self, key: Key, bytes: &[u8]) {
        if let Some(folder) = &self.folder
            && self.can_write_local()
            && let Err(error) = folder.put(key, bytes)
        {
            self.stop_writing(&error);
        }
    }

    fn stop_writing(&self, error: &Error) {
        self.is_full.store(true, Ordering::Relaxed);
        let warning = format!("{error}; this build adds nothing more to the cache");
        self.warnings.add(Topic::Folder, warning);
    }
}
