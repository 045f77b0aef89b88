//! The workers of a server, and when they have failed too often to be given more.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use llvm_components_compiler::{DefaultsCache, IncludeScanner};
use llvm_components_pipeline::{RemoteWorkers, Task};
use llvm_components_remote::{self as remote, ErrorKind};
use parking_lot::Mutex;

use super::input_root::DigestCache;
use super::job::RemoteAction;
use crate::config::Setting;
use crate::error::Error;
use crate::key::{Key, command_key};
use crate::storage::Storage;
use crate::storage::remote::{Connection, Credentials, RemoteStorage};
use crate::warnings::Topic;

/// No more commands are sent once this many have failed only on workers, and most have.
const MAX_FAILURES: usize = 8;

pub(crate) struct Workers {
    pub(super) storage: Arc<Storage>,
    pub(super) remote: Arc<RemoteStorage>,
    /// It is apart from the storage's even on one server, whose scheduler may be down alone.
    pub(super) connection: Arc<Connection>,
    pub(super) digests: DigestCache,
    pub(super) defaults: DefaultsCache,
    pub(super) scanner: IncludeScanner,
    pub(super) successes: AtomicUsize,
    failures: AtomicUsize,
    /// What went wrong with each command that failed on a worker, and has not yet run here.
    suspects: Mutex<HashMap<Key, String>>,
    is_stopped: AtomicBool,
}

impl Workers {
    /// `None` if there is no server.
    pub fn new(storage: &Arc<Storage>) -> Result<Option<Arc<Self>>, Error> {
        let Some(remote) = &storage.remote else {
            return Ok(None);
        };
        let settings = &remote.settings;
        let mut credentials = remote.connection.credentials.clone();
        if settings.workers_url() != settings.url {
            credentials = Credentials::new(settings.workers_url(), settings);
        }
        let warnings = storage.warnings.clone();
        Ok(Some(Arc::new(Self {
            storage: storage.clone(),
            remote: remote.clone(),
            connection: Connection::new(Setting::Executor, credentials, settings, warnings)?,
            digests: DigestCache::default(),
            defaults: DefaultsCache::default(),
            scanner: IncludeScanner::default(),
            successes: AtomicUsize::new(0),
            failures: AtomicUsize::new(0),
            suspects: Mutex::default(),
            is_stopped: AtomicBool::new(false),
        })))
    }

    pub fn available(&self) -> Option<RemoteWorkers> {
        if self.is_stopped.load(Ordering::Relaxed) || self.connection.is_away() {
            return None;
        }
        let settings = &self.remote.settings;
        Some(RemoteWorkers::new(settings.jobs, settings.policy?))
    }

    pub fn can_run(&self, task: &Task) -> bool {
        self.available().is_some() && RemoteAction::of(task).is_some()
    }

    fn stop(&self, why: &str) {
        self.is_stopped.store(true, Ordering::Relaxed);
        let url = self.remote.settings.workers_url();
        let warning = format!("no more commands go to the workers of {url}: {why}");
        self.storage.warnings.add(Topic::Workers, warning);
    }

    pub(super) fn note_error_of_job(&self, task: &Task, error: &remote::Error) {
        match error.kind() {
            _ if error.is_isolated() => self.suspect(task, error.to_string()),
            ErrorKind::NoWorker => self.stop(&self.no_worker_fits(error)),
            ErrorKind::Unauthenticated => self.connection.abandon(&error.to_string()),
            _ => self.stop(&error.to_string()),
        }
    }

    fn no_worker_fits(&self, error: &remote::Error) -> String {
        let mut properties = Vec::new();
        for (name, value) in &self.remote.settings.platform {
            properties.push(format!("{name}={value}"));
        }
        let mut platform = format!("the platform {}", properties.join(","));
        if properties.is_empty() {
            platform = "a platform without properties".into();
        }
        let advice = format!("set {} to what its workers have", Setting::Platform);
        format!("no worker fits {platform} (it says: {error}); {advice}")
    }

    /// Whether the worker or the command is at fault shows once the command has run here.
    pub(super) fn suspect(&self, task: &Task, problem: String) {
        self.suspects.lock().insert(command_key(task), problem);
    }

    pub fn note_success_here(&self, task: &Task) {
        let mut suspects = self.suspects.lock();
        if suspects.is_empty() {
            return;
        }
        let Some(problem) = suspects.remove(&command_key(task)) else {
            return;
        };
        let output = task.action.outputs.first().map_or("", |path| path);
        let warning = format!("{output} was built here, after a worker could not: {problem}");
        self.storage.warnings.add(Topic::Workers, warning);
        let failures = self.failures.fetch_add(1, Ordering::Relaxed) + 1;
        if failures >= MAX_FAILURES && failures > self.successes.load(Ordering::Relaxed) {
            self.is_stopped.store(true, Ordering::Relaxed);
        }
    }
}
