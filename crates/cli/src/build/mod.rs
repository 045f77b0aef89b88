//! `build`, `check`, `install` and `clean`.

mod database;
mod events;
mod ninja;
mod report;
mod running;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Error, Result, bail, ensure};
use clap::Args;
use llvm_components_recipes::Planned;
use llvm_components_recipes::pipeline::{self, Plan, Runner, Summary, Word};

use crate::output;
use crate::project::Choice;
use ninja::{Place, Tool};
use running::{Running, exit_code};

#[derive(Args)]
pub struct RecipeBuild {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    recipe: RecipeBuild,
    #[command(flatten)]
    manifest: Place,
    /// Do this instead of building
    #[arg(short, value_enum)]
    tool: Option<Tool>,
    /// What to build of it [default: its defaults]
    #[arg(value_name = "TARGET")]
    goals: Vec<String>,
}

impl Build {
    pub fn run(&self) -> Result<ExitCode> {
        match (self.manifest.is_given(), self.tool, self.goals.first()) {
            (true, Some(Tool::Clean), _) if self.recipe.running.dry_run => {
                bail!("-t clean has no dry run; leave out -n to remove the files")
            }
            (true, Some(tool), None) => self.manifest.run_tool(tool).map(|()| ExitCode::SUCCESS),
            (true, None, _) => self
                .manifest
                .build(&self.goals, &self.recipe.running)
                .map(exit_code),
            (true, Some(_), Some(goal)) => {
                bail!("-t covers the whole manifest; leave out `{goal}`")
            }
            (false, None, None) => self
                .recipe
                .build(&self.recipe.choice.to_build()?.plan()?)
                .map(exit_code),
            (false, ..) => {
                bail!(
                    "that is for a build.ninja: add -C DIR, or choose from a recipe with --target and --device"
                )
            }
        }
    }
}

impl RecipeBuild {
    pub fn check(&self) -> Result<ExitCode> {
        self.build(&self.choice.to_build()?.plan_with_checks()?)
            .map(exit_code)
    }

    pub fn install(&self) -> Result<ExitCode> {
        let project = self.choice.to_build()?;
        let planned = project.plan()?;
        let installs = planned
            .products
            .iter()
            .any(|product| product.install.is_some());
        ensure!(
            installs || planned.skipped.is_some(),
            "the recipe installs nothing; give a library `install = \"lib\"`"
        );
        let summary = self.build(&planned)?;
        if summary.succeeded() && !self.running.dry_run {
            let staging = std::env::var_os("DESTDIR")
                .filter(|folder| !folder.is_empty())
                .map(PathBuf::from);
            let installed = planned.install(&project.prefix, staging.as_deref())?;
            self.running.show_files("installed", &installed)?;
        }
        Ok(exit_code(summary))
    }

    fn build(&self, planned: &Planned) -> Result<Summary> {
        planned
            .warnings
            .iter()
            .for_each(|warning| output::report("warning", warning));
        if let Some(reason) = &planned.skipped {
            output::report("note", format!("nothing is built, because {reason}"));
            return Ok(Summary::default());
        }
        let mut driver = self.running.start()?;
        let plan = &planned.plan;
        let summary = driver.run(&plan.root, |executor, report| executor.run(plan, report))?;
        if !self.running.dry_run {
            database::write(&planned.plan, summary.ran + summary.failed > 0)?;
        }
        driver.finish(summary)
    }
}

#[derive(Args)]
pub struct Clean {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    manifest: Place,
}

impl Clean {
    pub fn run(&self) -> Result<()> {
        if self.manifest.is_given() {
            return self.manifest.run_tool(Tool::Clean);
        }
        let out = &self.choice.out;
        ensure!(
            !out.exists() || out.join(".llvm-components").is_dir(),
            "nothing was built in {}; name the folder with --out",
            out.display()
        );
        let planned = self
            .choice
            .to_build()
            .ok()
            .and_then(|project| project.plan_with_checks().ok());
        let plan = match planned {
            Some(planned) => planned.plan,
            None if is_foreign_manifest(&out.join("build.ninja")) => {
                bail!(
                    "{0} has a build.ninja, and there is no recipe here; run `clean -C {0}`",
                    out.display()
                )
            }
            // The state knows what was built, even if the recipe is gone or no longer holds.
            None => {
                let mut empty = Plan::new(out);
                empty.owns_root = true;
                empty
            }
        };
        let removed = pipeline::clean(&plan, &mut |_| {})?;
        database::remove(out);
        output::report("note", format!("removed {removed} files"));
        Ok(())
    }
}

/// Whether there is a manifest that `export-ninja` did not write.
fn is_foreign_manifest(file: &Path) -> bool {
    let empty = llvm_components_ninja::export(&Plan::new(""), &[]).unwrap_or_default();
    match std::fs::read_to_string(file) {
        Ok(text) => text.lines().next() != empty.lines().next(),
        Err(_) => file.exists(),
    }
}

pub fn export(choice: &Choice) -> Result<()> {
    let planned = choice.to_build()?.plan()?;
    if let Some(reason) = &planned.skipped {
        bail!("there is nothing to export, because {reason}");
    }
    let (file, this_program) = (
        planned.plan.root.join("build.ninja"),
        std::env::current_exe()?,
    );
    let text =
        llvm_components_ninja::export(&planned.plan, &[&this_program.to_string_lossy(), "step"])?;
    ensure!(
        !is_foreign_manifest(&file),
        "{} exists and was not exported; choose another --out",
        file.display()
    );
    output::replace(&file, &text, 0o666)
        .with_context(|| format!("cannot write {}", file.display()))?;
    output::print(format!("{}\n", file.display()))
}

/// Does one built-in step of a recipe or of a manifest.
pub fn step(arguments: Vec<String>) -> Result<()> {
    let words: Vec<Word> = arguments.into_iter().map(Word::from).collect();
    let runner: &dyn Runner = match words.first() {
        Some(first) if &**first == "cmake" => &llvm_components_ninja::Builtins,
        _ => &llvm_components_recipes::Builtins,
    };
    runner.builtin(&words, Path::new("")).map_err(Error::msg)
}
