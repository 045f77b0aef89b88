//! What a user says about caching.

mod names;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use llvm_components_pipeline::{Reuse, Sending};

use crate::Error;
pub use names::Setting;
use values::Values;

/// Where results are kept. By default that is nowhere. It has no `Debug`, since it may hold tokens.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The absolute folder of the local cache.
    pub folder: Option<PathBuf>,
    /// How many bytes the local cache may take. By default 5 GB.
    pub size_limit: u64,
    /// The programs and scripts that the user vouches for, each by its name or the end of its path.
    pub pure: Vec<String>,
    /// What is done with the results that are kept.
    pub reuse: Reuse,
    /// An absolute folder, below which the paths in commands are made relative.
    pub base_folder: Option<PathBuf>,
    /// A server to share results with.
    pub remote: Option<Remote>,
}

/// A server that speaks the Remote Execution API.
#[derive(Clone)]
#[non_exhaustive]
pub struct Remote {
    /// `grpc://HOST:PORT`, or `grpcs://HOST:PORT` for TLS.
    pub url: String,
    /// The URL of the server that has the workers, if that is another.
    pub executor_url: Option<String>,
    /// Which of the server's instances to use.
    pub instance: String,
    /// The names and values of the headers that every call gets.
    pub headers: Vec<(String, String)>,
    /// A PEM file of the authorities to trust, in place of the system's.
    pub authorities: Option<PathBuf>,
    /// The PEM files of a client's certificate and of its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// Whether results are only taken from it.
    pub is_read_only: bool,
    /// How long a small call may take. By default 4 seconds.
    pub timeout: Duration,
    /// Which commands its workers run, if any.
    pub sending: Option<Sending>,
    /// How many commands may be with its workers at once. By default 32.
    pub jobs: usize,
    /// The names and values of the properties that a worker must have.
    pub platform: Vec<(String, String)>,
    /// Where a worker gets its tools from.
    pub tools: Tools,
}

/// Where a worker gets its tools from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tools {
    /// This machine's are sent with each command.
    Sent,
    /// It has its own, at the same paths. What they make is kept apart from all other results.
    Image,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            folder: None,
            size_limit: 5_000_000_000,
            pure: Vec::new(),
            reuse: Reuse::default(),
            base_folder: None,
            remote: None,
        }
    }
}

impl Settings {
    /// Reads the settings from their texts. A relative path starts in the current folder.
    ///
    /// ```
    /// use llvm_components_cache::Settings;
    ///
    /// let from_variables = Settings::read(|setting| std::env::var_os(setting.variable()));
    /// ```
    pub fn read(text_of: impl Fn(Setting) -> Option<OsString>) -> Result<Self, Error> {
        let values = Values(&text_of);
        let mut settings = Self {
            folder: values.path(Setting::Cache)?,
            base_folder: values.path(Setting::BaseDir)?,
            ..Self::default()
        };
        if let Some(limit) = values.size(Setting::CacheSize)? {
            settings.size_limit = limit;
        }
        if let Some(url) = values.text_unless_off(Setting::Remote) {
            settings.remote = Some(Remote::read(url, &values)?);
        } else if values.text(Setting::Remote).is_none() && values.sending(Setting::Exec)?.is_some()
        {
            let problem = format!("{} needs a server; set {}", Setting::Exec, Setting::Remote);
            return Err(Error::new(problem));
        }
        Ok(settings)
    }
}

impl Remote {
    /// A server that needs no more than its URL, and is used as a cache.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            executor_url: None,
            instance: String::new(),
            headers: Vec::new(),
            authorities: None,
            identity: None,
            is_read_only: false,
            timeout: Duration::from_secs(4),
            sending: None,
            jobs: 32,
            platform: Vec::new(),
            tools: Tools::Sent,
        }
    }

    /// The headers that every call gets. This may read a file or wait for a program, and may give
    /// a newer token each time.
    pub fn current_headers(&self) -> Result<Vec<(String, String)>, Error> {
        Ok(self.headers.clone())
    }

    fn read(url: String, values: &Values) -> Result<Self, Error> {
        let defaults = Self::new(url);
        let identity = match (
            values.path(Setting::Certificate)?,
            values.path(Setting::Key)?,
        ) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            _ => {
                let problem = format!("set both {} and {}", Setting::Certificate, Setting::Key);
                return Err(Error::new(problem));
            }
        };
        Ok(Self {
            instance: values.text(Setting::Instance).unwrap_or_default(),
            headers: values.headers(Setting::Headers)?,
            authorities: values.path(Setting::Authorities)?,
            identity,
            is_read_only: values.is_on(Setting::ReadOnly)?,
            timeout: values
                .seconds(Setting::Timeout)?
                .unwrap_or(defaults.timeout),
            sending: values.sending(Setting::Exec)?,
            jobs: values.jobs(Setting::Jobs)?.unwrap_or(defaults.jobs),
            platform: values.properties(Setting::Platform)?,
            tools: values.tools(Setting::Tools)?.unwrap_or(defaults.tools),
            ..defaults
        })
    }
}
