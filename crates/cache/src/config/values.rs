//! The raw text that a user gave for one setting, and how each kind of value is parsed from it.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use llvm_components_pipeline::RemotePolicy;
use llvm_components_support::{is_off_word, is_on_word};

use super::names::Setting;
use crate::error::Error;

const MAX_JOBS: usize = 4096;
const MAX_SECONDS: f64 = 3600.0;
const SCHEMES: [&str; 3] = ["grpc", "grpcs", "unix"];

/// Where a worker gets its tools from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WorkerTools {
    /// This machine's are sent with each command.
    Sent,
    /// It has its own, at the same paths. What they make is kept apart from all other results.
    Image,
}

/// Where a value comes from. An earlier level beats a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// The command line.
    Flag,
    /// The environment.
    Variable,
    /// The build that started this one. Only tokens and the workers' address come this way.
    OuterBuild,
    /// The Ninja shim that started this build, or one around it.
    Shim,
    /// The user's configuration file.
    File,
    /// The cache itself, which remembers its size limit.
    Cache,
    /// Nothing sets it.
    Default,
}

/// It has no `Debug`, since it may hold a token.
#[derive(Clone)]
pub(crate) struct RawValue {
    pub setting: Setting,
    /// A list has one item to a line.
    pub value: OsString,
    pub level: Level,
    /// Its file and line, if it is written in one.
    pub place: Option<(PathBuf, u32)>,
}

impl RawValue {
    /// The settings that have a text at one level. An empty text counts as none.
    pub fn all(level: Level, text_of: impl Fn(Setting) -> Option<OsString>) -> Vec<Self> {
        let mut all = Vec::new();
        for &setting in Setting::ALL {
            let raw = Self {
                setting,
                value: text_of(setting).unwrap_or_default(),
                level,
                place: None,
            };
            if !raw.text().is_empty() {
                all.push(raw);
            }
        }
        all
    }

    pub fn text(&self) -> String {
        self.value.to_string_lossy().trim().to_owned()
    }

    /// Whether it takes back what a lower level says.
    pub fn is_off(&self) -> bool {
        match self.setting {
            // Here `0` is a number or a name.
            Setting::CacheSize | Setting::Instance | Setting::Timeout | Setting::Jobs => {
                self.text().eq_ignore_ascii_case("off")
            }
            _ => is_off_word(self.text()),
        }
    }

    /// Whether it names a program that is looked for on `PATH`.
    pub fn is_program_name(&self) -> bool {
        self.setting == Setting::CredentialHelper
            && Path::new(&self.value).parent() == Some(Path::new(""))
    }

    /// Whether it names a file or a folder by a path, which may be relative.
    pub fn is_path(&self) -> bool {
        self.setting.is_path()
            && !self.is_off()
            && !is_on_word(self.text())
            && !self.is_program_name()
    }

    /// An error that starts with the setting's name, as its user wrote that.
    pub fn error(&self, problem: impl Display) -> Error {
        match &self.place {
            Some((file, line)) => {
                Error::at(file, *line, format!("`{}` {problem}", self.setting.key()))
            }
            None => Error::setting(format!("{} {problem}", self.setting)),
        }
    }
}

/// The caller of a parser has passed over a setting that is off.
impl RawValue {
    /// Whether the text makes sense, whatever the other settings are.
    pub fn check(&self) -> Result<(), Error> {
        if self.is_off() {
            return Ok(());
        }
        match self.setting {
            Setting::Cache
            | Setting::BaseDir
            | Setting::TokenFile
            | Setting::Authorities
            | Setting::Certificate
            | Setting::Key => self.path().map(drop),
            Setting::CredentialHelper => self.program().map(drop),
            Setting::CacheSize => self.size().map(drop),
            Setting::Rebuild | Setting::VerifyCache | Setting::ReadOnly => self.switch(),
            Setting::Remote | Setting::Executor => self.url().map(drop),
            Setting::Headers => self.headers().map(drop),
            Setting::Timeout => self.seconds().map(drop),
            Setting::Exec => self.policy().map(drop),
            Setting::Jobs => self.jobs().map(drop),
            Setting::Platform => self.properties().map(drop),
            Setting::Tools => self.tools().map(drop),
            Setting::Pure | Setting::Instance => Ok(()),
        }
    }

    /// A text that means the same in any working folder.
    pub fn portable_value(&self) -> Result<OsString, Error> {
        if self.is_path() {
            return Ok(self.path()?.into());
        }
        Ok(self.value.clone())
    }

    fn invalid(&self, wanted: &str) -> Error {
        self.error(format!("is `{}`; give {wanted}", self.text()))
    }

