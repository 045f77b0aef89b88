//! Chooses one LLVM among those installed, and says why each other one was passed over.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::candidates::{Locations, Probe};
use crate::fs::root::Root;
use crate::model::search_paths::SearchPaths;
use crate::platform::{Machine, is_this_machine};
use crate::read::open;
use crate::toolchain::how_to_get;
use crate::{Error, ErrorKind, FoundBy, Llvm, PREFIX_VARIABLE, Requirement, Result, Version};

/// An installation that a search came across.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// Its prefix, or what was looked at if it has no package.
    pub location: PathBuf,
    /// Its version, if that could be read.
    pub version: Option<Version>,
    /// How it was found.
    pub found_by: FoundBy,
    /// Why it was passed over. `None` for the chosen one.
    pub passed_over: Option<String>,
}

/// What to look for, and where.
///
/// It takes the first LLVM that fits, in this order:
///
/// 1. The one at the location given to [`Search::at`]. No other is tried.
/// 2. The one that `LLVM_COMPONENTS_PREFIX` names. No other is tried unless there is a
///    [requirement](Search::require).
/// 3. The toolchain that is [pinned](Search::in_project). No other is tried unless there is a
///    requirement that the pin does not meet.
/// 4. That of each `llvm-config` on `PATH`. If the first has no usable LLVM, no other is tried
///    unless there is a requirement.
/// 5. Those in the usual places, newest first.
/// 6. The installed [toolchains](crate::toolchain), newest first.
#[derive(Clone, Debug, Default)]
pub struct Search {
    locations: Locations,
    search_paths: SearchPaths,
    requirement: Option<Requirement>,
    pub(crate) sysroot: Option<PathBuf>,
    triple: Option<String>,
}

impl Search {
    /// A search in this environment. Pass `|name| std::env::var_os(name)` for the process's own.
    pub fn new(mut environment: impl FnMut(&str) -> Option<OsString>) -> Self {
        Self {
            locations: Locations::new(&mut environment),
            search_paths: SearchPaths::new(environment),
            ..Self::default()
        }
    }

    /// Takes the LLVM at a prefix, a CMake folder or an `llvm-config`, which may be a bare name on
    /// `PATH`.
    pub fn at(mut self, location: impl Into<PathBuf>) -> Self {
        self.locations.named = Some(location.into());
        self
    }

    /// Takes what `--llvm` takes: a [requirement](Search::require), or else a
    /// [location](Search::at). What looks like a mistyped requirement is an error.
    pub fn version_or_location(self, choice: &Path) -> Result<Self> {
        let text = choice.to_string_lossy();
        let has_operator = text.trim().starts_with(['<', '>', '=', '~', '^']);
        match text.parse() {
            Ok(requirement) => Ok(self.require(requirement)),
            Err(error) if has_operator && !text.contains('/') => Err(error),
            Err(_) => Ok(self.at(choice)),
        }
    }

    /// Lets it run an `llvm-config` whose place does not tell its LLVM, such as the wrapper of a
    /// Python package, to ask for that LLVM's folders. Otherwise it starts no program, and such a
    /// wrapper is an error. Nothing is run under a [sysroot](Search::sysroot).
    pub fn ask_wrappers(mut self) -> Self {
        self.locations.wrappers.may_be_run = true;
        self
    }

    /// Heeds the `llvm-toolchain.toml` in this absolute folder, or the nearest one above it. No pin
    /// counts under a [sysroot](Search::sysroot).
    pub fn in_project(mut self, folder: impl Into<PathBuf>) -> Self {
        self.locations.project = Some(folder.into());
        self
    }

    /// Takes only an LLVM whose version matches.
    pub fn require(mut self, requirement: Requirement) -> Self {
        self.requirement = Some(requirement);
        self
    }

    /// Looks inside another machine's file system and nowhere else. The environment is ignored.
    pub fn sysroot(mut self, folder: impl Into<PathBuf>) -> Self {
        self.sysroot = Some(folder.into());
        self.locations.forget_environment();
        self.search_paths.forget_environment();
        self
    }

    /// Looks for packages such as Clang's under this prefix, before those that lie beside LLVM.
    pub fn package_prefix(mut self, prefix: impl Into<PathBuf>) -> Self {
        self.search_paths.named.push(prefix.into());
        self
    }

