//! Keeps a connection to one server, through outages and expired tokens.
//!
//! A connection that has failed is dropped whole, since a restarted server may have lost blobs or
//! changed what it can do. Calls then fail at once, while a task of its own tries to connect again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use llvm_components_remote::{self as remote, Address, ErrorKind, Options, Server, Traffic};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::credentials::{Credentials, Headers};
use crate::config::{Remote, Setting};
use crate::error::Error;
use crate::warnings::{Topic, Warnings};

const MAX_BACKOFF: u32 = 32;

/// Why a call has no answer.
pub(crate) enum CallError {
    /// The server is away, or out of use. That has had its warning.
    Away,
    /// The server has answered with an error.
    Answered(remote::Error),
}

pub(crate) struct Connection {
    /// What a warning calls it.
    name: String,
    /// It knows every token that was ever sent.
    address: Mutex<Address>,
    pub credentials: Arc<Credentials>,
    warnings: Arc<Warnings>,
    state: watch::Sender<State>,
    /// The pause between tries to connect starts at this, and doubles up to [`MAX_BACKOFF`] times it.
    first_pause: Duration,
    next_pause: Mutex<Duration>,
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
enum ConnectError {
    Outage(remote::Error),
    Lasting(String),
}

impl Connection {
    /// It connects when it is first used. `setting` says whether it is the storage's or the workers'.
    pub fn new(
        setting: Setting,
        credentials: Arc<Credentials>,
        settings: &Remote,
        warnings: Arc<Warnings>,
    ) -> Result<Arc<Self>, Error> {
        let url = &credentials.url;
        let address = address_of(url, settings);
        let address = address.map_err(|error| Error::setting(format!("{setting}: {error}")))?;
        let name = match setting {
            Setting::Executor => format!("the workers of {url}"),
            _ => url.clone(),
        };
        Ok(Arc::new(Self {
            name,
            first_pause: settings.timeout / 16,
            next_pause: Mutex::new(settings.timeout / 16),
            address: Mutex::new(address),
            credentials,
            warnings,
            state: watch::Sender::new(State::Unused),
            was_reached: AtomicBool::new(false),
            hurry: Notify::new(),
        }))
    }

    /// Makes a call, and once more with new headers if the server refuses the present ones.
    pub async fn call<T, F>(self: &Arc<Self>, call: impl Fn(Server) -> F) -> Result<T, CallError>
    where
        F: Future<Output = Result<T, remote::Error>>,
    {
        let mut may_renew = true;
        loop {
            // During an outage this fails at once.
            let session = self.session_when(|state| !matches!(state, State::Connecting));
            let session = session.await.ok_or(CallError::Away)?;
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
                    return Err(CallError::Away);
                }
                _ => return Err(CallError::Answered(error)),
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
        let warning = format!("the build goes on without {}: {why}", self.name);
        self.warnings
            .add(Topic::Denied(self.credentials.url.clone()), warning);
    }

    /// The text without any part of a header's value.
    pub fn without_secrets(&self, text: &str) -> String {
        self.address.lock().without_secrets(text)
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
        // A server that connects and then fails again at once has not recovered.
        if session.since.elapsed() > self.first_pause * MAX_BACKOFF {
            *self.next_pause.lock() = self.first_pause;
        }
        let connection = self.clone();
        tokio::spawn(async move {
            connection.pause_after(&error).await;
            connection.connect(None).await;
        });
    }

    fn warn_of_outage(&self, error: &remote::Error) {
        let warning = format!("the build goes on without {} for now: {error}", self.name);
        self.warnings
            .add(Topic::Outage(self.credentials.url.clone()), warning);
    }

    async fn pause_after(&self, error: &remote::Error) {
        let pause = *self.next_pause.lock();
        *self.next_pause.lock() = (pause * 2).min(self.first_pause * MAX_BACKOFF);
        let asked = error.retry_delay().unwrap_or_default();
        let least = self.first_pause.max(asked);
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
                Err(ConnectError::Lasting(why)) => return self.abandon(&why),
                Err(ConnectError::Outage(error)) => {
                    if !self.change(is_in_use, State::Down) {
                        return;
                    }
                    self.warn_of_outage(&error);
                    self.pause_after(&error).await;
                }
            }
        }
    }

    async fn try_to_connect(&self, mut refused: Option<Headers>) -> Result<Session, ConnectError> {
        loop {
            let headers = self.credentials.headers(refused.as_ref()).await;
            let headers = headers.map_err(ConnectError::Lasting)?;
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
                    return Err(ConnectError::Outage(error));
                }
                _ => return Err(ConnectError::Lasting(error.to_string())),
            }
        }
    }

    fn address_with(&self, headers: &Headers) -> Result<Address, ConnectError> {
        let mut address = self.address.lock();
        match address.set_headers(headers) {
            Ok(()) => Ok(address.clone()),
            Err(error) => Err(ConnectError::Lasting(error.to_string())),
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
