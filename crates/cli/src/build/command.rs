//! `build`, `check` and `install`.

use std::borrow::Cow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::pipeline::Summary;
use llvm_components_recipes::{Depfile, Planned, split};

use super::choice::Choice;
use super::json_events::json_of_installed;
use super::manifest::{ManifestChoice, Warning};
use super::reporter::Reporter;
use super::run_flags::{RunFlags, exit_code};
use crate::environment::this_program;
use crate::{host, output};

#[derive(Args)]
pub struct RecipeBuild {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    running: RunFlags,
}

#[derive(Args)]
pub struct AnyBuild {
    #[command(flatten)]
    recipe: RecipeBuild,
    #[command(flatten)]
    depfile: DepfileFlags,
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

#[derive(Args)]
#[command(next_help_heading = "Inside another build")]
struct DepfileFlags {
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

impl AnyBuild {
    pub fn run(&self) -> Result<ExitCode> {
        if self.manifest.is_given() {
            return self.run_manifest();
        }
        if let [word] = &self.goals[..]
            && ["auto", "always", "off"].contains(&word.as_str())
        {
            bail!("`{word}` stands alone; write --remote-exec={word}");
        }
        if self.tool.is_some() || self.warning.is_some() || !self.goals.is_empty() {
            bail!(
                "that is for a build.ninja: add -C DIR, or choose from a recipe with --target \
                 and --device"
            );
        }
        let started = SystemTime::now();
        let project = self.recipe.choice.to_build()?;
        let planned = project.plan()?;
        let flags = &self.depfile;
        let summary =
            build_listing_sources(&planned, &self.recipe.running, flags.depfile.is_some())?;
        if summary.succeeded()
            && let Some(file) = &flags.depfile
        {
            let depfile = Depfile {
                file,
                stamp: flags.stamp.as_deref(),
                watches_outputs: flags.watch_outputs,
                source: &project.source,
                program: &this_program()?,
                working_folder: &std::env::current_dir().unwrap_or_default(),
                started,
            };
            depfile.write(&planned, &summary)?;
        }
        Ok(exit_code(&summary))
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
        let mut planned = self.choice.to_build()?.plan_with_checks()?;
        let summary = build_planned(&planned, &self.running)?;
        // A failed check is often the sign of a lost definition, so it gets the warnings too.
        if !summary.interrupted && !self.running.dry_run {
            build_shadowed(&mut planned, &self.running)?;
            show_warnings(&planned.symbol_warnings(), &self.running)?;
        }
        Ok(exit_code(&summary))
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
        let summary = build_planned(&planned, &self.running)?;
        if summary.succeeded() && summary.mismatched == 0 && !self.running.dry_run {
            let staging = std::env::var_os("DESTDIR").filter(|folder| !folder.is_empty());
            let staging = staging.map(PathBuf::from);
            let installed = planned.install(&project.prefix, staging.as_deref())?;
            for file in installed {
                if self.running.format.is_json() {
                    output::print_json_line(&json_of_installed(&file))?;
                } else {
                    output::print_lines([file.display()])?;
                }
            }
        }
        Ok(exit_code(&summary))
    }
}

fn show_warnings(warnings: &[String], running: &RunFlags) -> Result<()> {
    for warning in warnings {
        output::warning(warning);
    }
    if running.deny_warnings && !warnings.is_empty() {
        bail!("there are warnings, and --deny-warnings makes them errors");
    }
    Ok(())
}

pub fn build_planned(planned: &Planned, running: &RunFlags) -> Result<Summary> {
    build_listing_sources(planned, running, false)
}

fn build_listing_sources(
    planned: &Planned,
    running: &RunFlags,
    lists_sources: bool,
) -> Result<Summary> {
    show_warnings(&planned.warnings, running)?;
    if let Some(reason) = &planned.skipped {
        output::note(format!("nothing is built, because {reason}"));
        return Ok(Summary::default());
    }
    let driver = running.driver_for_recipe()?;
    let mut executor = driver.executor();
    executor.lists_sources = lists_sources;
    // Each variant is to get its own pass or fail.
    if planned.has_tests() {
        executor.failure_limit = usize::MAX;
    }
    let mut reporter = Reporter::new(running);
    reporter.seen = Some(Default::default());
    let mut plan = Cow::Borrowed(&planned.plan);
    if running.splitting.split_opt {
        split::split_opt(plan.to_mut());
    }
    let summary = executor.run(&plan, &mut |event| reporter.report(&event, &plan.root))?;
    if !running.dry_run {
        planned.write_compile_commands()?;
    }
    if planned.has_tests() && !running.dry_run && !summary.interrupted {
        reporter.show_tests(&planned.test_results(&reporter.failed))?;
    }
    reporter.finish(&summary)?;
    Ok(summary)
}

/// Compiles the files that others shadow, without a word. Such a file may well not compile for the
/// target that has replaced it.
pub fn build_shadowed(planned: &mut Planned, running: &RunFlags) -> Result<()> {
    let objects = planned.shadowed_objects();
    if objects.is_empty() {
        return Ok(());
    }
    planned.plan.goals = Some(objects);
    let driver = running.driver_for_recipe()?;
    let mut executor = driver.executor();
    executor.failure_limit = usize::MAX;
    if executor.run(&planned.plan, &mut |_| {})?.interrupted {
        bail!("interrupted");
    }
    Ok(())
}
