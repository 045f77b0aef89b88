//! Turns the text of one setting into a value. The caller has passed over a setting that is off.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use llvm_components_pipeline::RemotePolicy;
use llvm_components_support::is_on_word;

use super::given::{Given, Level};
use super::{Setting, Tools};
use crate::Error;

const MAX_JOBS: usize = 4096;
const MAX_SECONDS: f64 = 3600.0;
const SCHEMES: [&str; 3] = ["grpc", "grpcs", "unix"];

impl Given {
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
            Setting::Rebuild | Setting::VerifyCache | Setting::ReadOnly => self.switch().map(drop),
            Setting::Remote | Setting::Executor => self.url().map(drop),
            Setting::Headers => self.headers().map(drop),
            Setting::Timeout => self.seconds().map(drop),
            Setting::Exec => self.sending().map(drop),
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

    fn refusal(&self, wanted: &str) -> Error {
        self.error(format!("is `{}`; give {wanted}", self.text()))
    }

    /// `parse` gets the text in lower case. `wanted` says what it would have taken.
    fn parsed<T>(&self, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, Error> {
        parse(&self.text().to_ascii_lowercase()).ok_or_else(|| self.refusal(wanted))
    }

    pub fn path(&self) -> Result<PathBuf, Error> {
        let text = self.text();
        // Neither would do what its user meant.
        if text.starts_with('~') || is_on_word(&text) {
            return Err(self.refusal("the whole path"));
        }
        let path = PathBuf::from(&self.value);
        std::path::absolute(&path).map_err(|cause| Error::of_file("find", &path, cause))
    }

    /// An absolute path, or a bare name.
    pub fn program(&self) -> Result<PathBuf, Error> {
        let path = PathBuf::from(&self.value);
        if self.is_program_name() {
            return Ok(path);
        }
        // A variable holds in every folder, so each checkout could bring a program of its own.
        if path.is_relative() && self.level != Level::Flag {
            return Err(self.refusal("the whole path, or the name of a program on PATH"));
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

    pub fn switch(&self) -> Result<bool, Error> {
        if !is_on_word(self.text()) {
            return Err(self.refusal("1 or 0, or true or false"));
        }
        Ok(true)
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

    pub fn sending(&self) -> Result<RemotePolicy, Error> {
        self.parsed("auto, always or off", |text| match text {
            "always" => Some(RemotePolicy::Always),
            "auto" => Some(RemotePolicy::Auto),
            _ if is_on_word(text) => Some(RemotePolicy::Auto),
            _ => None,
        })
    }

    pub fn tools(&self) -> Result<Tools, Error> {
        self.parsed("sent or image", |text| match text {
            "sent" => Some(Tools::Sent),
            "image" => Some(Tools::Image),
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
