//! The flags that say where results are kept, and the `cache` command.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use llvm_components_cache::{Folder, Setting, Settings, Usage};
use llvm_components_recipes::pipeline::Summary;
use serde_json::json;

use crate::output::{self, Format};

#[derive(Args, Default)]
struct Local {
    /// Keep results in DIR, and take them from there. Every flag of this kind has a variable, such
    /// as LLVM_COMPONENTS_CACHE
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// How large the cache may grow [default: 5G]
    #[arg(long, value_name = "SIZE")]
    cache_size: Option<String>,
}

/// The values are read by the cache's crate, so that a flag and its variable take the same.
#[derive(Args, Default)]
#[command(next_help_heading = "Caching")]
pub struct Caching {
    #[command(flatten)]
    local: Local,
    /// Make the paths below DIR relative in commands, so that another checkout gets hits
    #[arg(long, value_name = "DIR")]
    base_dir: Option<PathBuf>,
    /// Share results through a server of the Remote Execution API
    #[arg(long, value_name = "grpc[s]://HOST:PORT")]
    remote: Option<String>,
    /// Which of the server's instances to use
    #[arg(long, value_name = "NAME")]
    remote_instance: Option<String>,
    /// Send this header with every call. Put a token in the variable instead, where other users
    /// cannot see it
    #[arg(long, value_name = "NAME=VALUE")]
    remote_header: Vec<String>,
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
    #[arg(long)]
    remote_read_only: bool,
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

impl Local {
    fn flag(&self, setting: Setting) -> Option<OsString> {
        match setting {
            Setting::Cache => self.cache.clone().map(OsString::from),
            Setting::CacheSize => self.cache_size.clone().map(OsString::from),
            _ => None,
        }
    }
}

impl Caching {
    /// A flag counts in place of its variable.
    pub fn settings(&self) -> Result<Settings> {
        let text_of = |setting: Setting| self.flag(setting).or(variable(setting));
        Ok(Settings::read(text_of)?)
    }

    fn flag(&self, setting: Setting) -> Option<OsString> {
        let path = |value: &Option<PathBuf>| value.clone().map(OsString::from);
        let text = |value: &Option<String>| value.clone().map(OsString::from);
        match setting {
            Setting::BaseDir => path(&self.base_dir),
            Setting::Remote => text(&self.remote),
            Setting::Instance => text(&self.remote_instance),
            Setting::Headers => lines(&self.remote_header),
            Setting::Authorities => path(&self.remote_ca),
            Setting::Certificate => path(&self.remote_cert),
            Setting::Key => path(&self.remote_key),
            Setting::ReadOnly if self.remote_read_only => Some("1".into()),
            Setting::Timeout => text(&self.remote_timeout),
            Setting::Exec => text(&self.remote_exec),
            Setting::Jobs => text(&self.remote_jobs),
            Setting::Platform => lines(&self.remote_platform),
            Setting::Tools => text(&self.remote_tools),
            _ => self.local.flag(setting),
        }
    }
}

fn variable(setting: Setting) -> Option<OsString> {
    std::env::var_os(setting.variable())
}

fn lines(values: &[String]) -> Option<OsString> {
    if values.is_empty() {
        return None;
    }
    Some(values.join("\n").into())
}

/// What a build's last line says after the number of commands that ran.
pub fn sources_of_outputs(summary: &Summary) -> String {
    let mut text = String::new();
    if summary.remote > 0 {
        text += &format!(", {} of them on workers", summary.remote);
    }
    if summary.cached > 0 {
        text += &format!(", {} from the cache", summary.cached);
    }
    text
}

#[derive(Args)]
pub struct Upkeep {
    /// What to do
    #[arg(value_enum)]
    chore: Chore,
    #[command(flatten)]
    local: Local,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Chore {
    /// Show how much it holds
    Stats,
    /// Remove what has been unused for longest, until it is within its size
    Trim,
    /// Remove every result
    Clear,
}

impl Upkeep {
    pub fn run(&self) -> Result<()> {
        let settings = Settings::read(|setting| match setting {
            Setting::Cache | Setting::CacheSize => self.local.flag(setting).or(variable(setting)),
            _ => None,
        })?;
        let Some(path) = &settings.folder else {
            bail!("there is no cache; name its folder with {}", Setting::Cache);
        };
        let folder = Folder::new(path, settings.size_limit);
        let removed = match self.chore {
            Chore::Stats => None,
            Chore::Trim => Some(folder.trim()?),
            Chore::Clear => Some(folder.clear()?),
        };
        let usage = folder.usage()?;
        if self.format.is_json() {
            return output::print_json(&json!({
                "folder": folder.path().to_string_lossy(),
                "files": usage.files,
                "bytes": usage.bytes,
                "limit": settings.size_limit,
                "removed_files": removed.unwrap_or_default().files,
                "removed_bytes": removed.unwrap_or_default().bytes,
            }));
        }
        let mut rows = vec![
            ["folder".into(), folder.path().display().to_string()],
            ["holds".into(), described(usage)],
            ["limit".into(), size_text(settings.size_limit)],
        ];
        if let Some(removed) = removed {
            rows.push(["removed".into(), described(removed)]);
        }
        output::print(output::table(&rows))
    }
}

fn described(usage: Usage) -> String {
    format!("{} in {} files", size_text(usage.bytes), usage.files)
}

fn size_text(bytes: u64) -> String {
    let bytes = bytes as f64;
    if bytes >= 1e9 {
        format!("{:.1} GB", bytes / 1e9)
    } else if bytes >= 1e6 {
        format!("{:.1} MB", bytes / 1e6)
    } else {
        format!("{:.0} kB", bytes / 1e3)
    }
}
