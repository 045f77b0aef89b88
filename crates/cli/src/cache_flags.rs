//! The flags that say where results are cached.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use llvm_components_cache::{Configuration, NestedEnvironment, SHIM_VARIABLE, Setting, Settings};

use crate::environment;

/// The values are read by the cache's crate, so that a flag and its variable take the same.
#[derive(Args, Default)]
#[command(next_help_heading = "Caching")]
pub struct CacheFlags {
    /// Keep results in DIR, and take them from there. Every flag of this kind has a variable, such
    /// as LLVM_COMPONENTS_CACHE, and most can be in the configuration file; see `cache settings`
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// How large the cache may grow. It remembers that [default: what it remembers, else 5G]
    #[arg(long, value_name = "SIZE")]
    cache_size: Option<String>,
    /// Make the paths below DIR relative in commands, so that another checkout gets hits
    #[arg(long, value_name = "DIR")]
    base_dir: Option<PathBuf>,
    /// Vouch that this program or script does not depend on the clock, randomness or the machine,
    /// so that its results can be cached. Give its name or the end of its path
    #[arg(long, value_name = "NAME")]
    pure: Vec<String>,
    /// Run every command again, and replace its entry in the cache
    #[arg(long)]
    rebuild: bool,
    /// Run the commands that would hit, and fail if their outputs differ from the cache's
    #[arg(long)]
    verify_cache: bool,
    /// Share results through a server of the Remote Execution API, at grpc://HOST:PORT,
    /// grpcs://HOST:PORT or unix:///PATH
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    /// The address of the workers, if it is not that of --remote
    #[arg(long, value_name = "URL")]
    remote_executor: Option<String>,
    /// Which of the server's instances to use
    #[arg(long, value_name = "NAME")]
    remote_instance: Option<String>,
    /// Send this header with every call. Put a token in the variable or a file instead, where other users
    /// cannot see it
    #[arg(long, value_name = "NAME=VALUE")]
    remote_header: Vec<String>,
    /// Send the token in this file as `authorization: Bearer TOKEN`
    #[arg(long, value_name = "FILE")]
    remote_token_file: Option<PathBuf>,
    /// Get the headers from this program, by Bazel's credential helper protocol
    #[arg(long, value_name = "PROGRAM")]
    remote_credential_helper: Option<PathBuf>,
    /// Trust the authorities in this PEM file instead of the system's
    #[arg(long, value_name = "FILE")]
    remote_ca: Option<PathBuf>,
    /// The PEM file of this client's certificate
    #[arg(long, value_name = "FILE")]
    remote_cert: Option<PathBuf>,
    /// The PEM file of that certificate's key
    #[arg(long, value_name = "FILE")]
    remote_key: Option<PathBuf>,
    /// Take results from the server, and give it none
    #[arg(long, value_name = "on|off", require_equals = true)]
    #[arg(num_args = 0..=1, default_missing_value = "on")]
    remote_read_only: Option<String>,
    /// Go on without the server once a small call takes this long [default: 4]
    #[arg(long, value_name = "SECONDS")]
    remote_timeout: Option<String>,
    /// Run commands on the server's workers. With `auto`, short ones still use this machine
    #[arg(long, value_name = "auto|always|off", require_equals = true)]
    #[arg(num_args = 0..=1, default_missing_value = "auto")]
    remote_exec: Option<String>,
    /// Have N commands with the workers at once, besides those of -j [default: 32]
    #[arg(long, value_name = "N")]
    remote_jobs: Option<String>,
    /// A property that a worker must have
    #[arg(long, value_name = "NAME=VALUE")]
    remote_platform: Vec<String>,
    /// Send this machine's tools, or use those of the worker's image [default: sent]
    #[arg(long, value_name = "sent|image")]
    remote_tools: Option<String>,
}

impl CacheFlags {
    /// These flags, with the variables, the shim and the configuration file below them.
    pub fn load(&self) -> Result<Configuration> {
        let flag = |setting| self.flag(setting);
        Ok(Configuration::load(flag, environment::variable)?)
    }

    /// The same, as if `shim` had started this program.
    pub fn load_with_shim(&self, shim: &Path) -> Result<Configuration> {
        let variable = |name: &str| {
            if name == SHIM_VARIABLE {
                return Some(shim.into());
            }
            environment::variable(name)
        };
        Ok(Configuration::load(|setting| self.flag(setting), variable)?)
    }

    /// The settings of a `build.ninja`'s build, and what the builds that it starts need of them.
    pub fn load_for_manifest(&self) -> Result<(Settings, NestedEnvironment)> {
        let configuration = self.load()?;
        Ok((
            configuration.settings()?,
            configuration.for_nested_builds()?,
        ))
    }

    /// One of the settings that has its flag here.
    pub fn any_given(&self) -> Option<Setting> {
        let mut settings = Setting::ALL.iter().copied();
        settings.find(|&setting| self.flag(setting).is_some())
    }

    pub fn flag(&self, setting: Setting) -> Option<OsString> {
        let path = |value: &Option<PathBuf>| value.clone().map(OsString::from);
        let text = |value: &Option<String>| value.clone().map(OsString::from);
        match setting {
            Setting::Cache => path(&self.cache),
            Setting::CacheSize => text(&self.cache_size),
            Setting::BaseDir => path(&self.base_dir),
            Setting::Pure => lines(&self.pure),
            Setting::Rebuild if self.rebuild => Some("on".into()),
            Setting::VerifyCache if self.verify_cache => Some("on".into()),
            Setting::Remote => text(&self.remote),
            Setting::Executor => text(&self.remote_executor),
            Setting::Instance => text(&self.remote_instance),
            Setting::Headers => lines(&self.remote_header),
            Setting::TokenFile => path(&self.remote_token_file),
            Setting::CredentialHelper => path(&self.remote_credential_helper),
            Setting::Authorities => path(&self.remote_ca),
            Setting::Certificate => path(&self.remote_cert),
            Setting::Key => path(&self.remote_key),
            Setting::ReadOnly => text(&self.remote_read_only),
            Setting::Timeout => text(&self.remote_timeout),
            Setting::Exec => text(&self.remote_exec),
            Setting::Jobs => text(&self.remote_jobs),
            Setting::Platform => lines(&self.remote_platform),
            Setting::Tools => text(&self.remote_tools),
            _ => None,
        }
    }
}

fn lines(values: &[String]) -> Option<OsString> {
    if values.is_empty() {
        return None;
    }
    Some(values.join("\n").into())
}
