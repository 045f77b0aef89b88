//! What a check can find.

use std::fmt::Display;

use serde::Serialize;

use crate::{Error, ErrorKind};

/// A kind of thing that can be wrong with an installation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fault {
    /// It has no development files.
    RuntimeOnly,
    /// A package file or a library cannot be read.
    Damaged,
    /// Component libraries are not installed.
    MissingArchives,
    /// Polly is not installed.
    MissingPolly,
    /// A system library lacks its development package.
    MissingSystemLibrary,
    /// A link to libLLVM leads nowhere.
    DanglingLibllvm,
    /// The headers are not installed.
    MissingHeaders,
    /// The headers, the libraries and the package files are not all of one version.
    MixedVersions,
    /// The package names a path of the machine that built it.
    BakedInPath,
    /// A tool in `bin` is of another release.
    MixedTools,
    /// The archives hold bitcode, which only some linkers take.
    BitcodeArchives,
    /// It was built with libc++ where that is not the default.
    Libcxx,
    /// A package file is sound, but does something that only CMake can follow.
    NotFollowed,
    /// It has no CMake files, so `find_package` does not find it.
    NoCmakeFiles,
    /// There is no compiler to try a program with.
    NoCompiler,
    /// A small program did not compile, link or run.
    TrialFailed,
}

/// Something that is wrong, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub fault: Fault,
    /// Whether ordinary links fail. If not, only some components or other tools are affected.
    pub breaks_linking: bool,
    /// What is wrong.
    pub problem: String,
    /// What to do.
    pub advice: String,
}

impl Finding {
    pub(crate) fn fatal(fault: Fault, problem: impl Display, advice: impl Display) -> Self {
        Self {
            fault,
            breaks_linking: true,
            problem: problem.to_string(),
            advice: advice.to_string(),
        }
    }

    pub(crate) fn minor(fault: Fault, problem: impl Display, advice: impl Display) -> Self {
        Self {
            breaks_linking: false,
            ..Self::fatal(fault, problem, advice)
        }
    }

    /// `error` came from reading one of the installation's files.
    pub(crate) fn damaged(error: &Error) -> Self {
        let advice = error.advice().unwrap_or("install this LLVM again");
        let fault = match error.kind() {
            ErrorKind::Unsupported => Fault::NotFollowed,
            _ => Fault::Damaged,
        };
        Self::fatal(fault, error.problem(), advice)
    }

    /// A minor finding in the words of an error.
    pub(super) fn of_error(fault: Fault, error: &Error) -> Self {
        Self::minor(fault, error.problem(), error.advice().unwrap_or_default())
    }
}
