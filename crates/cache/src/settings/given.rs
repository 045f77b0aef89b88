//! The text that a user gave for one setting, and where.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use llvm_components_support::{is_off_word, is_on_word};

use super::Setting;
use crate::Error;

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
pub(super) struct Given {
    pub setting: Setting,
    /// A list has one item to a line.
    pub value: OsString,
    pub level: Level,
    /// Its file and line, if it is written in one.
    pub place: Option<(PathBuf, u32)>,
}

impl Given {
    /// The settings that have a text at one level. An empty text counts as none.
    pub fn all(level: Level, text_of: impl Fn(Setting) -> Option<OsString>) -> Vec<Self> {
        let mut all = Vec::new();
        for &setting in Setting::ALL {
            let given = Self {
                setting,
                value: text_of(setting).unwrap_or_default(),
                level,
                place: None,
            };
            if !given.text().is_empty() {
                all.push(given);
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
            None => Error::new(format!("{} {problem}", self.setting)),
        }
    }
}