    /// Takes only an LLVM that can be linked into a program for this triple, which may be in LLVM's
    /// or Rust's spelling.
    pub fn for_machine(mut self, triple: impl Into<String>) -> Self {
        self.triple = Some(triple.into());
        self
    }

    /// Whether something was asked for, so that finding no LLVM must not be answered with another.
    #[cfg(feature = "llvm-config")]
    pub(crate) fn is_explicit(&self) -> bool {
        self.tries_only_one()
            || self.requirement.is_some()
            || self.sysroot.is_some()
            || self.triple.is_some()
    }

    /// Reads the chosen LLVM. If there is none, the error lists each candidate and where else it
    /// looked.
    pub fn find(&self) -> Result<Llvm> {
        let root = Root::new(self.sysroot.as_deref())?;
        let mut passed_over = Vec::new();
        for probe in self.probe(&root) {
            let error = match self.read(&probe, &root) {
                Ok(llvm) => return Ok(llvm),
                Err(error) => error,
            };
            if self.tries_only_one() && error.kind() == ErrorKind::NotFound {
                return Err(self.unusable_at(&probe, &error));
            }
            if self.is_meant_but_broken(&probe) {
                return Err(unusable_on_path(&probe, &error));
            }
            if !self.can_pass_over(&probe, &error) {
                return Err(error);
            }
            passed_over.push((probe.location, error));
        }
        Err(self.found_none(&passed_over, &root))
    }

    /// Every installation in sight, in the order of choice.
    pub fn candidates(&self) -> Result<Vec<Candidate>> {
        let root = Root::new(self.sysroot.as_deref())?;
        let mut candidates = Vec::new();
        // How the candidate was found at which `find` would have stopped.
        let mut stopped_at: Option<FoundBy> = None;
        for probe in self.probe(&root) {
            let mut passed_over =
                stopped_at.map(|chosen| why_it_comes_first(chosen, probe.found_by));
            let mut stops_here = true;
            if let Err(error) = self.read(&probe, &root) {
                passed_over = Some(error.to_string());
                stops_here = !self.can_pass_over(&probe, &error);
            }
            if stops_here && stopped_at.is_none() {
                stopped_at = Some(probe.found_by);
            }
            candidates.push(Candidate {
                location: probe.location,
                version: probe.version,
                found_by: probe.found_by,
                passed_over,
            });
        }
        Ok(candidates)
    }

    /// After [`Self::find`] has failed: the problem and the advice for the LLVM that would have
    /// been chosen if it had its development files.
    #[cfg(feature = "inspect")]
    pub(crate) fn find_runtime_only(&self) -> Result<Option<(String, String)>> {
        use super::location::{Unusable, version_in_name};

        let root = Root::new(self.sysroot.as_deref())?;
        for probe in self.probe(&root) {
            let is_wanted = match (&self.requirement, version_in_name(&probe.location)) {
                (None, _) => true,
                (Some(requirement), Some(version)) => requirement.matches(&version),
                (Some(_), None) => false,
            };
            if is_wanted && let Some(Unusable::RuntimeOnly { problem, advice }) = &probe.unusable {
                let problem = format!("{}: {problem}", probe.location.display());
                return Ok(Some((problem, advice.clone())));
            }
            if self.tries_only_one() || self.is_meant_but_broken(&probe) {
                break;
            }
        }
        Ok(None)
    }

