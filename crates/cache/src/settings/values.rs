//! Turns the text of one setting into a value.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use llvm_components_pipeline::Sending;

use super::{Setting, Tools};
use crate::Error;

const YES: [&str; 4] = ["1", "on", "yes", "true"];
const NO: [&str; 4] = ["0", "off", "no", "false"];

const MAX_JOBS: usize = 4096;
const MAX_SECONDS: f64 = 3600.0;

/// Gives each setting's value, or `None` if it is not set or is empty.
pub(super) struct Values<'a>(pub &'a dyn Fn(Setting) -> Option<OsString>);

impl Values<'_> {
    pub fn text(&self, setting: Setting) -> Option<String> {
        let value = self.0(setting)?;
        let text = value.to_string_lossy().trim().to_owned();
        if text.is_empty() {
            return None;
        }
        Some(text)
    }

    /// The same, but a word such as `off` also counts as not set.
    pub fn text_unless_off(&self, setting: Setting) -> Option<String> {
        let text = self.text(setting)?;
        if NO.contains(&&*text.to_ascii_lowercase()) {
            return None;
        }
        Some(text)
    }

    /// `parse` gets the text in lower case. `wanted` says what it would have taken.
    fn parsed<T>(
        &self,
        setting: Setting,
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let Some(text) = self.text(setting) else {
            return Ok(None);
        };
        match parse(&text.to_ascii_lowercase()) {
            Some(value) => Ok(Some(value)),
            None => Err(Error::new(format!("{setting} is `{text}`; give {wanted}"))),
        }
    }

    pub fn path(&self, setting: Setting) -> Result<Option<PathBuf>, Error> {
        let Some(text) = self.text_unless_off(setting) else {
            return Ok(None);
        };
        // Neither would do what its user meant.
        if text.starts_with('~') || YES.contains(&&*text.to_ascii_lowercase()) {
            let problem = format!("{setting} is `{text}`; give the whole path");
            return Err(Error::new(problem));
        }
        let path = PathBuf::from(self.0(setting).unwrap_or_default());
        let whole = std::path::absolute(&path);
        Ok(Some(
            whole.map_err(|cause| Error::of_file("find", &path, cause))?,
        ))
    }

    pub fn is_on(&self, setting: Setting) -> Result<bool, Error> {
        let truth = self.parsed(setting, "1 or 0", |text| {
            if NO.contains(&text) {
                return Some(false);
            }
            if YES.contains(&text) {
                return Some(true);
            }
            None
        })?;
        Ok(truth == Some(true))
    }

    pub fn size(&self, setting: Setting) -> Result<Option<u64>, Error> {
        self.parsed(setting, "a size with a unit, such as 500M or 20G", size_of)
    }

    pub fn jobs(&self, setting: Setting) -> Result<Option<usize>, Error> {
        self.parsed(setting, &format!("a number from 1 to {MAX_JOBS}"), |text| {
            text.parse()
                .ok()
                .filter(|jobs| (1..=MAX_JOBS).contains(jobs))
        })
    }

    pub fn seconds(&self, setting: Setting) -> Result<Option<Duration>, Error> {
        let wanted = format!("a number of seconds from 0.1 to {MAX_SECONDS}");
        self.parsed(setting, &wanted, |text| {
            let seconds: f64 = text.trim_end_matches('s').trim().parse().ok()?;
            if !(0.1..=MAX_SECONDS).contains(&seconds) {
                return None;
            }
            Some(Duration::from_secs_f64(seconds))
        })
    }

    pub fn sending(&self, setting: Setting) -> Result<Option<Sending>, Error> {
        if self.text_unless_off(setting).is_none() {
            return Ok(None);
        }
        self.parsed(setting, "auto, always or off", |text| match text {
            "always" => Some(Sending::Always),
            "auto" => Some(Sending::Auto),
            _ if YES.contains(&text) => Some(Sending::Auto),
            _ => None,
        })
    }

    pub fn tools(&self, setting: Setting) -> Result<Option<Tools>, Error> {
        self.parsed(setting, "sent or image", |text| match text {
            "sent" => Some(Tools::Sent),
            "image" => Some(Tools::Image),
            _ => None,
        })
    }

    /// There is one to a line. No message repeats any of the text, which may be a token.
    pub fn headers(&self, setting: Setting) -> Result<Vec<(String, String)>, Error> {
        let mut headers = Vec::new();
        let text = self.text(setting).unwrap_or_default();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let (name, value) = line.split_once(['=', ':']).unwrap_or_default();
            let name = name.trim();
            if name.is_empty() || name.contains(' ') || value.trim().is_empty() {
                let number = headers.len() + 1;
                let problem = format!("header {number} of {setting} is not NAME=VALUE");
                return Err(Error::new(problem));
            }
            headers.push((name.to_owned(), value.trim().to_owned()));
        }
        Ok(headers)
    }

    /// Commas or lines part them.
    pub fn properties(&self, setting: Setting) -> Result<Vec<(String, String)>, Error> {
        let mut properties: Vec<(String, String)> = Vec::new();
        let text = self.text(setting).unwrap_or_default();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            for (position, piece) in line.split_terminator(',').enumerate() {
                if let Some((name, value)) = piece.split_once('=') {
                    properties.push((name.trim().to_owned(), value.trim().to_owned()));
                } else if position > 0
                    && let Some((_, value)) = properties.last_mut()
                {
                    *value += &format!(",{piece}");
                } else {
                    return Err(Error::new(format!(
                        "{setting} has `{piece}`; give NAME=VALUE"
                    )));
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
