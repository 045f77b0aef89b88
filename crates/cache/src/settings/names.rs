//! The name of each setting as a flag, as a variable and as a key.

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
    Pure,
    Rebuild,
    VerifyCache,
    Remote,
    Executor,
    Instance,
    Headers,
    TokenFile,
    CredentialHelper,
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
    /// Every setting, in the order of the manual.
    pub const ALL: &[Self] = &[
        Self::Cache,
        Self::CacheSize,
        Self::BaseDir,
        Self::Pure,
        Self::Rebuild,
        Self::VerifyCache,
        Self::Remote,
        Self::Executor,
        Self::Instance,
        Self::Headers,
        Self::TokenFile,
        Self::CredentialHelper,
        Self::Authorities,
        Self::Certificate,
        Self::Key,
        Self::ReadOnly,
        Self::Timeout,
        Self::Exec,
        Self::Jobs,
        Self::Platform,
        Self::Tools,
    ];

    /// Its flag, such as `--cache`.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Cache => "--cache",
            Self::CacheSize => "--cache-size",
            Self::BaseDir => "--base-dir",
            Self::Pure => "--pure",
            Self::Rebuild => "--rebuild",
            Self::VerifyCache => "--verify-cache",
            Self::Remote => "--remote",
            Self::Executor => "--remote-executor",
            Self::Instance => "--remote-instance",
            Self::Headers => "--remote-header",
            Self::TokenFile => "--remote-token-file",
            Self::CredentialHelper => "--remote-credential-helper",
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

    /// Its key in the configuration file, such as `cache`.
    pub fn key(self) -> &'static str {
        self.flag().trim_start_matches('-')
    }

    /// Its variable, such as `LLVM_COMPONENTS_CACHE`.
    pub fn variable(self) -> String {
        let name = self.key().replace('-', "_");
        format!("LLVM_COMPONENTS_{}", name.to_ascii_uppercase())
    }

    /// Whether it asks for something once, and so cannot be in a file or a shim.
    pub(super) fn is_for_one_build(self) -> bool {
        matches!(self, Self::Rebuild | Self::VerifyCache)
    }

    pub(super) fn is_about_server(self) -> bool {
        self.key().starts_with(Self::Remote.key())
    }

    pub(super) fn is_credential(self) -> bool {
        matches!(
            self,
            Self::Headers | Self::TokenFile | Self::CredentialHelper
        )
    }

    pub(super) fn is_list(self) -> bool {
        matches!(self, Self::Pure | Self::Headers | Self::Platform)
    }

    pub(super) fn is_path(self) -> bool {
        matches!(
            self,
            Self::Cache
                | Self::BaseDir
                | Self::TokenFile
                | Self::CredentialHelper
                | Self::Authorities
                | Self::Certificate
                | Self::Key
        )
    }
}

/// It shows both names, since either may have given the value.
impl Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} ({})", self.flag(), self.variable())
    }
}
