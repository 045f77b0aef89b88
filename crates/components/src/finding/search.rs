//! Chooses one LLVM among those installed, and says why each other one was passed over.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::env::{consts::EXE_SUFFIX, split_paths};
use std::ffi::OsString;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::places::{self, Absence};
use crate::platform::same_machine;
use crate::root::Root;
use crate::{Error, ErrorKind, Llvm, Requirement, Result, Version, cmake};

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

/// A place that has been looked at.
struct Sighting {
    location: PathBuf,
    origin: Origin,
    package: Result<PathBuf>,
    version: Option<Version>,
}

/// What to look for, and where.
///
/// The order is the named location, `LLVM_COMPONENTS_PREFIX`, each `llvm-config` on `PATH` (never run), and then
/// the usual places, newest first. A location that is named, by the caller or else by the variable, is the only one
/// that counts; with just a requirement, the variable is the first candidate among others.
#[derive(Clone, Debug, Default)]
pub struct Search {
    location: Option<PathBuf>,
    requirement: Option<Requirement>,
    sysroot: Option<PathBuf>,
    triple: Option<String>,
    prefix_variable: Option<PathBuf>,
    path: Vec<PathBuf>,
    places: Option<Vec<PathBuf>>,
    conda_prefix: Option<PathBuf>,
}

impl Search {
    /// A search in this environment. Pass `|name| std::env::var_os(name)` for the process's own.
    pub fn new(mut environment: impl FnMut(&str) -> Option<OsString>) -> Self {
        let mut variable = |name: &str| environment(name).filter(|value| !value.is_empty());
        let folders = |list: OsString| split_paths(&list).collect();
        Self {
            prefix_variable: variable(PREFIX_VARIABLE).map(PathBuf::from),
            path: variable("PATH").map(folders).unwrap_or_default(),
            places: variable(PLACES_VARIABLE).map(folders),
            conda_prefix: variable("CONDA_PREFIX").map(PathBuf::from),
            ..Self::default()
        }
    }

    /// Takes the LLVM at a prefix, a CMake folder or an `llvm-config`, which may be a bare name on `PATH`.
    pub fn at(self, location: impl Into<PathBuf>) -> Self {
        Self {
            location: Some(location.into()),
            ..self
        }
    }

    /// Takes only an LLVM whose version matches.
    pub fn require(self, requirement: Requirement) -> Self {
        Self {
            requirement: Some(requirement),
            ..self
        }
    }

    /// Looks inside another machine's file system and nowhere else. The environment is then ignored.
    pub fn sysroot(self, folder: impl Into<PathBuf>) -> Self {
        let Self {
            location,
            requirement,
            triple,
            ..
        } = self;
        Self {
            sysroot: Some(folder.into()),
            location,
            requirement,
            triple,
            ..Self::default()
        }
    }

    /// Takes only an LLVM that can be linked into a program for this triple, in LLVM's or Rust's spelling.
    pub fn for_machine(self, triple: impl Into<String>) -> Self {
        Self {
            triple: Some(triple.into()),
            ..self
        }
    }

    /// Whether something was asked for, so that finding no LLVM must not be answered with another.
    pub fn is_explicit(&self) -> bool {
        self.named().is_some()
            || self.requirement.is_some()
            || self.sysroot.is_some()
            || self.triple.is_some()
    }

