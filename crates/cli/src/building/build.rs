//! `build`, `check` and `install`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::Planned;
use llvm_components_recipes::pipeline::Summary;

use super::choice::Choice;
use super::manifest::{ManifestChoice, Warning};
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
    /// Run one of Ninja's tools instead of building; `-t list` names them
    #[arg(short)]
    tool: Option<String>,
    /// How strictly to read it
    #[arg(short, value_enum, value_name = "FLAG")]
    warning: Option<Warning>,
    /// What to build of it [default: its defaults]
    #[arg(value_name = "TARGET")]
    goals: Vec<String>,
}

impl AnyBuild {
    pub fn run(&self) -> Result<ExitCode> {
        if self.manifest.is_given() {
            return self.run_manifest();
        }
        if self.tool.is_some() || self.warning.is_some() || !self.goals.is_empty() {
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
        let Some(tool) = &self.tool else {
            let summary = self.manifest.build(&self.goals, self.warning, running)?;
            return Ok(exit_code(&summary));
        };
        self.manifest.use_tool(tool, &self.goals, running.dry_run)?;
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
        let mut shown = self.running.start()?;
        let plan = &planned.plan;
        let summary = shown.run(&plan.root, |executor, report| executor.run(plan, report))?;
        // A changed command has run, so a file that is there is still right if nothing has.
        let has_run = summary.ran + summary.failed > 0;
        if !self.running.dry_run && (has_run || !planned.compile_commands_file().exists()) {
            planned.write_compile_commands()?;
        }
        shown.finish(summary)
    }
}
