//! Probes each location where an LLVM may be, in the order of choice. It chooses nothing.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::env::consts::EXE_SUFFIX;
use std::env::split_paths;
use std::ffi::OsString;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use llvm_components_support::files_on_path;

use super::location::{Unusable, expand, layout_at, llvm_config_at, version_in_name};
use super::wrapper::{Wrappers, is_foreign_script};
use crate::fs::root::Root;
use crate::read::layout::{Layout, bare_under, package_under};
use crate::read::open;
use crate::toolchain::{Home, PIN_FILE, Pin, Toolchain};
use crate::{Error, ErrorKind, Requirement, Result, Version, host};

/// The environment variable that chooses an LLVM.
pub const PREFIX_VARIABLE: &str = "LLVM_COMPONENTS_PREFIX";

/// The environment variable whose folders replace the usual places.
const PLACES_VARIABLE: &str = "LLVM_COMPONENTS_SEARCH_PATH";

/// How a candidate was found, in falling priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FoundBy {
    /// The caller named it.
    Named,
    /// `LLVM_COMPONENTS_PREFIX` names it.
    Environment,
    /// An `llvm-toolchain.toml` pins it.
    Pin,
    /// Its `llvm-config` is on `PATH`.
    Path,
    /// It is in one of the usual places.
    UsualPlace,
    /// It is an installed toolchain.
    Toolchain,
}

impl Display for FoundBy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Named => "named",
            Self::Environment => PREFIX_VARIABLE,
            Self::Pin => PIN_FILE,
            Self::Path => "PATH",
            Self::UsualPlace => "usual place",
            Self::Toolchain => "toolchain",
        })
    }
}

/// A location, and what was found there.
pub(super) struct Probe {
    /// The prefix, or what was looked at if it has no package.
    pub location: PathBuf,
    pub found_by: FoundBy,
    pub layout: Result<Layout>,
    pub version: Option<Version>,
    /// Why `layout` is an error, unless that is because of damage.
    #[cfg_attr(not(feature = "inspect"), allow(dead_code))]
    pub unusable: Option<Unusable>,
    /// Whether this is an `llvm-config` that stands for an LLVM which cannot be used.
    pub is_broken_llvm_config: bool,
}

/// What the caller and the environment say of where to look.
#[derive(Clone, Debug, Default)]
pub(super) struct Locations {
    pub named: Option<PathBuf>,
    pub prefix_variable: Option<PathBuf>,
    /// The folder whose pin counts.
    pub project: Option<PathBuf>,
    pub wrappers: Wrappers,
    /// `None` if no environment was given.
    home: Option<Result<Home>>,
    path: Option<OsString>,
    places_variable: Option<Vec<PathBuf>>,
    /// This is empty if no environment was given.
    places_of_host: Vec<PathBuf>,
}

impl Locations {
    pub fn new(mut environment: impl FnMut(&str) -> Option<OsString>) -> Self {
        let mut variable = |name: &str| environment(name).filter(|value| !value.is_empty());
        let folders = |list: OsString| split_paths(&list).collect();
        Self {
            named: None,
            prefix_variable: variable(PREFIX_VARIABLE).map(PathBuf::from),
            project: None,
            home: Some(Home::new(&mut variable)),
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
    pub fn probe<'a>(
        &'a self,
        requirement: Option<&'a Requirement>,
        root: &'a Root,
    ) -> impl Iterator<Item = Probe> + 'a {
        let named = self.named.iter();
        let named = named.map(|typed| (self.meant_by(typed, root), FoundBy::Named));
        let of_variable = self.prefix_variable.iter();
        let of_variable = of_variable.map(|prefix| (prefix.clone(), FoundBy::Environment));
        let on_path = self.on_path(format!("llvm-config{EXE_SUFFIX}").into());
        let on_path = on_path.map(|program| (program, FoundBy::Path));
        let usual = std::iter::once_with(move || self.usual_prefixes(requirement, root));
        let usual = usual.flatten().map(|prefix| (prefix, FoundBy::UsualPlace));

        let installed = std::iter::once_with(|| self.toolchain_prefixes());
        let installed = installed
            .flatten()
            .map(|prefix| (prefix, FoundBy::Toolchain));

        let probe_at = move |(location, found_by)| self.probe_at(location, found_by, root);
        let chosen = named.chain(of_variable).filter_map(probe_at);
        let pinned = std::iter::once_with(|| self.probe_pin(root)).flatten();
        let others = on_path.chain(usual).chain(installed).filter_map(probe_at);
        let mut seen = HashSet::new();
        let all = chosen.chain(pinned).chain(others);
        all.filter(move |probe| seen.insert(probe.location.clone()))
    }

    fn toolchain_prefixes(&self) -> Vec<PathBuf> {
        let Some(Ok(home)) = &self.home else {
            return Vec::new();
        };
        let toolchains = home.toolchains();
        toolchains
            .iter()
            .map(|one| Toolchain::prefix_in(&one.folder))
            .collect()
    }

