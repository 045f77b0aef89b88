//! LLVM's version strings, and requirements on them.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::{Error, ErrorKind, Result};

/// A version such as `19.1.7`, `19.0.0git` or `20.1.0-rc1`: ordered by its numbers, printed as written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    numbers: semver::Version,
    written: String,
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
        let numeric = written
            .split(|letter| !is_numeric(letter))
            .next()
            .unwrap_or_default();
        let mut parts = numeric.split('.').map(|part| part.parse().ok());
        let mut next = || parts.next().flatten();
        let major = next().ok_or_else(|| {
            Error::new(
                ErrorKind::Malformed,
                format!("`{written}` is not a version such as 19.1.7"),
            )
        })?;
        let numbers = semver::Version::new(major, next().unwrap_or(0), next().unwrap_or(0));
        Ok(Self {
            numbers,
            written: written.to_owned(),
        })
    }
}

impl Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.written)
    }
}

/// A semver requirement such as `>=17, <21`. A bare `19` or `19.1` means the versions that start so.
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
}

impl FromStr for Requirement {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let written = written.trim();
        let operator = if written.chars().all(is_numeric) {
            "="
        } else {
            ""
        };
        let comparators = format!("{operator}{written}").parse().map_err(|cause| {
            let message = format!(
                "`{written}` is not a version requirement such as `19` or `>=17, <21`: {cause}"
            );
            Error::new(ErrorKind::Malformed, message)
        })?;
        Ok(Self {
            comparators,
            written: written.to_owned(),
        })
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
    fn suffixes_are_printed_but_not_compared() {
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