    /// Reads the chosen LLVM. If there is none, the error lists each candidate and where else it looked.
    pub fn find(&self) -> Result<Llvm> {
        let root = Root::new(self.sysroot.as_deref())?;
        let (mut passed_over, mut kind) = (String::new(), ErrorKind::NotFound);
        for sighting in self.sightings(&root) {
            let place = sighting.location.display();
            match self.read(&sighting, &root) {
                Err(error) if self.named().is_some() => {
                    let by = if sighting.origin == Origin::Environment {
                        " (from LLVM_COMPONENTS_PREFIX)"
                    } else {
                        ""
                    };
                    let unusable = Error::new(
                        error.kind(),
                        format!("no usable LLVM at {place}{by}: {error}"),
                    );
                    return Err(if error.kind() == ErrorKind::NotFound {
                        unusable
                    } else {
                        error
                    });
                }
                Err(error) if self.can_pass_over(&sighting, &error) => {
                    passed_over += &format!("\n  {place}: {error}");
                    kind = if kind == ErrorKind::NotFound {
                        error.kind()
                    } else {
                        kind
                    };
                }
                result => return result,
            }
        }
        let wanted = self
            .requirement
            .as_ref()
            .map_or(String::new(), |requirement| {
                format!(" that matches `{requirement}`")
            });
        let places: Vec<String> = self
            .places()
            .iter()
            .map(|place| place.display().to_string())
            .collect();
        let looked = match root.sysroot() {
            Some(sysroot) => format!("under {} in", sysroot.display()),
            None => format!("at {PREFIX_VARIABLE}, for llvm-config on PATH, and in"),
        };
        let advice = "install LLVM's development package, or name the prefix of one";
        let message = format!(
            "found no LLVM{wanted}{passed_over}\nlooked {looked} {}\n{advice}",
            places.join(", ")
        );
        Err(Error::new(kind, message))
    }

    /// Every installation in sight, in the order of choice.
    pub fn candidates(&self) -> Result<Vec<Candidate>> {
        let root = Root::new(self.sysroot.as_deref())?;
        let mut outranked: Option<String> = None;
        let candidates = self.sightings(&root).map(|sighting| {
            let outcome = self.read(&sighting, &root);
            let passed_over = outcome
                .as_ref()
                .err()
                .map(Error::to_string)
                .or_else(|| outranked.clone());
            if self.named().is_some()
                || outcome
                    .as_ref()
                    .err()
                    .is_none_or(|error| !self.can_pass_over(&sighting, error))
            {
                outranked.get_or_insert_with(|| match sighting.origin {
                    Origin::Named => "another is named".to_owned(),
                    Origin::Environment => format!("{PREFIX_VARIABLE} comes first"),
                    Origin::Path => "the llvm-config on PATH comes first".to_owned(),
                    Origin::UsualPlace => "the newest comes first".to_owned(),
                });
            }
            Candidate {
                location: sighting.location,
                version: sighting.version,
                origin: sighting.origin,
                passed_over,
            }
        });
        Ok(candidates.collect())
    }

    /// The first place in the order of choice that has an LLVM without development files, and what to say of it.
    #[cfg(feature = "inspect")]
    pub(crate) fn first_runtime_only(&self) -> Result<Option<(PathBuf, String)>> {
        let root = Root::new(self.sysroot.as_deref())?;
        let mut sightings = self.sightings(&root).take(if self.named().is_some() {
            1
        } else {
            usize::MAX
        });
        Ok(sightings.find_map(|Sighting { location, .. }| {
            let version = places::version_in_name(&location);
            let is_wanted = self
                .requirement
                .as_ref()
                .is_none_or(|wanted| version.is_some_and(|version| wanted.matches(&version)));
            match places::package_at(&location, &root) {
                Err(Absence::RuntimeOnly(reason)) if is_wanted => Some((location, reason)),
                _ => None,
            }
        }))
    }

    fn named(&self) -> Option<&Path> {
        self.location.as_deref().or(self
            .prefix_variable
            .as_deref()
            .filter(|_| self.requirement.is_none()))
    }

    /// A damaged LLVM that would have been chosen is an error, since taking another would hide the damage.
    fn can_pass_over(&self, sighting: &Sighting, error: &Error) -> bool {
        let might_be_wanted = self.requirement.is_none() && sighting.origin == Origin::Path;
        error.kind() == ErrorKind::NotFound || sighting.version.is_none() && !might_be_wanted
    }

