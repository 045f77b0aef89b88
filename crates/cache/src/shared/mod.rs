//! The server as a cache, and what becomes of each way in which it can fail.

mod checking;
mod executing;
mod input_root;
mod job;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use llvm_components_compiler::{Probes, Scanner};
use llvm_components_pipeline::{Task, Workers};
use llvm_components_remote::{self as remote, Address, ErrorKind, Options, Server, Value};
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use crate::index::Index;
use crate::keeping::Packed;
use crate::key::Key;
use crate::warnings::{Topic, Warnings, locked};
use crate::{Error, Remote, Setting, Tools};
use input_root::Digests;

/// How many KiB of results may be on their way to the server, and the least that one counts for.
const ROOM: u32 = 32 << 10;
const LEAST_ROOM: u32 = 128;

/// No more commands are sent once this many have failed only on workers, and most have.
const MAX_FAILURES: usize = 8;

pub(crate) struct Shared {
    settings: Remote,
    address: Address,
    /// `None` if it did not answer.
    server: OnceCell<Option<Server>>,
    warnings: Arc<Warnings>,
    is_abandoned: AtomicBool,
    stores: AtomicBool,
    executes: AtomicBool,
    room: Semaphore,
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
        let mut options = Options::new(&settings.url);
        options.instance = settings.instance.clone();
        options.headers = settings.headers.clone();
        options.authorities = settings.authorities.clone();
        options.identity = settings.identity.clone();
        options.timeout = settings.timeout;
        let address = Address::new(options);
        let address =
            address.map_err(|error| Error::new(format!("{}: {error}", Setting::Remote)))?;
        let mut image = String::new();
        if settings.tools == Tools::Image {
            image = format!(
                "{:?}",
                (&settings.url, &settings.instance, &settings.platform)
            );
        }
        Ok(Self {
            address,
            server: OnceCell::new(),
            warnings,
            is_abandoned: AtomicBool::new(false),
            stores: AtomicBool::new(!settings.is_read_only),
            executes: AtomicBool::new(settings.sending.is_some()),
            room: Semaphore::new(ROOM as usize),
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

    async fn server(&self) -> Option<&Server> {
        if self.is_abandoned.load(Ordering::Relaxed) {
            return None;
        }
        self.server.get_or_init(|| self.connect()).await.as_ref()
    }

    async fn connect(&self) -> Option<Server> {
        let server = match Server::connect(self.address.clone()).await {
            Ok(server) => server,
            Err(error) => {
                self.abandon(&error.to_string());
                return None;
            }
        };
        if self.stores.load(Ordering::Relaxed) && !server.can_store() {
            self.stop_storing("it does not allow that");
        }
        if self.executes.load(Ordering::Relaxed) && !server.can_execute() {
            self.stop_executing("it has none");
        }
        Some(server)
    }

    fn abandon(&self, why: &str) {
        self.is_abandoned.store(true, Ordering::Relaxed);
        self.executes.store(false, Ordering::Relaxed);
        let warning = format!("the build goes on without {}: {why}", self.settings.url);
        self.warnings.add(Topic::Server, warning);
    }

    fn stop_storing(&self, why: &str) {
        self.stores.store(false, Ordering::Relaxed);
        let url = &self.settings.url;
        let advice = format!("if that is as it should be, set {}", Setting::ReadOnly);
        let warning = format!("no more results go to {url}: {why}; {advice}");
        self.warnings.add(Topic::Server, warning);
    }

    fn stop_executing(&self, why: &str) {
        self.executes.store(false, Ordering::Relaxed);
        let warning = format!(
            "no more commands go to the workers of {}: {why}",
            self.settings.url
        );
        self.warnings.add(Topic::Workers, warning);
    }

    /// The build has nothing left to do but to wait for uploads. This is called again and again.
    pub fn note_end_of_build(&self) {}

    pub fn report_damage(&self) {
        let url = &self.settings.url;
        let warning = format!("a result on {url} was damaged, so its command runs again");
        self.warnings.add(Topic::Server, warning);
    }

    /// What names the workers' image. It is empty unless they use its tools.
    pub fn image(&self) -> &str {
        &self.image
    }

    pub async fn get(&self, key: Key) -> Option<Value> {
        match self.server().await?.get(&key.to_string()).await {
            Ok(value) => value,
            Err(error) if error.kind() == ErrorKind::Isolated => None,
            Err(error) => {
                self.abandon(&error.to_string());
                None
            }
        }
    }

    pub async fn index(&self, command: Key) -> Index {
        let Some(bytes) = self.get(command).await else {
            return Index::default();
        };
        Index::decode(command, &bytes).unwrap_or_else(|| {
            self.report_damage();
            Index::default()
        })
    }

    /// Waits until a result of that size may be held for sending. `None` if none is sent.
    pub async fn room_to_store(&self, size: u64) -> Option<SemaphorePermit<'_>> {
        let kibibytes = u32::try_from(size >> 10)
            .unwrap_or(ROOM)
            .clamp(LEAST_ROOM, ROOM);
        let room = self.room.acquire_many(kibibytes).await.ok()?;
        self.server().await?;
        if !self.stores.load(Ordering::Relaxed) {
            return None;
        }
        Some(room)
    }

    /// The entry comes before the index that leads to it.
    pub async fn store(&self, packed: Packed) {
        if let Some((key, bytes)) = packed.entry
            && !self.put(key, bytes).await
        {
            return;
        }
        let index = self.index(packed.command).await;
        if let Some(bytes) = index.encode_with(packed.command, &packed.note) {
            self.put(packed.command, bytes).await;
        }
    }

    async fn put(&self, key: Key, bytes: Vec<u8>) -> bool {
        let Some(server) = self.server().await else {
            return false;
        };
        if !self.stores.load(Ordering::Relaxed) {
            return false;
        }
        let Err(error) = server.put(&key.to_string(), bytes).await else {
            return true;
        };
        match error.kind() {
            ErrorKind::Isolated | ErrorKind::Missing => {}
            ErrorKind::Refused => self.stop_storing(&error.to_string()),
            _ => self.abandon(&error.to_string()),
        }
        false
    }

    pub fn workers(&self) -> Option<Workers> {
        if !self.executes.load(Ordering::Relaxed) {
            return None;
        }
        Some(Workers::new(self.settings.jobs, self.settings.sending?))
    }

    pub fn could_run(&self, task: &Task) -> bool {
        self.workers().is_some() && job::Shape::of(task).is_some()
    }

    fn note_error_of_job(&self, task: &Task, error: &remote::Error) {
        match error.kind() {
            ErrorKind::Isolated | ErrorKind::Missing => self.suspect(task, error.to_string()),
            ErrorKind::Refused => self.stop_executing(&error.to_string()),
            _ => self.abandon(&error.to_string()),
        }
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
        self.warnings.add(Topic::Workers, warning);
        let failures = self.failures.fetch_add(1, Ordering::Relaxed) + 1;
        if failures >= MAX_FAILURES && failures > self.successes.load(Ordering::Relaxed) {
            self.executes.store(false, Ordering::Relaxed);
        }
    }
}
