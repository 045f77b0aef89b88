//! Keeps a connection to one server, through outages and expired tokens.
//!
//! A connection that has failed is dropped whole, since a restarted server may have lost blobs or
//! changed what it can do. Calls then fail at once, while a task of its own tries to connect again.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use llvm_components_remote::{self as remote, Address, ErrorKind, Server, Traffic};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::credentials::{Credentials, Headers};
use crate::warnings::{Topic, Warnings, locked};

/// What a server is used for.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Cache,
    RemoteWorkers,
}

/// Why a call has no answer.
pub(super) enum Failure {
    /// The server is away, or out of use. That has had its warning.
    Away,
    /// The server has answered with an error.
    Answered(remote::Error),
}

pub(super) struct Link {
    pub url: String,
    role: Role,
    /// It knows every token that was ever sent.
    address: Mutex<Address>,
    credentials: Arc<Credentials>,
    warnings: Arc<Warnings>,
    state: watch::Sender<State>,
    backoff: Mutex<Backoff>,
    was_reached: AtomicBool,
    hurry: Notify,
}

enum State {
    Unused,
    /// For the first time, or with new headers. Calls wait for the outcome.
    Connecting,
    Up(Arc<Session>),
    Down,
    /// Another try would not help.
    Abandoned,
}

struct Session {
    server: Server,
    headers: Headers,
    since: Instant,
}

/// Why a try to connect has failed.
enum Obstacle {
    Outage(remote::Error),
    Lasting(String),
}

/// The pauses between tries, which double.
struct Backoff {
    shortest: Duration,
    longest: Duration,
    next: Duration,
}

impl Backoff {
    fn new(timeout: Duration) -> Self {
        Self {
            shortest: timeout / 16,
            longest: timeout * 2,
            next: timeout / 16,
        }
    }

    fn take(&mut self) -> Duration {
        let pause = self.next;
        self.next = self.longest.min(pause * 2);
        pause
    }

    /// A server that connects and then fails again at once has not recovered.
    fn note_uptime(&mut self, uptime: Duration) {
        if uptime > self.longest {
            self.next = self.shortest;
        }
    }
}

impl Link {
    /// It connects when it is first used.
    pub fn new(
        url: String,
        role: Role,
        address: Address,
        credentials: Arc<Credentials>,
        warnings: Arc<Warnings>,
    ) -> Arc<Self> {
        Arc::new(Self {
            url,
            role,
            backoff: Mutex::new(Backoff::new(address.timeout())),
            address: Mutex::new(address),
            credentials,
            warnings,
            state: watch::Sender::new(State::Unused),
            was_reached: AtomicBool::new(false),
            hurry: Notify::new(),
        })
    }

