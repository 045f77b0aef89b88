//! The `cache` command.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use llvm_components_cache::{Configuration, LocalStorage, Setting, Usage};
use llvm_components_ninja::stand_in::find_shim;
use serde_json::{Value, json};

use super::{cache_settings, cache_stats};
use crate::cache_flags::CacheFlags;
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
    caching: CacheFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Verb {
    /// Show how much it holds, its hits and misses, and what was uncacheable
    Stats,
    /// Set the counts of `stats` to zero
    ResetStats,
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
            Verb::Stats => self.print_stats(&configuration),
            Verb::ResetStats => Ok(storage_of(&configuration)?.reset_stats()?),
            Verb::Trim => {
                let storage = storage_of(&configuration)?;
                self.print_usage(&storage, storage.trim()?)
            }
            Verb::Clear => {
                let storage = storage_of(&configuration)?;
                self.print_usage(&storage, storage.clear()?)
            }
        }
    }

    fn print_usage(&self, storage: &LocalStorage, removed: Usage) -> Result<()> {
        if self.format.is_json() {
            return output::print_json(&usage_json(storage, removed)?);
        }
        let mut rows = usage_rows(storage)?;
        rows.push(["removed".into(), described(removed)]);
        output::print(output::table(&rows))
    }

    fn print_stats(&self, configuration: &Configuration) -> Result<()> {
        let storage = storage_of(configuration)?;
        let mut stats = storage.stats()?;
        let vouched = configuration.vouched();
        stats.forget_vouched(&vouched);
        if self.format.is_json() {
            let mut json = usage_json(&storage, Usage::default())?;
            cache_stats::add_json(&stats, &mut json);
            return output::print_json(&json);
        }
        let mut rows = usage_rows(&storage)?;
        rows.extend(cache_stats::totals(&stats));
        output::print(output::table(&rows) + &cache_stats::details(&stats, &vouched))
    }
}

fn usage_rows(storage: &LocalStorage) -> Result<Vec<[String; 2]>> {
    Ok(vec![
        ["folder".into(), storage.path().display().to_string()],
        ["holds".into(), described(storage.usage()?)],
        ["limit".into(), size_text(storage.limit()?)],
    ])
}

fn usage_json(storage: &LocalStorage, removed: Usage) -> Result<Value> {
    let usage = storage.usage()?;
    Ok(json!({
        "folder": storage.path().to_string_lossy(),
        "files": usage.files,
        "bytes": usage.bytes,
        "limit": storage.limit()?,
        "removed_files": removed.files,
        "removed_bytes": removed.bytes,
    }))
}

fn storage_of(configuration: &Configuration) -> Result<LocalStorage> {
    let Some(storage) = LocalStorage::configured(configuration)? else {
        bail!("there is no cache; name its folder with {}", Setting::Cache);
    };
    Ok(storage)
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
