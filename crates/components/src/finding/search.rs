//! Chooses one LLVM among those installed, and says why each other one was passed over.

use std::ffi::OsString;
use std::path::PathBuf;

use super::sightings::{Hints, Sighting};
use super::{Origin, PREFIX_VARIABLE, Root, SearchPaths};
use crate::machine::{Machine, is_this_machine};
use crate::{Error, ErrorKind, Llvm, Requirement, Result, Version, reading};
#[cfg(feature = "inspect")]
use crate::{Finding, finding::places};

/// An installation that a search came across.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// Its prefix, or what was looked at if it has no package.
    pub location: PathBuf,
    /// Its version, if that could be read.
    pub version: Option<Version>,
    /// How it was found.
    pub origin: Origin,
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
/// 3. That of each `llvm-config` on `PATH`. If the first has no usable LLVM, no other is tried
///    unless there is a requirement.
/// 4. Those in the usual places, newest first.
#[derive(Clone, Debug, Default)]
pub struct Search {
    hints: Hints,
    search_paths: SearchPaths,
    requirement: Option<Requirement>,
    sysroot: Option<PathBuf>,
    triple: Option<String>,
}

impl Search {
    /// A search in this environment. Pass `|name| std::env::var_os(name)` for the process's own.
    pub fn new(mut environment: impl FnMut(&str) -> Option<OsString>) -> Self {
        Self {
            hints: Hints::new(&mut environment),
            search_paths: SearchPaths::new(environment),
            ..Self::default()
        }
    }

    /// Takes the LLVM at a prefix, a CMake folder or an `llvm-config`, which may be a bare name on
    /// `PATH`.
    pub fn at(mut self, location: impl Into<PathBuf>) -> Self {
        self.hints.named = Some(location.into());
        self
    }

    /// Lets it run an `llvm-config` whose place does not tell its LLVM, such as the wrapper of a
    /// Python package, to ask for that LLVM's folders. Otherwise it starts no program, and such a
    /// wrapper is an error. Nothing is run under a [sysroot](Search::sysroot).
    pub fn ask_wrappers(mut self) -> Self {
        self.hints.wrappers.may_be_run = true;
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
        self.hints.forget_environment();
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
    pub fn is_explicit(&self) -> bool {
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
        for sighting in self.sightings(&root) {
            let error = match self.read(&sighting, &root) {
                Ok(llvm) => return Ok(llvm),
                Err(error) => error,
            };
            if self.tries_only_one() && error.kind() == ErrorKind::NotFound {
                return Err(unusable(&sighting, &error));
            }
            if self.is_meant_but_broken(&sighting) {
                return Err(unusable_on_path(&sighting, &error));
            }
            if !self.can_pass_over(&sighting, &error) {
                return Err(error);
            }
            passed_over.push((sighting.location, error));
        }
        Err(self.found_none(&passed_over, &root))
    }

    /// Every installation in sight, in the order of choice.
    pub fn candidates(&self) -> Result<Vec<Candidate>> {
        let root = Root::new(self.sysroot.as_deref())?;
        let mut candidates = Vec::new();
        // The origin of the candidate at which `find` would have stopped.
        let mut stopped_at: Option<Origin> = None;
        for sighting in self.sightings(&root) {
            let mut passed_over = stopped_at.map(why_it_comes_first);
            let mut stops_here = true;
            if let Err(error) = self.read(&sighting, &root) {
                passed_over = Some(error.to_string());
                stops_here = !self.can_pass_over(&sighting, &error);
            }
            if stops_here && stopped_at.is_none() {
                stopped_at = Some(sighting.origin);
            }
            candidates.push(Candidate {
                location: sighting.location,
                version: sighting.version,
                origin: sighting.origin,
                passed_over,
            });
        }
        Ok(candidates)
    }

    /// As [`Llvm::doctor`], for the chosen LLVM, even if that cannot be read or has no development
    /// files.
    #[cfg(feature = "inspect")]
    pub fn doctor(&self, library_path: &[PathBuf]) -> Result<Vec<Finding>> {
        let error = match self.find().and_then(|llvm| llvm.doctor(library_path)) {
            Ok(findings) => return Ok(findings),
            Err(error) => error,
        };
        if !matches!(
            error.kind(),
            ErrorKind::NotFound | ErrorKind::UnusableOnPath
        ) {
            return Ok(vec![Finding::damaged(&error)]);
        }
        let root = Root::new(self.sysroot.as_deref())?;
        for sighting in self.sightings(&root) {
            let location = &sighting.location;
            let is_wanted = match (&self.requirement, places::version_in_name(location)) {
                (None, _) => true,
                (Some(requirement), Some(version)) => requirement.matches(&version),
                (Some(_), None) => false,
            };
            if let Some(places::Absence::RuntimeOnly { problem, advice }) = &sighting.absence
                && is_wanted
            {
                let problem = format!("{}: {problem}", location.display());
                return Ok(vec![Finding::runtime_only(problem, advice.clone())]);
            }
            if self.tries_only_one() || self.is_meant_but_broken(&sighting) {
                break;
            }
        }
        Err(error)
    }

    fn sightings<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = Sighting> + 'a {
        self.hints.sightings(self.requirement.as_ref(), root)
    }

