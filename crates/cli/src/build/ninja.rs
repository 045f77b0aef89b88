//! `build -C`: a `build.ninja` that something else wrote.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use llvm_components_ninja::Manifest;
use llvm_components_recipes::pipeline::{self, Event, Receipt, Summary};

use super::running::{Driver, Running};
use crate::output;

/// A generator that has not settled by then never will.
const MAX_REGENERATIONS: usize = 10;

const OF_RECIPES: [&str; 9] = [
    "recipe", "source", "out", "target", "device", "set", "prefix", "llvm", "tools",
];

#[derive(Args)]
#[command(next_help_heading = "A build.ninja instead of a recipe")]
pub struct Place {
    /// The folder that has it
    #[arg(short = 'C', value_name = "DIR", conflicts_with_all = OF_RECIPES)]
    folder: Option<PathBuf>,
    /// Its name, if not build.ninja
    #[arg(short, value_name = "FILE", conflicts_with_all = OF_RECIPES)]
    file: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Tool {
    /// Remove what has been built
    Clean,
    /// Print every command
    Commands,
}

impl Place {
    pub fn is_given(&self) -> bool {
        self.folder.is_some() || self.file.is_some()
    }

    fn file(&self) -> &str {
        self.file.as_deref().unwrap_or("build.ninja")
    }

    /// Spelt as a shell that Ninja started there would have it in `PWD`, since compilers record that.
    fn root(&self) -> Result<PathBuf> {
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        let real = folder
            .canonicalize()
            .with_context(|| format!("cannot enter {}", folder.display()))?;
        let inherited = std::env::var_os("PWD").map(PathBuf::from);
        Ok(inherited
            .filter(|path| path.canonicalize().is_ok_and(|other| other == real))
            .unwrap_or(real))
    }

    fn read(&self) -> Result<Manifest> {
        Ok(Manifest::read(
            self.root()?,
            self.file(),
            std::env::var_os("PATH").as_deref(),
        )?)
    }

    pub fn run_tool(&self, tool: Tool) -> Result<()> {
        match tool {
            Tool::Commands => output::print(
                Manifest::command_lines(self.root()?, self.file())?.join("\n") + "\n",
            )?,
            Tool::Clean => output::report(
                "note",
                format!(
                    "removed {} files",
                    pipeline::clean(self.read()?.plan(), &mut |_| {})?
                ),
            ),
        }
        Ok(())
    }

    pub fn build(&self, targets: &[String], running: &Running) -> Result<Summary> {
        let mut driver = running.start()?;
        let (root, search_path) = (self.root()?, std::env::var_os("PATH").unwrap_or_default());
        for _ in 0..MAX_REGENERATIONS {
            let mut receipt = Receipt::new(format!(
                "{:?}",
                (
                    env!("CARGO_PKG_VERSION"),
                    &root,
                    self.file(),
                    targets,
                    &search_path
                )
            ));
            if let Some(summary) = receipt.check(&root) {
                return driver.finish(summary);
            }
            let mut manifest = self.read()?;
            if !manifest.select_regeneration() {
                receipt.consulted = manifest
                    .sources()
                    .chain(
                        std::env::split_paths(&search_path).filter(|folder| folder.is_absolute()),
                    )
                    .collect();
                driver.executor.receipt = Some(receipt);
            } else {
                let summary = run(&mut driver, &manifest, running)?;
                if !summary.succeeded() || running.dry_run && summary.ran > 0 {
                    return driver.finish(summary);
                } else if manifest.has_changed() {
                    continue;
                }
            }
            manifest.select(targets)?;
            let summary = run(&mut driver, &manifest, running)?;
            return driver.finish(summary);
        }
        bail!(
            "{} is still out of date after {MAX_REGENERATIONS} regenerations; look for an input dated in the future",
            self.file()
        )
    }
}

fn run(driver: &mut Driver, manifest: &Manifest, running: &Running) -> Result<Summary> {
    let mut failure = None;
    let summary = driver.run(manifest.plan(), &mut |event| {
        if let Event::Started { action, .. } = event
            && !running.dry_run
        {
            failure = failure
                .take()
                .or(manifest.withdraw_from_ninjas_log(action).err());
        }
    });
    failure.inspect(|cause| {
        output::report(
            "warning",
            format!("cannot update .ninja_log ({cause}); remove it before running Ninja here"),
        )
    });
    summary
}
