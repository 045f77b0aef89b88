//! `build --depfile`: tells Make, Ninja or Meson when a recipe's build has something to do.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use clap::Args;
use llvm_components_recipes::pipeline::Summary;
use llvm_components_recipes::{Depfile, Planned};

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
        let Some(file) = &self.depfile else {
            return Ok(());
        };
        let depfile = Depfile {
            file,
            stamp: self.stamp.as_deref(),
            watches_outputs: self.watch_outputs,
            source,
            program: &std::env::current_exe()?,
            working_folder: &std::env::current_dir().unwrap_or_default(),
            started: begun,
        };
        Ok(depfile.write(planned, summary)?)
    }
}
