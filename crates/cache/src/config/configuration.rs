//! Gathers what the flags, the variables, a shim and the configuration file say.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::file::{self, FILE_VARIABLE, FOLDER_VARIABLE, HOME_VARIABLE, Variables};
use super::nested_builds::{NestedEnvironment, OUTER_VARIABLE, OuterSettings};
use super::precedence::Levels;
use super::values::{Level, RawValue};
use super::{SHIM_VARIABLE, Setting, Settings, shim};
use crate::error::Error;

/// The settings of every [`Level`], as the `llvm-components` program takes them.
///
/// ```no_run
/// use llvm_components_cache::{Cache, Configuration};
///
/// let no_flags = |_| None;
/// let configuration = Configuration::load(no_flags, |name| std::env::var_os(name))?;
/// let cache = Cache::new(configuration.settings()?)?;
/// # Ok::<(), llvm_components_cache::Error>(())
/// ```
pub struct Configuration {
    pub(crate) levels: Levels,
    file: Option<PathBuf>,
    shim: Option<PathBuf>,
    search_path: OsString,
}

impl Configuration {
    /// The variables that decide which files are read.
    pub const LOCATING_VARIABLES: &[&str] =
        &[FILE_VARIABLE, FOLDER_VARIABLE, HOME_VARIABLE, SHIM_VARIABLE];

    /// Reads the configuration file and the shim that the variables lead to.
    pub fn load(
        flag: impl Fn(Setting) -> Option<OsString>,
        variable: impl Fn(&str) -> Option<OsString>,
    ) -> Result<Self, Error> {
        let mut raw = RawValue::all(Level::Flag, flag);
        raw.extend(RawValue::all(Level::Variable, |setting| {
            variable(&setting.variable())
        }));

        let mut outer_addresses = Vec::new();
        if let Some(value) = variable(OUTER_VARIABLE)
            && let Some(outer) = OuterSettings::read(&value)
        {
            let text_of = |setting| outer.text_of(setting);
            raw.extend(RawValue::all(Level::OuterBuild, text_of));
            outer_addresses = outer.addresses;
        }

        let home = file::folder_in(HOME_VARIABLE, &variable);
        let shim = locate_shim(&variable);
        if let Some(path) = &shim {
            raw.extend(shim::read(path, home.as_deref())?);
        }
        let file = file::locate(&variable)?;
        if let Some(path) = &file
            && path.exists()
        {
            let text = file::text_of(path)?;
            raw.extend(file::parse(&text, path, Level::File, home.as_deref())?);
        }

        let mut levels = Levels::new(raw);
        levels.outer_addresses = outer_addresses;
        Ok(Self {
            levels,
            file,
            shim,
            search_path: variable("PATH").unwrap_or_default(),
        })
    }

    /// The settings that count. A relative path in a flag or a variable starts in the current folder.
    pub fn settings(&self) -> Result<Settings, Error> {
        Settings::of(&self.levels, self.search_path.clone())
    }

    /// The names that the user vouches for.
    pub fn vouched(&self) -> Vec<String> {
        self.levels.names(Setting::Pure)
    }

    /// The configuration file, which need not exist. `None` if none is looked for.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The shim whose settings were read.
    pub fn shim(&self) -> Option<&Path> {
        self.shim.as_deref()
    }

    /// What lets the builds that this build's commands start use its server and its shim. The
    /// caller takes the variable of [`Setting::Headers`] out of the commands' environment.
    pub fn for_nested_builds(&self) -> Result<NestedEnvironment, Error> {
        NestedEnvironment::new(&self.levels, self.shim())
    }
}

/// A shell that a build has left behind may still name a shim that is gone.
fn locate_shim(variable: Variables) -> Option<PathBuf> {
    let path = std::path::absolute(variable(SHIM_VARIABLE)?).ok()?;
    if !path.is_file() {
        return None;
    }
    Some(path)
}
