//! `build`, `check` and `install`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::Planned;
use llvm_components_recipes::pipeline::Summary;

use super::choice::Choice;
use super::manifest::{ManifestChoice, Tool};
use super::running::{Running, exit_code};
use crate::{host, output};

#[derive(Args)]
pub struct RecipeBuild {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
pub struct AnyBuild {
    #[command(flatten)]
    recipe: RecipeBuild,
    #[command(flatten)]
    manifest: ManifestChoice,
    /// Do this instead of building
    #[arg(short, value_enum)]
    tool: Option<Tool>,
    /// What to build of it [default: its defaults]
    #[arg(value_name = "TARGET")]
    goals: Vec<String>,
}

impl AnyBuild {
    pub fn run(&self) -> Result<ExitCode> {
        if self.manifest.is_given() {
            return self.run_manifest();
        }
        if self.tool.is_some() || !self.goals.is_empty() {
            bail!(
                "that is for a build.ninja: add -C DIR, or choose from a recipe with --target \
                 and --device"
            );
        }
        let planned = self.recipe.choice.to_build()?.plan()?;
        Ok(exit_code(&self.recipe.build(&planned)?))
    }

    fn run_manifest(&self) -> Result<ExitCode> {
        let running = &self.recipe.running;
        let Some(tool) = self.tool else {
            return Ok(exit_code(&self.manifest.build(&self.goals, running)?));
        };
        if tool == Tool::Clean && running.dry_run {
            bail!("-t clean has no dry run; leave out -n to remove the files");
        }
        if let Some(goal) = self.goals.first() {
            bail!("-t covers the whole manifest; leave out `{goal}`");
        }
        self.manifest.run_tool(tool)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl RecipeBuild {
    pub fn check(&self) -> Result<ExitCode> {
        let planned = self.choice.to_build()?.plan_with_checks()?;
        Ok(exit_code(&self.build(&planned)?))
    }

    pub fn install(&self) -> Result<ExitCode> {
        if self.choice.prefix.is_none() && !host::HAS_USUAL_PREFIX {
            bail!("this system has no usual place to install in; name one with --prefix");
        }
        let project = self.choice.to_build()?;
        let planned = project.plan()?;
        let mut products = planned.products.iter();
        if planned.skipped.is_none() && products.all(|product| product.install.is_none()) {
            bail!("the recipe installs nothing; give a library `install = \"lib\"`");
        }
        let summary = self.build(&planned)?;
        if summary.succeeded() && !self.running.dry_run {
            let staging = std::env::var_os("DESTDIR").filter(|folder| !folder.is_empty());
            let staging = staging.map(PathBuf::from);
            let installed = planned.install(&project.prefix, staging.as_deref())?;
            self.running.show_installed(&installed)?;
        }
        Ok(exit_code(&summary))
    }

    fn build(&self, planned: &Planned) -> Result<Summary> {
        for warning in &planned.warnings {
            output::warning(warning);
        }
        if let Some(reason) = &planned.skipped {
            output::note(format!("nothing is built, because {reason}"));
            return Ok(Summary::default());
        }
        let mut driver = self.running.start()?;
        let plan = &planned.plan;
        let summary = driver.run(&plan.root, |executor, report| executor.run(plan, report))?;
        // A changed command has run, so a file that is there is still right if nothing has.
        let has_run = summary.ran + summary.failed > 0;
        if !self.running.dry_run && (has_run || !planned.compile_commands_file().exists()) {
            planned.write_compile_commands()?;
        }
        driver.finish(summary)
    }
}
