//! The `cache` command.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use llvm_components_cache::{Configuration, Folder, Setting, Usage};
use serde_json::json;

use super::cache_settings;
use super::caching::Caching;
use crate::ninja::find_shim;
use crate::output::{self, Format};

#[derive(Args)]
pub struct CacheCommand {
    /// What to do
    #[arg(value_enum)]
    verb: Verb,
    /// Take the settings of this Ninja shim too: the folder given to `shim`, or its bin/ninja
    #[arg(long, value_name = "PATH")]
    shim: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    caching: Caching,
}

#[derive(Clone, Copy, ValueEnum)]
enum Verb {
    /// Show how much it holds
    Stats,
    /// Remove what has been unused for longest, until it is within its size. A --cache-size counts
    /// this once
    Trim,
    /// Remove every result, and keep the size limit
    Clear,
    /// Show every caching setting, and where it came from
    Settings,
}

impl CacheCommand {
    pub fn run(&self) -> Result<()> {
        let configuration = match &self.shim {
            Some(path) => self.caching.load_with_shim(&find_shim(path)?)?,
            None => self.caching.load()?,
        };
        match self.verb {
            Verb::Settings => cache_settings::print(&configuration, &self.format),
            Verb::Stats => self.print_usage(&folder_of(&configuration)?, None),
            Verb::Trim => {
                let folder = folder_of(&configuration)?;
                self.print_usage(&folder, Some(folder.trim()?))
            }
            Verb::Clear => {
                let folder = folder_of(&configuration)?;
                self.print_usage(&folder, Some(folder.clear()?))
            }
        }
    }

    fn print_usage(&self, folder: &Folder, removed: Option<Usage>) -> Result<()> {
        let usage = folder.usage()?;
        let limit = folder.limit()?;
        if self.format.is_json() {
            return output::print_json(&json!({
                "folder": folder.path().to_string_lossy(),
                "files": usage.files,
                "bytes": usage.bytes,
                "limit": limit,
                "removed_files": removed.unwrap_or_default().files,
                "removed_bytes": removed.unwrap_or_default().bytes,
            }));
        }
        let mut rows = vec![
            ["folder".into(), folder.path().display().to_string()],
            ["holds".into(), described(usage)],
            ["limit".into(), size_text(limit)],
        ];
        if let Some(removed) = removed {
            rows.push(["removed".into(), described(removed)]);
        }
        output::print(output::table(&rows))
    }
}

fn folder_of(configuration: &Configuration) -> Result<Folder> {
    let Some(folder) = configuration.folder()? else {
        bail!("there is no cache; name its folder with {}", Setting::Cache);
    };
    Ok(folder)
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