    fn tries_only_one(&self) -> bool {
        let variable_decides = self.hints.prefix_variable.is_some() && self.requirement.is_none();
        self.hints.named.is_some() || variable_decides
    }

    /// Whether this is the `llvm-config` that the user gets by typing that, and its LLVM is not
    /// usable. It says nothing of which LLVM a cross build is meant to take.
    fn is_meant_but_broken(&self, sighting: &Sighting) -> bool {
        sighting.origin == Origin::Path
            && sighting.is_broken_llvm_config
            && self.requirement.is_none()
            && self.triple.as_deref().is_none_or(is_this_machine)
    }

    /// A damaged LLVM that would have been chosen ends the search, since taking another would hide
    /// the damage.
    fn can_pass_over(&self, sighting: &Sighting, error: &Error) -> bool {
        if self.tries_only_one() || self.is_meant_but_broken(sighting) {
            return false;
        }
        if error.kind() == ErrorKind::NotFound {
            return true;
        }
        // With no requirement, the first on `PATH` would have been chosen whatever its version.
        if self.requirement.is_none() && sighting.origin == Origin::Path {
            return false;
        }
        // Any other is chosen by its version. If that is unreadable, it had no claim.
        sighting.version.is_none()
    }

    /// One that does not fit is an error of the kind `NotFound`.
    fn read(&self, sighting: &Sighting, root: &Root) -> Result<Llvm> {
        if let Some(requirement) = &self.requirement
            && let Some(version) = &sighting.version
            && !requirement.matches(version)
        {
            let problem = format!("its version {version} does not match `{requirement}`");
            return Err(Error::not_found(problem));
        }
        let mut llvm = reading::read(&sighting.source.clone()?, root.clone())?;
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
        let places = self.hints.usual_places(root);
        let places: Vec<_> = places.iter().map(|place| place.to_string_lossy()).collect();
        problem += &places.join(", ");
        Error::new(kind, problem)
            .advise_below("install LLVM's development package, or name the prefix of one")
    }
}

fn unusable(sighting: &Sighting, error: &Error) -> Error {
    let mut place = sighting.location.display().to_string();
    if sighting.origin == Origin::Environment {
        place += &format!(" (from {PREFIX_VARIABLE})");
    }
    Error::not_found(format!("no usable LLVM at {place}: {error}"))
}

fn unusable_on_path(sighting: &Sighting, error: &Error) -> Error {
    let program = sighting.location.display();
    let problem = format!("the llvm-config on PATH, {program}, has no usable LLVM: {error}");
    Error::new(ErrorKind::UnusableOnPath, problem).advise_below(format!(
        "mend it, take it off PATH, or choose another LLVM with --llvm or {PREFIX_VARIABLE}"
    ))
}

fn why_it_comes_first(origin: Origin) -> String {
    match origin {
        Origin::Named => "another is named".to_owned(),
        Origin::Environment => format!("{PREFIX_VARIABLE} comes first"),
        Origin::Path => "the llvm-config on PATH comes first".to_owned(),
        Origin::UsualPlace => "the newest comes first".to_owned(),
    }
}