    /// Makes a call, and once more with new headers if the server refuses the present ones.
    pub async fn call<T, F>(self: &Arc<Self>, call: impl Fn(Server) -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, remote::Error>>,
    {
        let mut may_renew = true;
        loop {
            let session = self.session().await.ok_or(Failure::Away)?;
            let error = match call(session.server.clone()).await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            match error.kind() {
                ErrorKind::Unauthenticated if may_renew => {
                    may_renew = false;
                    self.renew(&session);
                }
                ErrorKind::Unavailable => {
                    self.begin_outage(&session, error);
                    return Err(Failure::Away);
                }
                _ => return Err(Failure::Answered(error)),
            }
        }
    }

    /// Waits out an outage. `None` if the server is out of use for good.
    pub async fn when_up(self: &Arc<Self>) -> Option<Server> {
        let is_settled = |state: &State| matches!(state, State::Up(_) | State::Abandoned);
        let session = self.session_when(is_settled).await?;
        Some(session.server.clone())
    }

    pub async fn when_away(&self) {
        _ = self.state.subscribe().wait_for(State::is_away).await;
    }

    pub fn is_away(&self) -> bool {
        self.state.borrow().is_away()
    }

    pub fn is_abandoned(&self) -> bool {
        matches!(*self.state.borrow(), State::Abandoned)
    }

    /// Whether it is away, and has not answered once.
    pub fn is_unreachable(&self) -> bool {
        self.is_away() && !self.was_reached.load(Ordering::Relaxed)
    }

    pub fn traffic(&self) -> Traffic {
        match &*self.state.borrow() {
            State::Up(session) => session.server.traffic(),
            State::Connecting | State::Down => Traffic::Waiting,
            State::Unused | State::Abandoned => Traffic::Idle,
        }
    }

    /// Cuts the present pause short, as far as the server allows.
    pub fn hurry(&self) {
        self.hurry.notify_waiters();
    }

    pub fn abandon(&self, why: &str) {
        self.state.send_replace(State::Abandoned);
        let warning = format!("the build goes on without {}: {why}", self.name());
        self.warnings
            .add(Topic::Uncacheable(self.url.clone()), warning);
    }

    /// The text without any part of a header's value.
    pub fn without_secrets(&self, text: &str) -> String {
        locked(&self.address).without_secrets(text)
    }

    fn name(&self) -> String {
        match self.role {
            Role::Cache => self.url.clone(),
            Role::RemoteWorkers => format!("the workers of {}", self.url),
        }
    }

    /// `None` at once during an outage.
    async fn session(self: &Arc<Self>) -> Option<Arc<Session>> {
        self.session_when(|state| !matches!(state, State::Connecting))
            .await
    }

    async fn session_when(self: &Arc<Self>, is_ready: fn(&State) -> bool) -> Option<Arc<Session>> {
        if self.change(|state| matches!(state, State::Unused), State::Connecting) {
            tokio::spawn(self.clone().connect(None));
        }
        let mut states = self.state.subscribe();
        match &*states.wait_for(is_ready).await.ok()? {
            State::Up(session) => Some(session.clone()),
            _ => None,
        }
    }

    /// Goes to the next state if the present one is as expected. `true` if it was.
    fn change(&self, is_expected: impl FnOnce(&State) -> bool, next: State) -> bool {
        self.state.send_if_modified(|state| {
            if !is_expected(state) {
                return false;
            }
            *state = next;
            true
        })
    }

    /// Of the many calls that fail with one session, only the first has an effect.
    fn renew(self: &Arc<Self>, session: &Arc<Session>) {
        if self.change(|state| state.has(session), State::Connecting) {
            tokio::spawn(self.clone().connect(Some(session.headers.clone())));
        }
    }

    fn begin_outage(self: &Arc<Self>, session: &Arc<Session>, error: remote::Error) {
        if !self.change(|state| state.has(session), State::Down) {
            return;
        }
        self.warn_of_outage(&error);
        locked(&self.backoff).note_uptime(session.since.elapsed());
        let link = self.clone();
        tokio::spawn(async move {
            link.pause_after(&error).await;
            link.connect(None).await;
        });
    }

    fn warn_of_outage(&self, error: &remote::Error) {
        let name = self.name();
        let warning = format!("the build goes on without {name} for now: {error}");
        self.warnings.add(Topic::Outage(self.url.clone()), warning);
    }

    async fn pause_after(&self, error: &remote::Error) {
        let pause = locked(&self.backoff).take();
        let shortest = locked(&self.backoff).shortest;
        let least = shortest.max(error.retry_delay().unwrap_or_default());
        sleep(least).await;
        _ = timeout(pause.saturating_sub(least), self.hurry.notified()).await;
    }

    /// Tries until the server is up or out of use. It has `refused` the headers, if there are any.
    async fn connect(self: Arc<Self>, mut refused: Option<Headers>) {
        let is_in_use = |state: &State| !matches!(state, State::Abandoned);
        loop {
            match self.try_to_connect(refused.take()).await {
                Ok(session) => {
                    self.was_reached.store(true, Ordering::Relaxed);
                    self.change(is_in_use, State::Up(Arc::new(session)));
                    return;
                }
                Err(Obstacle::Lasting(why)) => return self.abandon(&why),
                Err(Obstacle::Outage(error)) => {
                    if !self.change(is_in_use, State::Down) {
                        return;
                    }
                    self.warn_of_outage(&error);
                    self.pause_after(&error).await;
                }
            }
        }
    }

    async fn try_to_connect(&self, mut refused: Option<Headers>) -> Result<Session, Obstacle> {
        loop {
            let headers = self.credentials.headers(refused.as_ref()).await;
            let headers = headers.map_err(Obstacle::Lasting)?;
            let error = match Server::connect(self.address_with(&headers)?).await {
                Ok(server) => {
                    return Ok(Session {
                        server,
                        headers,
                        since: Instant::now(),
                    });
                }
                Err(error) => error,
            };
            match error.kind() {
                ErrorKind::Unauthenticated if refused.is_none() => refused = Some(headers),
                ErrorKind::Unavailable | ErrorKind::Isolated => {
                    return Err(Obstacle::Outage(error));
                }
                _ => return Err(Obstacle::Lasting(error.to_string())),
            }
        }
    }

    fn address_with(&self, headers: &Headers) -> Result<Address, Obstacle> {
        let mut address = locked(&self.address);
        match address.set_headers(headers) {
            Ok(()) => Ok(address.clone()),
            Err(error) => Err(Obstacle::Lasting(error.to_string())),
        }
    }
}

impl State {
    fn is_away(&self) -> bool {
        matches!(self, Self::Down | Self::Abandoned)
    }

    fn has(&self, session: &Arc<Session>) -> bool {
        matches!(self, Self::Up(present) if Arc::ptr_eq(present, session))
    }
}
