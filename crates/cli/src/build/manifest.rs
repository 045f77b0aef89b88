//! `build -C`: a `build.ninja` that something else wrote.

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use llvm_components_ninja::{Build, Manifest, Tool};
use llvm_components_recipes::pipeline::{Event, Summary};

use super::reporter::Reporter;
use super::run_flags::RunFlags;
use crate::{environment, output};

const OF_RECIPES: [&str; 12] = [
    "recipe", "source", "out", "target", "device", "set", "prefix", "llvm", "tools", "library",
    "output", "axis",
];

#[derive(Args)]
#[command(next_help_heading = "A build.ninja instead of a recipe")]
pub struct ManifestChoice {
    /// The folder that has it
    #[arg(short = 'C', value_name = "DIR", conflicts_with_all = OF_RECIPES)]
    folder: Option<PathBuf>,
    /// Its name, if not build.ninja
    #[arg(short, value_name = "FILE", conflicts_with_all = OF_RECIPES)]
    file: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Warning {
    /// Refuse a phony statement that names its own output as an input
    #[value(name = "phonycycle=err")]
    RefusePhonyCycle,
    /// Ignore that input
    #[value(name = "phonycycle=warn")]
    AllowPhonyCycle,
}

impl ManifestChoice {
    pub fn is_given(&self) -> bool {
        self.folder.is_some() || self.file.is_some()
    }

    fn to_build(&self) -> Result<Build> {
        let folder = self.folder.as_deref().unwrap_or(Path::new("."));
        let mut build = Build::new(folder, |name| std::env::var_os(name))?;
        if let Some(file) = &self.file {
            build.file = file.clone();
        }
        Ok(build)
    }

    pub fn read(&self) -> Result<Manifest> {
        Ok(self.to_build()?.read()?)
    }

    pub fn use_tool(&self, name: &str, words: &[String], dry_run: bool) -> Result<()> {
        if name == "list" {
            return output::print(Tool::list());
        }
        let build = self.to_build()?;
        let mut tool = Tool::new(name, words)?;
        tool.dry_run = dry_run;
        let mut report = |event: Event| {
            if let Event::Warning(warning) = event {
                output::warning(warning);
            }
        };
        match name {
            "commands" if words.is_empty() => {
                let lines = Manifest::command_lines(build.root(), &build.file)?;
                output::print(lines.join("\n") + "\n")?;
            }
            "clean" | "cleandead" if !dry_run => {
                let summary = build.run_tool(&tool, &mut io::sink(), &mut report)?;
                output::note(format!("removed {} files", summary.removed));
            }
            _ => {
                let mut out = BufWriter::new(io::stdout().lock());
                if build.run_tool(&tool, &mut out, &mut report)?.unordered > 0 {
                    anyhow::bail!("some commands read files that they do not depend on");
                }
            }
        }
        Ok(())
    }

    pub fn build(
        &self,
        targets: &[String],
        warning: Option<Warning>,
        running: &RunFlags,
    ) -> Result<Summary> {
        let (caching, nested) = running.caching.load_for_manifest()?;
        let driver = running.driver(caching)?;
        let mut reporter = Reporter::new(running);
        let mut build = self.to_build()?;
        build.targets = targets.to_vec();
        build.refuses_phony_cycles = warning == Some(Warning::RefusePhonyCycle);
        build.splits_opt = running.splitting.split_opt;
        let root = build.root().to_owned();
        environment::prepare_for_commands(&root, Some(&nested));
        let summary = build.run(&driver.executor(), &mut |event| {
            reporter.report(&event, &root)
        })?;
        // Freeing a large manifest piece by piece would be a tenth of a build with little to do.
        std::mem::forget(build);
        reporter.finish(&summary)?;
        Ok(summary)
    }
}
