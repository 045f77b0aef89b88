//! Looks at each place where an LLVM may be, in the order of choice. Chooses nothing.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::env::consts::EXE_SUFFIX;
use std::env::split_paths;
use std::ffi::OsString;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use llvm_components_support::files_on_path;

use super::Root;
use super::places::{self, Absence, Source};
use super::wrapper::{Wrappers, is_foreign_script};
use crate::{Error, Requirement, Result, Version, host, reading};

/// The environment variable that chooses an LLVM.
pub const PREFIX_VARIABLE: &str = "LLVM_COMPONENTS_PREFIX";

/// The environment variable whose folders replace the usual places.
const PLACES_VARIABLE: &str = "LLVM_COMPONENTS_SEARCH_PATH";

/// How a candidate was found, in falling priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The caller named it.
    Named,
    /// `LLVM_COMPONENTS_PREFIX` names it.
    Environment,
    /// Its `llvm-config` is on `PATH`.
    Path,
    /// It is in one of the usual places.
    UsualPlace,
}

impl Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Named => "named",
            Self::Environment => PREFIX_VARIABLE,
            Self::Path => "PATH",
            Self::UsualPlace => "usual place",
        })
    }
}

/// A place that has been looked at.
pub(super) struct Sighting {
    /// The prefix, or what was looked at if it has no package.
    pub location: PathBuf,
    pub origin: Origin,
    pub source: Result<Source>,
    pub version: Option<Version>,
    /// Why there is no source, if that is not because of damage.
    #[cfg_attr(not(feature = "inspect"), allow(dead_code))]
    pub absence: Option<Absence>,
    /// Whether this is an `llvm-config` that stands for an LLVM which cannot be used.
    pub is_broken_llvm_config: bool,
}

/// What the caller and the environment say of where to look.
#[derive(Clone, Debug, Default)]
pub(super) struct Hints {
    pub named: Option<PathBuf>,
    pub prefix_variable: Option<PathBuf>,
    pub wrappers: Wrappers,
    path: Option<OsString>,
    places_variable: Option<Vec<PathBuf>>,
    /// This is empty if no environment was given.
    places_of_host: Vec<PathBuf>,
}

impl Hints {
    pub fn new(mut environment: impl FnMut(&str) -> Option<OsString>) -> Self {
        let mut variable = |name: &str| environment(name).filter(|value| !value.is_empty());
        let folders = |list: OsString| split_paths(&list).collect();
        Self {
            named: None,
            prefix_variable: variable(PREFIX_VARIABLE).map(PathBuf::from),
            wrappers: Wrappers::new(&mut variable),
            path: variable("PATH"),
            places_variable: variable(PLACES_VARIABLE).map(folders),
            places_of_host: host::usual_places(|name| variable(name).map(PathBuf::from)),
        }
    }

    /// Keeps only what the caller has named.
    pub fn forget_environment(&mut self) {
        *self = Self {
            named: self.named.take(),
            ..Self::default()
        };
    }

    /// The patterns of the usual places.
    pub fn usual_places(&self, root: &Root) -> Vec<PathBuf> {
        if let Some(places) = &self.places_variable {
            return places.clone();
        }
        if root.sysroot().is_some() {
            let patterns = host::UNIX_PLACES.into_iter().chain(["/"]);
            return patterns.map(PathBuf::from).collect();
        }
        if self.places_of_host.is_empty() {
            return host::usual_places(|_| None);
        }
        self.places_of_host.clone()
    }