    /// `parse` gets the text in lower case. `wanted` says what it would have taken.
    fn parsed<T>(&self, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, Error> {
        parse(&self.text().to_ascii_lowercase()).ok_or_else(|| self.invalid(wanted))
    }

    pub fn path(&self) -> Result<PathBuf, Error> {
        let text = self.text();
        // Neither would do what its user meant.
        if text.starts_with('~') || is_on_word(&text) {
            return Err(self.invalid("the absolute path"));
        }
        let path = PathBuf::from(&self.value);
        std::path::absolute(&path).map_err(|cause| Error::io("find", &path, cause))
    }

    /// An absolute path, or a bare name.
    pub fn program(&self) -> Result<PathBuf, Error> {
        let path = PathBuf::from(&self.value);
        if self.is_program_name() {
            return Ok(path);
        }
        // A variable holds in every folder, so each checkout could bring a program of its own.
        if path.is_relative() && self.level != Level::Flag {
            return Err(self.invalid("the absolute path, or the name of a program on PATH"));
        }
        self.path()
    }

    /// No message repeats the text, which may have a password in it.
    pub fn url(&self) -> Result<String, Error> {
        let url = self.text();
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let scheme = scheme.to_ascii_lowercase();
        if !SCHEMES.contains(&scheme.as_str()) || rest.is_empty() {
            return Err(self.error(
                "is no server's address; give grpc://HOST:PORT, grpcs://HOST:PORT or unix:///PATH",
            ));
        }
        if scheme != "unix" && rest.contains('@') {
            let flag = Setting::TokenFile.flag();
            return Err(self.error(format!(
                "has a user or a password in it; give grpc://HOST:PORT, and a token with {flag}"
            )));
        }
        Ok(url)
    }

    pub fn switch(&self) -> Result<(), Error> {
        if !is_on_word(self.text()) {
            return Err(self.invalid("1 or 0, or true or false"));
        }
        Ok(())
    }

    pub fn size(&self) -> Result<u64, Error> {
        self.parsed("a size with a unit, such as 500M or 20G", size_of)
    }

    pub fn jobs(&self) -> Result<usize, Error> {
        self.parsed(&format!("a number from 1 to {MAX_JOBS}"), |text| {
            text.parse()
                .ok()
                .filter(|jobs| (1..=MAX_JOBS).contains(jobs))
        })
    }

    pub fn seconds(&self) -> Result<Duration, Error> {
        let wanted = format!("a number of seconds from 0.1 to {MAX_SECONDS}");
        self.parsed(&wanted, |text| {
            let seconds: f64 = text.trim_end_matches('s').trim().parse().ok()?;
            if !(0.1..=MAX_SECONDS).contains(&seconds) {
                return None;
            }
            Some(Duration::from_secs_f64(seconds))
        })
    }

    pub fn policy(&self) -> Result<RemotePolicy, Error> {
        self.parsed("auto, always or off", |text| match text {
            "always" => Some(RemotePolicy::Always),
            "auto" => Some(RemotePolicy::Auto),
            _ if is_on_word(text) => Some(RemotePolicy::Auto),
            _ => None,
        })
    }

    pub fn tools(&self) -> Result<WorkerTools, Error> {
        self.parsed("sent or image", |text| match text {
            "sent" => Some(WorkerTools::Sent),
            "image" => Some(WorkerTools::Image),
            _ => None,
        })
    }

    /// Commas or lines separate them.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for name in self.text().split([',', '\n']).map(str::trim) {
            if !name.is_empty() {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// There is one to a line. No message repeats any of the text, which may be a token.
    pub fn headers(&self) -> Result<Vec<(String, String)>, Error> {
        let mut headers = Vec::new();
        for line in self.text().lines().filter(|line| !line.trim().is_empty()) {
            let (name, value) = line.split_once(['=', ':']).unwrap_or_default();
            let name = name.trim();
            if name.is_empty() || name.contains(' ') || value.trim().is_empty() {
                let number = headers.len() + 1;
                return Err(self.error(format!("has a bad header {number}; give NAME=VALUE")));
            }
            headers.push((name.to_owned(), value.trim().to_owned()));
        }
        Ok(headers)
    }

    /// Commas or lines separate them.
    pub fn properties(&self) -> Result<Vec<(String, String)>, Error> {
        let mut properties: Vec<(String, String)> = Vec::new();
        for line in self.text().lines().filter(|line| !line.trim().is_empty()) {
            for (position, piece) in line.split_terminator(',').enumerate() {
                if let Some((name, value)) = piece.split_once('=') {
                    properties.push((name.trim().to_owned(), value.trim().to_owned()));
                } else if position > 0
                    && let Some((_, value)) = properties.last_mut()
                {
                    *value += &format!(",{piece}");
                } else {
                    return Err(self.error(format!("has `{piece}`; give NAME=VALUE")));
                }
            }
        }
        properties.sort();
        Ok(properties)
    }
}

/// A bare number is refused, since other tools take it for bytes or for gigabytes.
fn size_of(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let number: f64 = number.trim().parse().ok()?;
    let factor: u64 = match unit.strip_suffix('b').unwrap_or(unit) {
        "k" => 1_000,
        "m" => 1_000_000,
        "g" => 1_000_000_000,
        "t" => 1_000_000_000_000,
        "ki" => 1 << 10,
        "mi" => 1 << 20,
        "gi" => 1 << 30,
        "ti" => 1 << 40,
        _ => return None,
    };
    if number <= 0.0 {
        return None;
    }
    Some((number * factor as f64) as u64)
}
