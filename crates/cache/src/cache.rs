//! The action cache that an executor speaks with. It hands each call to a background task.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use llvm_components_pipeline::{
    ActionCache, CacheRequest, Executor, FinishedRun, RemotePolicy, RemoteWorkers, Reuse,
};

use crate::background::{Background, blocking};
use crate::config::{Setting, Settings};
use crate::error::Error;
use crate::lookup::look_up;
use crate::remote_execution::Workers;
use crate::save::save;
use crate::storage::{LocalStorage, Storage};

/// A local cache, a remote one, both or neither.
pub struct Cache {
    settings: Settings,
    storage: Arc<Storage>,
    workers: Option<Arc<Workers>>,
    background: Background,
}

impl Cache {
    /// Checks the settings. It stores any size limit that they give, and does not speak with the
    /// server yet.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        if let Some(base) = &settings.base_folder
            && !base.is_dir()
        {
            let base = base.display();
            let problem = format!("{} is {base}, which is no folder", Setting::BaseDir);
            return Err(Error::setting(problem));
        }
        let storage = Arc::new(Storage::new(&settings)?);
        Ok(Self {
            workers: Workers::new(&storage)?,
            background: Background::default(),
            settings,
            storage,
        })
    }

    /// Has an executor use this cache, if it has any storage, and its other settings.
    pub fn attach<'a>(&'a self, executor: &mut Executor<'a>) {
        executor.base_folder = self.settings.base_folder.clone();
        executor.vouched = self.settings.vouched.clone();
        executor.reuse = self.settings.reuse;
        if self.storage.local.is_some() || self.storage.remote.is_some() {
            executor.action_cache = Some(self);
        }
    }
}

impl ActionCache for Cache {
    fn look_up(&self, request: CacheRequest) {
        if request.task().reuse == Reuse::Rebuild {
            return request.decline("the build replaces what is cached");
        }
        let request = Arc::new(request);
        let lookup = look_up(self.storage.clone(), request.clone());
        let workers = self.workers.clone();
        self.background.start(async move {
            let ControlFlow::Continue(miss) = lookup.await else {
                return;
            };
            let why = miss
                .why
                .unwrap_or("the cache has not seen this command".into());
            if miss.may_be_sent && workers.is_some_and(|workers| workers.can_run(request.task())) {
                request.decline_for_now(why);
            } else {
                request.decline(why);
            }
        });
    }

    fn store(&self, run: FinishedRun) {
        // A reason that does not follow from the trace says nothing of the command's next run.
        // A rebuild must still replace the manifest.
        if let Some(why) = &run.uncacheable
            && !why.is_by_trace
            && run.task.reuse != Reuse::Rebuild
        {
            return self.storage.stats.lock().count_uncacheable(&run, why);
        }
        let lease = self.storage.in_flight.lease_of(&run.task);
        let storage = self.storage.clone();
        let workers = self.workers.clone();
        self.background.start_awaited(async move {
            if let Some(workers) = workers {
                workers.note_success_here(&run.task);
            }
            save(storage, run, lease).await;
        });
    }

    fn workers(&self) -> Option<RemoteWorkers> {
        self.workers.as_ref()?.available()
    }

    fn execute(&self, request: CacheRequest) {
        match self.workers.clone() {
            Some(workers) => self.background.start_awaited(workers.execute(request)),
            None => request.decline("there is no other machine"),
        }
    }

    fn patience(&self) -> Duration {
        match &self.settings.remote {
            Some(remote) if remote.policy == Some(RemotePolicy::Always) => remote.timeout,
            Some(remote) => remote.timeout / 2,
            None => Duration::ZERO,
        }
    }

    fn finish(&self, patience: Duration) -> bool {
        if let Some(remote) = &self.storage.remote {
            remote.note_end_of_build();
        }
        if !self.background.wait(patience) {
            return false;
        }
        self.storage.save_stats();
        let local = self.storage.local.as_ref();
        if local.is_some_and(LocalStorage::has_uncounted) {
            let storage = self.storage.clone();
            self.background
                .start_awaited(blocking(move || storage.count_local_size()));
        }
        self.background.wait(patience)
    }

    fn take_warnings(&self) -> Vec<String> {
        self.storage.warnings.take()
    }
}