    fn probe<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = Probe> + 'a {
        self.locations.probe(self.requirement.as_ref(), root)
    }

    fn tries_only_one(&self) -> bool {
        let variable_decides =
            self.locations.prefix_variable.is_some() && self.requirement.is_none();
        self.locations.named.is_some() || variable_decides
    }

    /// Whether this is the `llvm-config` that the user gets by typing that, and its LLVM is not
    /// usable. It says nothing of which LLVM a cross build is meant to take.
    fn is_meant_but_broken(&self, probe: &Probe) -> bool {
        probe.found_by == FoundBy::Path
            && probe.is_broken_llvm_config
            && self.requirement.is_none()
            && self.triple.as_deref().is_none_or(is_this_machine)
    }

    /// A damaged LLVM that would have been chosen ends the search, since taking another would hide
    /// the damage.
    fn can_pass_over(&self, probe: &Probe, error: &Error) -> bool {
        if self.tries_only_one() || self.is_meant_but_broken(probe) {
            return false;
        }
        if error.kind() == ErrorKind::NotFound {
            return true;
        }
        if probe.found_by == FoundBy::Pin {
            return false;
        }
        // With no requirement, the first on `PATH` would have been chosen whatever its version.
        if self.requirement.is_none() && probe.found_by == FoundBy::Path {
            return false;
        }
        // Any other is chosen by its version. If that is unreadable, it had no claim.
        probe.version.is_none()
    }

    /// One that does not fit is an error of the kind `NotFound`.
    fn read(&self, probe: &Probe, root: &Root) -> Result<Llvm> {
        if let Some(requirement) = &self.requirement
            && let Some(version) = &probe.version
            && !requirement.matches(version)
        {
            let problem = format!("its version {version} does not match `{requirement}`");
            return Err(Error::not_found(problem));
        }
        let mut llvm = open::read(&probe.layout.clone()?, root.clone())?;
        llvm.search_paths = self.search_paths.clone();
        let host = &llvm.settings().host_triple;
        if let Some(triple) = &self.triple
            && Machine::of(triple) != Machine::of(host)
        {
            let problem = format!("it is built for {host}, not for {triple}");
            return Err(Error::not_found(problem));
        }
        Ok(llvm)
    }

    fn unusable_at(&self, probe: &Probe, error: &Error) -> Error {
        let mut place = probe.location.display().to_string();
        if probe.found_by == FoundBy::Environment {
            place += &format!(" (from {PREFIX_VARIABLE})");
        }
        let error = Error::not_found(format!("no usable LLVM at {place}: {error}"));
        if self.sysroot.is_some() {
            return error;
        }
        error.advise_below(format!(
            "to get one, {}",
            how_to_get(self.requirement.as_ref())
        ))
    }

    fn found_none(&self, passed_over: &[(PathBuf, Error)], root: &Root) -> Error {
        let mut problem = String::from("found no LLVM");
        if let Some(requirement) = &self.requirement {
            problem += &format!(" that matches `{requirement}`");
        }
        // If one was damaged, that is the more useful kind.
        let mut kind = ErrorKind::NotFound;
        for (location, error) in passed_over {
            problem += &format!("\n  {}: {error}", location.display());
            if kind == ErrorKind::NotFound {
                kind = error.kind();
            }
        }
        problem += &match root.sysroot() {
            Some(sysroot) => format!("\nlooked under {} in ", sysroot.display()),
            None => format!("\nlooked at {PREFIX_VARIABLE}, for llvm-config on PATH, and in "),
        };
        let places = self.locations.usual_places(root);
        let places: Vec<_> = places.iter().map(|place| place.to_string_lossy()).collect();
        problem += &places.join(", ");
        let error = Error::new(kind, problem);
        // A toolchain is for this machine.
        if root.sysroot().is_some() || !self.triple.as_deref().is_none_or(is_this_machine) {
            return error.advise_below(
                "install LLVM's development package for that machine, or name the prefix of one",
            );
        }
        let advice = how_to_get(self.requirement.as_ref());
        error.advise_below(format!("{advice}, or name the prefix of an LLVM"))
    }
}

fn unusable_on_path(probe: &Probe, error: &Error) -> Error {
    let program = probe.location.display();
    let problem = format!("the llvm-config on PATH, {program}, has no usable LLVM: {error}");
    Error::new(ErrorKind::UnusableOnPath, problem).advise_below(format!(
        "repair it, take it off PATH, or choose another LLVM with --llvm or {PREFIX_VARIABLE}\n\
         to get one, {}",
        how_to_get(None)
    ))
}

fn why_it_comes_first(chosen: FoundBy, other: FoundBy) -> String {
    match chosen {
        FoundBy::Named => "another is named".to_owned(),
        FoundBy::Environment => format!("{PREFIX_VARIABLE} comes first"),
        FoundBy::Pin => "the pinned toolchain comes first".to_owned(),
        FoundBy::Path => "the llvm-config on PATH comes first".to_owned(),
        FoundBy::UsualPlace if other == FoundBy::Toolchain => "toolchains come last".to_owned(),
        FoundBy::UsualPlace | FoundBy::Toolchain => "the newest comes first".to_owned(),
    }
}
