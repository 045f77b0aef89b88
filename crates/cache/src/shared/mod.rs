//! The server as a cache, and what becomes of each way in which it can fail.

mod backlog;
mod checking;
mod credentials;
mod executing;
mod input_root;
mod job;
mod link;
mod storing;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use llvm_components_compiler::{Probes, Scanner};
use llvm_components_pipeline::{RemoteWorkers, Task};
use llvm_components_remote::{self as remote, Address, ErrorKind, Options, Value};

use crate::index::Index;
use crate::key::Key;
use crate::warnings::{Topic, Warnings, locked};
use crate::{Error, Remote, Setting, Tools};
use backlog::Backlog;
use credentials::Credentials;
use input_root::Digests;
use link::{Failure, Link, Role};

/// No more commands are sent once this many have failed only on workers, and most have.
const MAX_FAILURES: usize = 8;

pub(crate) struct Shared {
    settings: Remote,
    cache: Arc<Link>,
    /// It is apart from the cache's even on one server, whose scheduler may be down alone.
    executor: Arc<Link>,
    warnings: Arc<Warnings>,
    stores: AtomicBool,
    executes: AtomicBool,
    backlog: Backlog,
    image: String,
    digests: Digests,
    probes: Probes,
    scanner: Scanner,
    /// What went wrong with each command that failed on a worker, and has not yet run here.
    suspects: Mutex<HashMap<Key, String>>,
    failures: AtomicUsize,
    successes: AtomicUsize,
}

impl Shared {
    pub fn new(settings: Remote, warnings: Arc<Warnings>) -> Result<Self, Error> {
        let executor_url = settings.executor_url.as_ref().unwrap_or(&settings.url);
        let cache_credentials = Credentials::new(&settings.url, &settings);
        let mut executor_credentials = cache_credentials.clone();
        if *executor_url != settings.url {
            executor_credentials = Credentials::new(executor_url, &settings);
        }
        let link_to = |url: &String, role, credentials| {
            let address = address_of(url, &settings)?;
            let warnings = warnings.clone();
            Ok(Link::new(url.clone(), role, address, credentials, warnings))
        };
        let cache = link_to(&settings.url, Role::Cache, cache_credentials);
        let cache = cache.map_err(|error| invalid(Setting::Remote, error))?;
        let executor = link_to(executor_url, Role::RemoteWorkers, executor_credentials);
        let executor = executor.map_err(|error| invalid(Setting::Executor, error))?;
        let mut image = String::new();
        if settings.tools == Tools::Image {
            image = format!(
                "{:?}",
                (executor_url, &settings.instance, &settings.platform)
            );
        }
        Ok(Self {
            cache,
            executor,
            warnings,
            stores: AtomicBool::new(!settings.is_read_only),
            executes: AtomicBool::new(settings.sending.is_some()),
            backlog: Backlog::new(),
            image,
            digests: Digests::default(),
            probes: Probes::default(),
            scanner: Scanner::default(),
            suspects: Mutex::default(),
            failures: AtomicUsize::new(0),
            successes: AtomicUsize::new(0),
            settings,
        })
    }

    fn stop_executing(&self, why: &str) {
        self.executes.store(false, Ordering::Relaxed);
        let warning = format!(
            "no more commands go to the workers of {}: {why}",
            self.executor.url
        );
        self.warnings.add(Topic::RemoteWorkers, warning);
    }

    pub fn report_damage(&self) {
        let url = &self.cache.url;
        let warning = format!("a result on {url} was damaged, so its command runs again");
        self.warnings.add(Topic::Blob, warning);
    }

    /// What names the workers' image. It is empty unless they use its tools.
    pub fn image(&self) -> &str {
        &self.image
    }

    pub async fn get(&self, key: Key) -> Option<Value> {
        self.fetch(key).await.unwrap_or_default()
    }

    pub async fn index(&self, command: Key) -> Index {
        self.fetch_index(command).await.unwrap_or_default()
    }

    /// A value that is damaged counts as absent. `Err` if the server is away.
    async fn fetch(&self, key: Key) -> Result<Option<Value>, Failure> {
        let key = &key.to_string();
        let get = self
            .cache
            .call(|server| async move { server.get(key).await });
        let error = match get.await {
            Err(Failure::Answered(error)) => error,
            result => return result,
        };
        if !error.is_isolated() {
            self.cache.abandon(&error.to_string());
            return Err(Failure::Away);
        }
        let url = &self.cache.url;
        let warning =
            format!("a result on {url} is unreadable, so its command runs again: {error}");
        self.warnings.add(Topic::Blob, warning);
        Ok(None)
    }

    async fn fetch_index(&self, command: Key) -> Result<Index, Failure> {
        let Some(bytes) = self.fetch(command).await? else {
            return Ok(Index::default());
        };
        let index = Index::decode(command, &bytes);
        if index.is_none() {
            self.report_damage();
        }
        Ok(index.unwrap_or_default())
    }

    pub fn workers(&self) -> Option<RemoteWorkers> {
        if !self.executes.load(Ordering::Relaxed) || self.executor.is_away() {
            return None;
        }
        Some(RemoteWorkers::new(
            self.settings.jobs,
            self.settings.sending?,
        ))
    }

    pub fn could_run(&self, task: &Task) -> bool {
        self.workers().is_some() && job::Shape::of(task).is_some()
    }

    fn note_error_of_job(&self, task: &Task, error: &remote::Error) {
        match error.kind() {
            _ if error.is_isolated() => self.suspect(task, error.to_string()),
            ErrorKind::NoWorker => self.stop_executing(&self.no_worker_fits(error)),
            ErrorKind::Unauthenticated => self.executor.abandon(&error.to_string()),
            _ => self.stop_executing(&error.to_string()),
        }
    }

    fn no_worker_fits(&self, error: &remote::Error) -> String {
        let mut properties = Vec::new();
        for (name, value) in &self.settings.platform {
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
    fn suspect(&self, task: &Task, problem: String) {
        locked(&self.suspects).insert(Key::of_command(task), problem);
    }

    pub fn note_success_here(&self, task: &Task) {
        let mut suspects = locked(&self.suspects);
        if suspects.is_empty() {
            return;
        }
        let Some(problem) = suspects.remove(&Key::of_command(task)) else {
            return;
        };
        let output = task.action.outputs.first().map_or("", |path| path);
        let warning = format!("{output} was built here, after a worker could not: {problem}");
        self.warnings.add(Topic::RemoteWorkers, warning);
        let failures = self.failures.fetch_add(1, Ordering::Relaxed) + 1;
        if failures >= MAX_FAILURES && failures > self.successes.load(Ordering::Relaxed) {
            self.executes.store(false, Ordering::Relaxed);
        }
    }
}

fn address_of(url: &str, settings: &Remote) -> Result<Address, remote::Error> {
    let mut options = Options::new(url);
    options.instance = settings.instance.clone();
    options.headers = settings.headers.clone();
    options.timeout = settings.timeout;
    // Of two servers only one may have TLS, and the certificates are then meant for that one.
    let has_tls = |url: &str| url.trim().to_ascii_lowercase().starts_with("grpcs:");
    let any_has_tls =
        has_tls(&settings.url) || settings.executor_url.as_deref().is_some_and(has_tls);
    if has_tls(url) || !any_has_tls {
        options.authorities = settings.authorities.clone();
        options.identity = settings.identity.clone();
    }
    Address::new(options)
}

fn invalid(setting: Setting, error: remote::Error) -> Error {
    Error::new(format!("{setting}: {error}"))
}