    /// Each installation once. This is lazy, so a search that ends early does not read the rest.
    pub fn sightings<'a>(
        &'a self,
        requirement: Option<&'a Requirement>,
        root: &'a Root,
    ) -> impl Iterator<Item = Sighting> + 'a {
        let named = self.named.iter();
        let named = named.map(|typed| (self.meant_by(typed, root), Origin::Named));
        let of_variable = self.prefix_variable.iter();
        let of_variable = of_variable.map(|prefix| (prefix.clone(), Origin::Environment));
        let on_path = self.on_path(format!("llvm-config{EXE_SUFFIX}").into());
        let on_path = on_path.map(|program| (program, Origin::Path));
        let usual = std::iter::once_with(move || self.usual_prefixes(requirement, root));
        let usual = usual.flatten().map(|prefix| (prefix, Origin::UsualPlace));

        let locations = named.chain(of_variable).chain(on_path).chain(usual);
        let mut seen = HashSet::new();
        locations
            .filter_map(|(location, origin)| self.look_at(location, origin, root))
            .filter(move |sighting| seen.insert(sighting.location.clone()))
    }

    /// A bare name that is no file here means a program on `PATH`.
    fn meant_by(&self, typed: &Path, root: &Root) -> PathBuf {
        let is_bare_name = typed.components().count() == 1 && !typed.exists();
        if is_bare_name && let Some(program) = self.on_path(typed.to_owned()).next() {
            return program;
        }
        root.as_typed(typed)
    }

    fn on_path(&self, name: PathBuf) -> impl Iterator<Item = PathBuf> {
        let lists = self.path.iter();
        lists.flat_map(move |list| files_on_path(list, name.clone()))
    }

    /// Those that meet the requirement come first, and among them the newest.
    fn usual_prefixes(&self, requirement: Option<&Requirement>, root: &Root) -> Vec<PathBuf> {
        let mut prefixes = Vec::new();
        for pattern in self.usual_places(root) {
            prefixes.extend(places::expand(&pattern, root));
        }
        prefixes.sort_by_cached_key(|prefix| {
            let version = version_under(prefix, root);
            let is_wanted = match (requirement, &version) {
                (Some(requirement), Some(version)) => requirement.matches(version),
                _ => false,
            };
            Reverse((is_wanted, version))
        });
        prefixes
    }

    /// What is at `location`. `None` where a mere guess finds nothing.
    fn look_at(&self, location: PathBuf, origin: Origin, root: &Root) -> Option<Sighting> {
        let mut absence = match places::source_at(&location, root) {
            Ok(source) => return Some(self.look_past_script(location, source, origin, root)),
            Err(absence) => absence,
        };
        let is_worth_listing = match absence {
            Absence::Nothing(_) => false,
            // Any system's `/usr` has a few of LLVM's files, whose installations are listed already.
            Absence::RuntimeOnly { .. } => !location.ends_with("usr"),
        };
        if origin == Origin::UsualPlace && !is_worth_listing {
            return None;
        }

        let mut is_broken_llvm_config = false;
        if origin != Origin::UsualPlace
            && root.sysroot().is_none()
            && let Some(program) = places::llvm_config_at(&location)
            && !self.wrappers.leads_nowhere(&program)
        {
            is_broken_llvm_config = true;
            if origin == Origin::Path && program.is_relative() {
                // Such a folder is a part of whatever checkout the user is in.
                absence = absence.after("it is not run, since its folder on PATH is relative, and");
            } else if self.wrappers.may_be_run {
                match self.wrappers.ask(&program) {
                    Ok(source) => return Some(look_at_source(source, origin, root)),
                    // If it cannot say, its place may tell more.
                    Err(Absence::Nothing(problem)) if is_worth_listing => {
                        absence = absence.after(&format!("{problem}; going by its place,"));
                    }
                    Err(answer) => absence = answer,
                }
            }
        }
        Some(look_at_absence(
            location,
            absence,
            origin,
            is_broken_llvm_config,
        ))
    }

    /// A script may stand for another LLVM than the one `around` it, so it is asked first. A prefix
    /// means the LLVM that is in it, whatever its `bin` has.
    fn look_past_script(
        &self,
        location: PathBuf,
        around: Source,
        origin: Origin,
        root: &Root,
    ) -> Sighting {
        let may_be_run = self.wrappers.may_be_run
            && origin != Origin::UsualPlace
            && root.sysroot().is_none()
            && !(origin == Origin::Path && location.is_relative());
        if !may_be_run || !is_foreign_script(&location) || self.wrappers.leads_nowhere(&location) {
            return look_at_source(around, origin, root);
        }
        match self.wrappers.ask(&location) {
            Ok(source) => look_at_source(source, origin, root),
            Err(Absence::Nothing(_)) => look_at_source(around, origin, root),
            Err(absence) => look_at_absence(location, absence, origin, true),
        }
    }
}

fn look_at_absence(
    location: PathBuf,
    absence: Absence,
    origin: Origin,
    is_broken_llvm_config: bool,
) -> Sighting {
    Sighting {
        location,
        origin,
        source: Err(Error::not_found(&absence)),
        version: None,
        absence: Some(absence),
        is_broken_llvm_config,
    }
}

fn version_under(prefix: &Path, root: &Root) -> Option<Version> {
    let source = match places::package_under(prefix, root) {
        Some(package) => Source::Package(package),
        None => places::bare_under(prefix, root)?,
    };
    let version = reading::version(&source, root).ok();
    version.or_else(|| places::version_in_name(prefix))
}

fn look_at_source(source: Source, origin: Origin, root: &Root) -> Sighting {
    let location = source.prefix();
    let (source, version) = match reading::version(&source, root) {
        Ok(version) => (Ok(source), Some(version)),
        Err(error) => (Err(error), places::version_in_name(&location)),
    };
    Sighting {
        location,
        origin,
        source,
        version,
        absence: None,
        is_broken_llvm_config: false,
    }
}
