//! How a build that a command starts gets the server, though no command gets the token.
//!
//! The headers go in a file that lasts as long as the outer build. A variable has the file's path,
//! after a mark that the file repeats, since a stale path may lead to any file of another process.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use llvm_components_support::read_text;
use serde::{Deserialize, Serialize};

use super::precedence::Levels;
use super::values::Level;
use super::{SHIM_VARIABLE, Setting};
use crate::error::{Error, ErrorKind};

pub(super) const OUTER_VARIABLE: &str = "LLVM_COMPONENTS_OUTER_BUILD";

const MAX_SIZE: u64 = 1 << 20;

/// What a build's commands need in their environment, for the builds that they start. Keep it until
/// the build ends.
pub struct NestedEnvironment {
    /// The variables to set. None holds a token.
    pub variables: Vec<(String, OsString)>,
    _file: Option<PrivateFile>,
}

/// The content of the file.
#[derive(Serialize, Deserialize)]
pub(super) struct OuterSettings {
    mark: String,
    pub addresses: Vec<String>,
    /// The key and the text of each setting that is for those addresses alone.
    settings: Vec<(String, String)>,
}

impl OuterSettings {
    /// `None` if the build that set the variable has ended.
    pub fn read(variable: &OsStr) -> Option<Self> {
        let (mark, path) = variable.to_str()?.split_once(':')?;
        let path = Path::new(path);
        // Opening a pipe could wait for ever.
        if !path.is_absolute() || !path.is_file() {
            return None;
        }
        let outer: Self = serde_json::from_str(&read_text(path, MAX_SIZE).ok()?).ok()?;
        if outer.mark != mark {
            return None;
        }
        Some(outer)
    }

    pub fn text_of(&self, setting: Setting) -> Option<OsString> {
        let (_, text) = self.settings.iter().find(|(key, _)| key == setting.key())?;
        Some(text.into())
    }
}

impl NestedEnvironment {
    pub(super) fn new(levels: &Levels, shim: Option<&Path>) -> Result<Self, Error> {
        let mut variables = server_variables(levels)?;
        // The shim gave its path as it was called, and a nested build starts in another folder.
        if let Some(shim) = shim {
            variables.push((SHIM_VARIABLE.into(), shim.into()));
        }
        let mut file = None;
        let settings = bound_settings(levels)?;
        if !settings.is_empty() {
            let (written, variable) = write_settings(settings, levels).map_err(|cause| {
                let problem =
                    format!("cannot keep the server's headers for nested builds: {cause}");
                Error::new(ErrorKind::Io, problem)
            })?;
            variables.push((OUTER_VARIABLE.into(), variable));
            file = Some(written);
        }
        Ok(Self {
            variables,
            _file: file,
        })
    }
}

/// The flags about the server become variables, so that a token goes on with its address, and with
/// such terms as `--remote-read-only`.
fn server_variables(levels: &Levels) -> Result<Vec<(String, OsString)>, Error> {
    let mut variables = Vec::new();
    for &setting in Setting::ALL {
        if !setting.is_about_server() || setting == Setting::Headers {
            continue;
        }
        let Some(raw) = levels.all(setting).next() else {
            continue;
        };
        if raw.level <= Level::Variable && is_bound(setting) && levels.active(setting).is_some() {
            // The file has it. An empty variable counts as not set.
            variables.push((setting.variable(), OsString::new()));
        } else if raw.level == Level::Flag {
            variables.push((setting.variable(), raw.portable_value()?));
        } else if raw.level == Level::Variable && levels.chosen(setting).is_none() {
            // It has given way to a flag's token.
            variables.push((setting.variable(), "off".into()));
        }
    }
    Ok(variables)
}

/// Whether a setting must not follow a nested build to another server.
fn is_bound(setting: Setting) -> bool {
    setting.is_credential() || setting == Setting::Executor
}

/// A nested build reads a shim and the configuration file by itself.
fn bound_settings(levels: &Levels) -> Result<Vec<(String, String)>, Error> {
    let mut settings = Vec::new();
    for &setting in Setting::ALL {
        if is_bound(setting)
            && let Some(raw) = levels.chosen(setting)
            && raw.level <= Level::OuterBuild
        {
            let text = match setting {
                Setting::Headers => raw.text(),
                _ => raw.portable_value()?.to_string_lossy().into_owned(),
            };
            settings.push((setting.key().to_owned(), text));
        }
    }
    Ok(settings)
}

/// Returns the file, and the value of the variable that leads to it.
fn write_settings(
    settings: Vec<(String, String)>,
    levels: &Levels,
) -> io::Result<(PrivateFile, OsString)> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let outer = OuterSettings {
        mark: format!("{:x}", now.as_nanos()),
        addresses: levels.addresses(),
        settings,
    };
    let (mut file, path) = private_file()?;
    file.write_all(&serde_json::to_vec(&outer)?)?;
    let mut variable = OsString::from(format!("{}:", outer.mark));
    variable.push(path);
    Ok((file, variable))
}

#[cfg(target_os = "linux")]
type PrivateFile = std::fs::File;

/// It is never on a disk, and it goes with this process however that ends.
#[cfg(target_os = "linux")]
fn private_file() -> io::Result<(PrivateFile, PathBuf)> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{MemfdFlags, memfd_create};

    let file = memfd_create("llvm-components", MemfdFlags::CLOEXEC)?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    Ok((file.into(), path.into()))
}

#[cfg(not(target_os = "linux"))]
type PrivateFile = tempfile::NamedTempFile;

/// Only its owner can read it.
#[cfg(not(target_os = "linux"))]
fn private_file() -> io::Result<(PrivateFile, PathBuf)> {
    let file = tempfile::NamedTempFile::new()?;
    let path = file.path().to_owned();
    Ok((file, path))
}