    fn read(&self, sighting: &Sighting, root: &Root) -> Result<Llvm> {
        if let (Some(requirement), Some(version)) = (&self.requirement, &sighting.version)
            && !requirement.matches(version)
        {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("its version {version} does not match `{requirement}`"),
            ));
        }
        let llvm = Llvm::read(
            sighting.package.as_ref().map_err(Error::clone)?,
            root.clone(),
        )?;
        let host = &llvm.settings().host_triple;
        match self
            .triple
            .as_ref()
            .filter(|triple| !same_machine(triple, host))
        {
            Some(triple) => Err(Error::new(
                ErrorKind::NotFound,
                format!("it is built for {host}, not for {triple}"),
            )),
            None => Ok(llvm),
        }
    }

    fn places(&self) -> Vec<PathBuf> {
        let others = self
            .conda_prefix
            .clone()
            .or(self.sysroot.as_ref().map(|_| "/".into()));
        self.places.clone().unwrap_or_else(|| {
            places::USUAL
                .iter()
                .map(PathBuf::from)
                .chain(others)
                .collect()
        })
    }

    /// Lazy, so that a search that ends early does not read the rest.
    fn sightings<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = Sighting> + 'a {
        let on_path = |name: PathBuf| {
            self.path
                .iter()
                .map(move |folder| folder.join(&name))
                .filter(|file| file.is_file())
        };
        let named = self.location.iter().map(move |location| {
            let is_bare_name = location.components().count() == 1 && !location.exists();
            let program = on_path(location.clone())
                .take(usize::from(is_bare_name))
                .next();
            (
                program.unwrap_or_else(|| root.as_typed(location)),
                Origin::Named,
            )
        });
        let environment = self
            .prefix_variable
            .iter()
            .map(|prefix| (prefix.clone(), Origin::Environment));
        let programs = on_path(format!("llvm-config{EXE_SUFFIX}").into())
            .map(|program| (program, Origin::Path));
        let usual = std::iter::once_with(move || {
            let mut prefixes: Vec<PathBuf> = self
                .places()
                .iter()
                .flat_map(|pattern| places::expand(pattern, root))
                .collect();
            prefixes.sort_by_cached_key(|prefix| {
                let read = |file: PathBuf| {
                    cmake::package_version(&file)
                        .ok()
                        .or_else(|| places::version_in_name(prefix))
                };
                let version = places::package_under(prefix, root).and_then(read);
                let wanted = self
                    .requirement
                    .as_ref()
                    .zip(version.as_ref())
                    .is_some_and(|(wanted, found)| wanted.matches(found));
                Reverse((wanted, version))
            });
            prefixes
                .into_iter()
                .filter_map(move |prefix| sight(prefix, Origin::UsualPlace, root))
        });
        let mut seen = HashSet::new();
        let first = named
            .chain(environment)
            .chain(programs)
            .filter_map(|(location, origin)| sight(location, origin, root));
        first
            .chain(usual.flatten())
            .filter(move |sighting| seen.insert(sighting.location.clone()))
    }
}

/// What is at `location`. `None` where a mere guess finds nothing.
fn sight(location: PathBuf, origin: Origin, root: &Root) -> Option<Sighting> {
    match places::package_at(&location, root) {
        Ok(package) => {
            let version = cmake::package_version(&package);
            let location = places::prefix_of(package.parent()?);
            let likely = version
                .clone()
                .ok()
                .or_else(|| places::version_in_name(&location));
            Some(Sighting {
                location,
                origin,
                version: likely,
                package: version.map(|_| package),
            })
        }
        Err(Absence::Nothing(_)) if origin == Origin::UsualPlace => None,
        // Any system's `/usr` has a few of LLVM's files, which belong to installations that are listed on their own.
        Err(Absence::RuntimeOnly(_))
            if origin == Origin::UsualPlace && location.ends_with("usr") =>
        {
            None
        }
        Err(absence) => {
            let package = Err(Error::new(ErrorKind::NotFound, absence.reason()));
            Some(Sighting {
                location,
                origin,
                version: None,
                package,
            })
        }
    }
}
