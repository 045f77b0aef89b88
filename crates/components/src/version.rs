//! LLVM's version strings, and requirements on them.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::{Error, Result};

/// A version such as `19.1.7`, `19.0.0git` or `20.1.0-rc1`, which is printed as it was written.
///
/// Versions are ordered by their numbers. Among those with the same numbers, a development version
/// comes first, then each release candidate, and then the release.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    numbers: semver::Version,
    stage: Stage,
    written: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Development,
    Candidate(u64),
    Release,
}

impl Stage {
    /// A suffix that is not known, such as `+libcxx`, is a vendor's mark on a release.
    fn of(suffix: &str) -> Self {
        let suffix = suffix.trim_start_matches(['-', '~']);
        if suffix.starts_with("git") || suffix.starts_with("svn") {
            return Self::Development;
        }
        let Some(rest) = suffix.strip_prefix("rc") else {
            return Self::Release;
        };
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        Self::Candidate(rest[..digits].parse().unwrap_or(0))
    }
}

impl Version {
    /// The release: 19 in `19.1.7`.
    pub fn major(&self) -> u64 {
        self.numbers.major
    }

    /// The 1 in `19.1.7`.
    pub fn minor(&self) -> u64 {
        self.numbers.minor
    }

    /// The 7 in `19.1.7`.
    pub fn patch(&self) -> u64 {
        self.numbers.patch
    }

    /// Whether the two differ at most in their suffixes.
    pub(crate) fn has_numbers_of(&self, other: &Self) -> bool {
        self.numbers == other.numbers
    }

    /// Whether it was built between two releases, as `19.0.0git` was.
    #[cfg(all(feature = "catalog", feature = "symbols"))]
    pub(crate) fn is_development(&self) -> bool {
        self.stage == Stage::Development
    }

    /// What follows the numbers, such as `git`.
    pub(crate) fn suffix(&self) -> &str {
        self.written.trim_start_matches(is_numeric)
    }
}

fn is_numeric(letter: char) -> bool {
    letter.is_ascii_digit() || letter == '.'
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let suffix = written.trim_start_matches(is_numeric);
        let numeric = &written[..written.len() - suffix.len()];
        let number = |index: usize| numeric.split('.').nth(index)?.parse::<u64>().ok();
        let Some(major) = number(0) else {
            let problem = format!("`{written}` is not a version such as 19.1.7");
            return Err(Error::malformed(problem));
        };
        Ok(Self {
            numbers: semver::Version::new(major, number(1).unwrap_or(0), number(2).unwrap_or(0)),
            stage: Stage::of(suffix),
            written: written.to_owned(),
        })
    }
}

impl Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.written)
    }
}

/// A semver requirement such as `>=17, <21`. A bare `19` or `19.1` means the versions that start
/// with those numbers.
///
/// ```
/// # use llvm_components_resolver::Requirement;
/// let requirement: Requirement = ">=20".parse()?;
/// assert!(requirement.matches(&"20.1.0-rc1".parse()?));
/// # Ok::<(), llvm_components_resolver::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    comparators: semver::VersionReq,
    written: String,
}

impl Requirement {
    /// Whether the numbers of `version` satisfy this.
    pub fn matches(&self, version: &Version) -> bool {
        self.comparators.matches(&version.numbers)
    }

    /// The version that a bare `19` or `19.1.7` starts with. `None` if it has an operator.
    pub fn as_version(&self) -> Option<Version> {
        if !self.written.chars().all(is_numeric) {
            return None;
        }
        self.written.parse().ok()
    }

    /// The newest of some releases that it allows, or else the first that it names.
    pub(crate) fn newest_release_in(&self, releases: RangeInclusive<u64>) -> Option<u64> {
        // A release's last version is N.0.x up to LLVM 17, and N.1.x from then on.
        let last_of = |major| semver::Version::new(major, u64::from(major > 17), u64::MAX);
        let mut allowed = releases.filter(|&major| self.comparators.matches(&last_of(major)));
        let named = self.comparators.comparators.first();
        allowed.next_back().or(named.map(|first| first.major))
    }
}

impl FromStr for Requirement {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let written = written.trim();
        // To semver, a bare `19.1` would also allow `19.2`.
        let is_bare = written.chars().all(is_numeric);
        let operator = if is_bare { "=" } else { "" };
        let parsed = semver::VersionReq::parse(&format!("{operator}{written}"));
        let comparators = parsed.map_err(|cause| {
            let problem = format!(
                "`{written}` is not a version requirement such as `19` or `>=17, <21`: {cause}"
            );
            Error::malformed(problem).caused_by(cause)
        })?;
        Ok(Self {
            comparators,
            written: written.to_owned(),
        })
    }
}

impl From<Version> for Requirement {
    /// Exactly the numbers of that version.
    fn from(version: Version) -> Self {
        let numbers = version.numbers.to_string();
        numbers.parse().expect("three numbers are a requirement")
    }
}

impl Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_comes_after_its_candidates() {
        let rising = "19.1.7 20.1.0git 20.1.0rc 20.1.0-rc2 20.1.0-rc10 20.1.0 20.1.1-rc1";
        let versions: Vec<Version> = rising.split(' ').map(|one| one.parse().unwrap()).collect();
        for pair in versions.windows(2) {
            assert!(pair[0] < pair[1], "{pair:?}");
        }
    }

    #[test]
    fn a_requirement_ignores_suffixes() {
        for (written, wanted) in [
            ("20.1.0-rc1", "20.1.0"),
            ("18.1.0rc", ">=18.1"),
            ("19.0.0git", "19"),
            ("18.1.7+libcxx", "18.1.7"),
        ] {
            let version: Version = written.parse().unwrap();
            assert_eq!(version.to_string(), written);
            assert!(
                wanted.parse::<Requirement>().unwrap().matches(&version),
                "{written}"
            );
        }
    }

    #[test]
    fn a_bare_requirement_fixes_the_numbers_that_it_gives() {
        let matches = |wanted: &str, version: &str| {
            wanted
                .parse::<Requirement>()
                .unwrap()
                .matches(&version.parse().unwrap())
        };
        assert!(matches("19", "19.1.7") && matches("19.1", "19.1.7"));
        assert!(
            !matches("19", "20.1.0") && !matches("19.0", "19.1.7") && !matches("19.1.6", "19.1.7")
        );
    }
}
