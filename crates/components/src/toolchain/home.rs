//! The folder in which a user's toolchains are kept.
//!
//! Each toolchain is a folder whose name follows from its packages, and which never changes. It is
//! installed exactly if it has its record.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::description::Description;
use crate::{Error, ErrorKind, Result, Version, host};

/// The environment variable that names a [`Home`], in place of the user's data folder.
pub const HOME_VARIABLE: &str = "LLVM_COMPONENTS_HOME";

/// The file in a toolchain's folder that has its [`Description`].
pub const RECORD_FILE: &str = "llvm-components-toolchain.toml";

/// Where toolchains are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

/// An installed toolchain.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Toolchain {
    /// Its folder.
    pub folder: PathBuf,
    /// LLVM's version.
    pub version: Version,
    /// What it is made of.
    pub description: Description,
}

impl Home {
    /// The one that this environment names. Pass `|name| std::env::var_os(name)` for the process's own.
    pub fn new(mut environment: impl FnMut(&str) -> Option<OsString>) -> Result<Self> {
        let named = PathBuf::from(environment(HOME_VARIABLE).unwrap_or_default());
        if named.is_absolute() {
            return Ok(Self(named));
        }
        // A relative path would lead into whatever checkout is being built.
        if !named.as_os_str().is_empty() {
            let problem = format!("{HOME_VARIABLE} is `{}`", named.display());
            return Err(Error::malformed(problem).advise("give an absolute path"));
        }
        let absolute =
            |name: &str| Some(PathBuf::from(environment(name)?)).filter(|path| path.is_absolute());
        match host::data_folder(absolute) {
            Some(folder) => Ok(Self(folder.join("llvm-components"))),
            None => {
                let error = Error::new(
                    ErrorKind::ToolchainMissing,
                    "there is no home folder for toolchains",
                );
                Err(error.advise(format!("set {HOME_VARIABLE}")))
            }
        }
    }

    /// Its own folder.
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// The folder that has one folder for each toolchain.
    pub fn toolchains_folder(&self) -> PathBuf {
        self.0.join("toolchains")
    }

    /// All that are installed. The newest come first, and among those the ones with most extras.
    pub fn toolchains(&self) -> Vec<Toolchain> {
        let mut all = Vec::new();
        for entry in std::fs::read_dir(self.toolchains_folder())
            .into_iter()
            .flatten()
            .flatten()
        {
            all.extend(Toolchain::at(entry.path()));
        }
        all.sort_by_cached_key(|one| {
            let rank = Reverse((one.version.clone(), one.description.with.len()));
            (rank, one.folder.clone())
        });
        all
    }

    /// The folder of an installed toolchain with exactly the packages that are `wanted`. If none
    /// are, it is the first with that version and at least those extras.
    pub fn find(&self, wanted: &Description) -> Option<PathBuf> {
        if let Some(name) = wanted.folder_name() {
            let found = Toolchain::at(self.toolchains_folder().join(name))?;
            if found.description.own_packages() != wanted.own_packages() {
                return None;
            }
            return Some(found.folder);
        }
        let fits = |one: &Toolchain| {
            let has = |extra| one.description.with.contains(extra);
            wanted.version.matches(&one.version) && wanted.with.iter().all(has)
        };
        Some(self.toolchains().into_iter().find(fits)?.folder)
    }

    /// The same, but with no more extras than are `wanted`. A pin of it would make everyone download those.
    pub fn find_exact(&self, wanted: &Description) -> Option<PathBuf> {
        if wanted.own_packages().is_some() {
            return self.find(wanted);
        }
        let fits = |one: &Toolchain| {
            wanted.version.matches(&one.version) && one.description.with == wanted.with
        };
        Some(self.toolchains().into_iter().find(fits)?.folder)
    }
}

impl Toolchain {
    /// `None` if the folder has no record, or is not named as that says. A toolchain that is being
    /// installed is in such a folder, and so is a copy that the user has made.
    pub fn at(folder: PathBuf) -> Option<Self> {
        let description = Description::read(&folder.join(RECORD_FILE)).ok()?;
        if *folder.file_name()? != *description.folder_name()? {
            return None;
        }
        let version = description.version.as_version()?;
        Some(Self {
            folder,
            version,
            description,
        })
    }

    /// The name of its folder.
    pub fn name(&self) -> String {
        self.description.folder_name().unwrap_or_default()
    }

    /// LLVM's prefix in a toolchain's folder. conda's packages for Windows have it further down.
    pub fn prefix_in(folder: &Path) -> PathBuf {
        if cfg!(windows) {
            return folder.join("Library");
        }
        folder.to_owned()
    }
}
