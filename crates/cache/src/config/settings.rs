//! The settings that count, parsed and checked against each other.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use llvm_components_pipeline::{RemotePolicy, Reuse};

use super::names::Setting;
use super::precedence::Levels;
use super::token::TokenSource;
use super::values::{Level, RawValue, WorkerTools};
use crate::error::Error;

/// Where results are stored. By default that is nowhere. It has no `Debug`, since it may hold tokens.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The absolute folder of the local cache.
    pub folder: Option<PathBuf>,
    /// How many bytes the local cache may take. The cache remembers this. By default it is the
    /// limit that the cache remembers, or else 5 GB.
    pub size_limit: Option<u64>,
    /// The programs and scripts that the user vouches for, each by its name or the end of its path.
    pub vouched: Vec<String>,
    /// What is done with the results in the cache.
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
    /// `grpc://HOST:PORT`, `grpcs://HOST:PORT` for TLS, or `unix:///PATH`.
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
    pub policy: Option<RemotePolicy>,
    /// How many commands may be with its workers at once. By default 32.
    pub jobs: usize,
    /// The names and values of the properties that a worker must have.
    pub platform: Vec<(String, String)>,
    /// Where a worker gets its tools from.
    pub tools: WorkerTools,
    token_source: Option<TokenSource>,
}

impl Settings {
    /// Reads the settings from their texts. A relative path starts in the current folder.
    /// [`Configuration`](crate::Configuration) reads the user's configuration file and a shim too.
    ///
    /// ```
    /// use llvm_components_cache::Settings;
    ///
    /// let from_variables = Settings::read(|setting| std::env::var_os(setting.variable()));
    /// ```
    pub fn read(text_of: impl Fn(Setting) -> Option<OsString>) -> Result<Self, Error> {
        let levels = Levels::new(RawValue::all(Level::Variable, text_of));
        Self::of(&levels, OsString::new())
    }

    /// A credential helper is looked for on `search_path`.
    pub(super) fn of(levels: &Levels, search_path: OsString) -> Result<Self, Error> {
        let mut settings = Self {
            folder: levels.value(Setting::Cache, RawValue::path)?,
            size_limit: levels.value(Setting::CacheSize, RawValue::size)?,
            base_folder: levels.value(Setting::BaseDir, RawValue::path)?,
            vouched: levels.names(Setting::Pure),
            ..Self::default()
        };
        if let Some(url) = levels.value(Setting::Remote, RawValue::url)? {
            settings.remote = Some(Remote::of(url, levels, search_path)?);
        } else if levels.chosen(Setting::Remote).is_none() {
            check_no_workers(levels)?;
        }
        settings.reuse = reuse_of(levels)?;
        if settings.reuse == Reuse::Verify && settings.folder.is_none() && settings.remote.is_none()
        {
            return Err(Error::setting(format!(
                "{} needs a cache or a server; set {} or {}",
                Setting::VerifyCache,
                Setting::Cache,
                Setting::Remote
            )));
        }
        Ok(settings)
    }
}

fn check_no_workers(levels: &Levels) -> Result<(), Error> {
    let Some(exec) = levels.active(Setting::Exec) else {
        return Ok(());
    };
    exec.check()?;
    let remote = Setting::Remote;
    match levels.active(Setting::Executor) {
        Some(executor) => Err(executor.error(format!(
            "names only the workers, which need a server for their files; set {remote} too"
        ))),
        None => Err(exec.error(format!("needs a server; set {remote}"))),
    }
}

fn reuse_of(levels: &Levels) -> Result<Reuse, Error> {
    let rebuilds = levels.is_on(Setting::Rebuild)?;
    let verifies = levels.is_on(Setting::VerifyCache)?;
    match (rebuilds, verifies) {
        (false, false) => Ok(Reuse::Take),
        (true, false) => Ok(Reuse::Rebuild),
        (false, true) => Ok(Reuse::Verify),
        (true, true) => Err(Error::setting(format!(
            "{} and {} exclude each other; give one",
            Setting::Rebuild,
            Setting::VerifyCache
        ))),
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
            policy: None,
            jobs: 32,
            platform: Vec::new(),
            tools: WorkerTools::Sent,
            token_source: None,
        }
    }

    /// The headers that every call gets. This may read a file or wait for a program, and may give
    /// a newer token each time.
    pub fn current_headers(&self) -> Result<Vec<(String, String)>, Error> {
        let mut headers = self.headers.clone();
        if let Some(source) = &self.token_source {
            let fresh = source.headers(&self.url)?;
            for (replaced, _) in &fresh {
                headers.retain(|(name, _)| !name.eq_ignore_ascii_case(replaced));
            }
            headers.extend(fresh);
        }
        Ok(headers)
    }

    pub(crate) fn workers_url(&self) -> &str {
        self.executor_url.as_ref().unwrap_or(&self.url)
    }

    /// What names the workers' image in keys. It is empty unless they use its tools.
    pub(crate) fn image(&self) -> String {
        if self.tools != WorkerTools::Image {
            return String::new();
        }
        format!("{:?}", (self.workers_url(), &self.instance, &self.platform))
    }

    fn of(url: String, levels: &Levels, search_path: OsString) -> Result<Self, Error> {
        let defaults = Self::new(url);
        let identity = match (
            levels.active(Setting::Certificate),
            levels.active(Setting::Key),
        ) {
            (Some(certificate), Some(key)) => Some((certificate.path()?, key.path()?)),
            (None, None) => None,
            (Some(raw), None) | (None, Some(raw)) => {
                let (certificate, key) = (Setting::Certificate, Setting::Key);
                return Err(raw.error(format!("is not enough; set both {certificate} and {key}")));
            }
        };
        let instance = levels.active(Setting::Instance).map(RawValue::text);
        let headers = levels.value(Setting::Headers, RawValue::headers)?;
        let timeout = levels.value(Setting::Timeout, RawValue::seconds)?;
        let jobs = levels.value(Setting::Jobs, RawValue::jobs)?;
        let platform = levels.value(Setting::Platform, RawValue::properties)?;
        let tools = levels.value(Setting::Tools, RawValue::tools)?;
        Ok(Self {
            executor_url: levels.value(Setting::Executor, RawValue::url)?,
            instance: instance.unwrap_or_default(),
            headers: headers.unwrap_or_default(),
            authorities: levels.value(Setting::Authorities, RawValue::path)?,
            identity,
            is_read_only: levels.is_on(Setting::ReadOnly)?,
            timeout: timeout.unwrap_or(defaults.timeout),
            policy: levels.value(Setting::Exec, RawValue::policy)?,
            jobs: jobs.unwrap_or(defaults.jobs),
            platform: platform.unwrap_or_default(),
            tools: tools.unwrap_or(defaults.tools),
            token_source: token_source_of(levels, search_path)?,
            ..defaults
        })
    }
}

fn token_source_of(levels: &Levels, search_path: OsString) -> Result<Option<TokenSource>, Error> {
    match (
        levels.active(Setting::TokenFile),
        levels.active(Setting::CredentialHelper),
    ) {
        (None, None) => Ok(None),
        (Some(file), None) => Ok(Some(TokenSource::File(file.path()?))),
        (None, Some(helper)) => Ok(Some(TokenSource::Helper {
            program: helper.program()?,
            search_path,
        })),
        (Some(file), Some(helper)) => {
            let other = helper.setting;
            Err(file.error(format!("and {other} exclude each other; give one")))
        }
    }
}
