//! `build --depfile`: tells Make, Ninja or Meson when a recipe's build has something to do.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use clap::Args;
use llvm_components_recipes::Planned;
use llvm_components_recipes::pipeline::Summary;
use llvm_components_support::with_forward_slashes;

use crate::output::{self, FileKind};

#[derive(Args)]
#[command(next_help_heading = "Inside another build")]
pub struct Outside {
    /// Write a rule in Make's syntax with every file and folder that the build depends on
    #[arg(long, value_name = "FILE", conflicts_with_all = ["folder", "file", "dry_run"])]
    depfile: Option<PathBuf>,
    /// Touch this file once the build has succeeded, and make it the rule's target [default: the
    /// finished files]
    #[arg(long, value_name = "FILE", requires = "depfile")]
    stamp: Option<PathBuf>,
    /// Have the stamp depend on the finished files too, so that Make notices one that is removed
    #[arg(long, requires = "stamp")]
    watch_outputs: bool,
}

impl Outside {
    pub fn is_given(&self) -> bool {
        self.depfile.is_some()
    }

    /// Call this once a build that was `begun` then has succeeded.
    pub fn write(
        &self,
        planned: &Planned,
        summary: &Summary,
        source: &Path,
        begun: SystemTime,
    ) -> Result<()> {
        let Some(depfile) = &self.depfile else {
            return Ok(());
        };
        let mut watched = Vec::new();
        for path in planned.watched(summary, source, |_| true) {
            watched.push(std::path::absolute(path)?);
        }
        watched.push(std::env::current_exe()?);
        // If the first has a `=`, Make takes the whole line for the setting of a variable.
        watched.sort_by_key(|path| path.to_string_lossy().contains('='));
        let is_newer =
            |path: &PathBuf| path.is_file() && modified(path).is_some_and(|time| time > begun);
        let has_missed_edit = watched.iter().any(is_newer);
        let finished = planned
            .products
            .iter()
            .map(|product| planned.plan.root.join(&*product.path));
        let mut targets: Vec<PathBuf> = finished.collect();
        if self.watch_outputs {
            watched.append(&mut targets);
        }
        if let Some(stamp) = &self.stamp {
            targets = vec![stamp.clone()];
        } else if let Ok(here) = std::env::current_dir() {
            // Make and Ninja know a file only by the path that their rule has.
            for target in &mut targets {
                *target = target.strip_prefix(&here).unwrap_or(target).to_owned();
            }
        }
        output::write_file(depfile, rule(&targets, &watched)?, FileKind::Text)?;

        let Some(stamp) = &self.stamp else {
            return Ok(());
        };
        // The stamp may be new in a folder that is watched, so its time is set after it is made.
        let time = if has_missed_edit { Some(begun) } else { None };
        touch(stamp, time).with_context(|| format!("cannot touch {}", stamp.display()))
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// `None` is now. The file's content stays.
fn touch(path: &Path, time: Option<SystemTime>) -> std::io::Result<()> {
    std::fs::create_dir_all(path.with_file_name(""))?;
    let file = File::options().create(true).append(true).open(path)?;
    file.set_modified(time.unwrap_or_else(SystemTime::now))
}

fn rule(targets: &[PathBuf], watched: &[PathBuf]) -> Result<String> {
    let mut text = String::new();
    for target in targets {
        text += &format!("{} ", escaped(target)?);
    }
    text = format!("{}:", text.trim_end());
    let mut empty_rules = String::new();
    for path in watched {
        let name = escaped(path)?;
        text += &format!(" \\\n  {name}");
        // Without this, Make stops at a file that has since been removed.
        empty_rules += &format!("\n{name}:\n");
    }
    Ok(format!("{text}\n{empty_rules}"))
}

fn escaped(path: &Path) -> Result<String> {
    let text = with_forward_slashes(path);
    if text.contains(['\n', '\r', '\t', ';', '|']) {
        bail!("Make has no way to write the path {text:?}; rename it");
    }
    let text = text
        .replace('$', "$$")
        .replace(' ', "\\ ")
        .replace('#', "\\#");
    if cfg!(windows) {
        return Ok(text);
    }
    Ok(text.replace(':', "\\:"))
}
