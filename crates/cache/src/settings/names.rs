//! The name of each setting as a flag and as a variable.

use std::fmt::{self, Display};

/// Something that a user can set. [`Settings`](crate::Settings) and [`Remote`](crate::Remote) say
/// what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Setting {
    Cache,
    CacheSize,
    BaseDir,
    Remote,
    Instance,
    Headers,
    Authorities,
    Certificate,
    Key,
    ReadOnly,
    Timeout,
    Exec,
    Jobs,
    Platform,
    Tools,
}

impl Setting {
    /// Its flag, such as `--cache`.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Cache => "--cache",
            Self::CacheSize => "--cache-size",
            Self::BaseDir => "--base-dir",
            Self::Remote => "--remote",
            Self::Instance => "--remote-instance",
            Self::Headers => "--remote-header",
            Self::Authorities => "--remote-ca",
            Self::Certificate => "--remote-cert",
            Self::Key => "--remote-key",
            Self::ReadOnly => "--remote-read-only",
            Self::Timeout => "--remote-timeout",
            Self::Exec => "--remote-exec",
            Self::Jobs => "--remote-jobs",
            Self::Platform => "--remote-platform",
            Self::Tools => "--remote-tools",
        }
    }

    /// Its variable, such as `LLVM_COMPONENTS_CACHE`.
    pub fn variable(self) -> String {
        let name = self.flag().trim_start_matches('-').replace('-', "_");
        format!("LLVM_COMPONENTS_{}", name.to_ascii_uppercase())
    }
}

/// It shows both names, since either may have given the value.
impl Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} ({})", self.flag(), self.variable())
    }
}
