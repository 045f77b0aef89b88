//! The crate's one error: a kind for programs and a whole message for people.

use std::fmt::Display;
use std::io;
use std::path::Path;

use llvm_components_support::{Failure, impl_error};

/// What went wrong, for a caller that wants to react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No usable LLVM is where it was looked for.
    NotFound,
    /// The first `llvm-config` on `PATH` is of an LLVM that cannot be used. No other is taken in
    /// its place.
    UnusableOnPath,
    /// A toolchain is pinned or asked for, and is not installed. No other LLVM is taken in its place.
    ToolchainMissing,
    /// A file cannot be read.
    Io,
    /// A file or a value is cut short, too large or not understood.
    Malformed,
    /// A name is close to a component's, but is none.
    Misspelt,
    /// A name is like no component's.
    UnknownComponent,
    /// A name belongs to a target that this LLVM did not build.
    TargetNotBuilt,
    /// A name is a component in other releases of LLVM only.
    OtherRelease,
    /// A library that the request needs is not on disk.
    MissingLibrary,
    /// Libraries depend on each other, so they have no link order.
    Cycle,
    /// A catalog was asked for something that only an installation has.
    NeedsInstallation,
    /// A name belongs to a package, such as Clang's, that is not installed.
    MissingPackage,
    /// A package is built on another version of LLVM.
    VersionMismatch,
    /// The request contradicts itself, needs a Cargo feature that is off, or depends on a part of a
    /// package file that only CMake can follow.
    Unsupported,
}

/// A failure, worded to be shown as it is. `Debug` prints the same text, since build scripts
/// unwrap.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Failure<ErrorKind>);

impl_error!(0);

impl Error {
    /// The message without its advice.
    pub fn problem(&self) -> &str {
        self.0.problem()
    }

    /// What to do. The message ends with this.
    pub fn advice(&self) -> Option<&str> {
        self.0.advice()
    }

    pub(crate) fn new(kind: ErrorKind, problem: impl Display) -> Self {
        Self(Failure::new(kind, problem))
    }

    pub(crate) fn malformed(problem: impl Display) -> Self {
        Self::new(ErrorKind::Malformed, problem)
    }

    pub(crate) fn not_found(problem: impl Display) -> Self {
        Self::new(ErrorKind::NotFound, problem)
    }

    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        Self(Failure::io(ErrorKind::Io, "read", path, cause))
    }

    /// Starts the message with `FILE:LINE: `.
    pub(crate) fn at(self, file: &Path, line: u32) -> Self {
        Self(self.0.at(file, line))
    }

    /// Records a file that the message names already.
    pub(crate) fn about(self, file: &Path) -> Self {
        Self(self.0.about(Some(file), None))
    }

    pub(crate) fn advise(self, advice: impl Display) -> Self {
        Self(self.0.advise(advice))
    }

    pub(crate) fn advise_below(self, advice: impl Display) -> Self {
        Self(self.0.advise_below(advice))
    }

    pub(crate) fn caused_by(self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self(self.0.caused_by(cause))
    }
}