    /// The toolchain that the project pins. If that cannot be had, the location is the pin's file.
    fn probe_pin(&self, root: &Root) -> Option<Probe> {
        let home = self.home.as_ref()?;
        let file = Pin::file_for(self.project.as_ref()?)?;
        let mut version = None;
        let probe = Pin::read(file.clone()).and_then(|pin| {
            version = pin.description.version.as_version();
            let folder = pin.toolchain_in(home.as_ref().map_err(Error::clone)?)?;
            match layout_at(&Toolchain::prefix_in(&folder), root) {
                Ok(layout) => Ok(probe_layout(layout, FoundBy::Pin, root)),
                Err(unusable) => {
                    let problem = format!(
                        "the pinned toolchain {} is damaged: {unusable}",
                        folder.display()
                    );
                    let error = Error::new(ErrorKind::ToolchainMissing, problem);
                    Err(error.advise_below(
                        "remove it with `llvm-components toolchain remove`, and install it again",
                    ))
                }
            }
        });
        Some(probe.unwrap_or_else(|error| Probe {
            location: file,
            found_by: FoundBy::Pin,
            layout: Err(error),
            version,
            unusable: None,
            is_broken_llvm_config: false,
        }))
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
            prefixes.extend(expand(&pattern, root));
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
    fn probe_at(&self, location: PathBuf, found_by: FoundBy, root: &Root) -> Option<Probe> {
        let mut unusable = match layout_at(&location, root) {
            Ok(layout) => return Some(self.probe_past_script(location, layout, found_by, root)),
            Err(unusable) => unusable,
        };
        let is_worth_listing = match unusable {
            Unusable::Nothing(_) => false,
            // Any system's `/usr` has a few of LLVM's files, whose installations are listed already.
            Unusable::RuntimeOnly { .. } => !location.ends_with("usr"),
        };
        if found_by == FoundBy::UsualPlace && !is_worth_listing {
            return None;
        }

        let mut is_broken_llvm_config = false;
        if found_by != FoundBy::UsualPlace
            && root.sysroot().is_none()
            && let Some(program) = llvm_config_at(&location)
            && !self.wrappers.leads_nowhere(&program)
        {
            is_broken_llvm_config = true;
            if found_by == FoundBy::Path && program.is_relative() {
                // Such a folder is a part of whatever checkout the user is in.
                unusable =
                    unusable.after("it is not run, since its folder on PATH is relative, and");
            } else if self.wrappers.may_be_run {
                match self.wrappers.ask(&program) {
                    Ok(layout) => return Some(probe_layout(layout, found_by, root)),
                    // If it cannot say, its place may tell more.
                    Err(Unusable::Nothing(problem)) if is_worth_listing => {
                        unusable = unusable.after(&format!("{problem}; going by its place,"));
                    }
                    Err(answer) => unusable = answer,
                }
            }
        }
        Some(probe_unusable(
            location,
            unusable,
            found_by,
            is_broken_llvm_config,
        ))
    }

    /// A script may stand for another LLVM than the one `around` it, so it is asked first. A prefix
    /// means the LLVM that is in it, whatever its `bin` has.
    fn probe_past_script(
        &self,
        location: PathBuf,
        around: Layout,
        found_by: FoundBy,
        root: &Root,
    ) -> Probe {
        let may_be_run = self.wrappers.may_be_run
            && found_by != FoundBy::UsualPlace
            && root.sysroot().is_none()
            && !(found_by == FoundBy::Path && location.is_relative());
        if !may_be_run || !is_foreign_script(&location) || self.wrappers.leads_nowhere(&location) {
            return probe_layout(around, found_by, root);
        }
        match self.wrappers.ask(&location) {
            Ok(layout) => probe_layout(layout, found_by, root),
            Err(Unusable::Nothing(_)) => probe_layout(around, found_by, root),
            Err(unusable) => probe_unusable(location, unusable, found_by, true),
        }
    }
}

fn probe_unusable(
    location: PathBuf,
    unusable: Unusable,
    found_by: FoundBy,
    is_broken_llvm_config: bool,
) -> Probe {
    Probe {
        location,
        found_by,
        layout: Err(Error::not_found(&unusable)),
        version: None,
        unusable: Some(unusable),
        is_broken_llvm_config,
    }
}

fn version_under(prefix: &Path, root: &Root) -> Option<Version> {
    let layout = match package_under(prefix, root) {
        Some(package) => Layout::Package(package),
        None => bare_under(prefix, root)?,
    };
    let version = open::version(&layout, root).ok();
    version.or_else(|| version_in_name(prefix))
}

fn probe_layout(layout: Layout, found_by: FoundBy, root: &Root) -> Probe {
    let location = layout.prefix();
    let (layout, version) = match open::version(&layout, root) {
        Ok(version) => (Ok(layout), Some(version)),
        Err(error) => (Err(error), version_in_name(&location)),
    };
    Probe {
        location,
        found_by,
        layout,
        version,
        unusable: None,
        is_broken_llvm_config: false,
    }
}
