//! The name of each setting as a flag, as a variable and as a key.

use std::fmt::{self, Display};

/// Declares each setting once, with its flag.
macro_rules! settings {
    ($($name:ident => $flag:literal,)*) => {
        /// Something that a user can set. [`Settings`](crate::Settings) and
        /// [`Remote`](crate::Remote) say what each means.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Setting {
            $(#[doc = concat!("`", $flag, "`")] $name,)*
        }

        impl Setting {
            /// Every setting, in the order of the manual.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// Its flag, such as `--cache`.
            pub fn flag(self) -> &'static str {
                match self {
                    $(Self::$name => $flag,)*
                }
            }
        }
    };
}

settings! {
    Cache => "--cache",
    CacheSize => "--cache-size",
    BaseDir => "--base-dir",
    Pure => "--pure",
    Rebuild => "--rebuild",
    VerifyCache => "--verify-cache",
    Remote => "--remote",
    Executor => "--remote-executor",
    Instance => "--remote-instance",
    Headers => "--remote-header",
    TokenFile => "--remote-token-file",
    CredentialHelper => "--remote-credential-helper",
    Authorities => "--remote-ca",
    Certificate => "--remote-cert",
    Key => "--remote-key",
    ReadOnly => "--remote-read-only",
    Timeout => "--remote-timeout",
    Exec => "--remote-exec",
    Jobs => "--remote-jobs",
    Platform => "--remote-platform",
    Tools => "--remote-tools",
}

impl Setting {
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
