//! The flags that say which recipe to apply to which tree.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use llvm_components_recipes::{DEFAULT_FILE, Host, Project, Recipe};
use llvm_components_resolver::Llvm;

use crate::which::Which;

#[derive(Args)]
#[command(next_help_heading = "What to build")]
pub struct Choice {
    /// A recipe file, or libclc, openmp-device-rtl or halide-runtime [default: llvm-components.toml]
    #[arg(long, value_name = "NAME|FILE")]
    recipe: Option<PathBuf>,
    /// The tree of sources [default: the recipe file's folder, or this one]
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Where the results go
    #[arg(long, value_name = "DIR", default_value = "build")]
    pub out: PathBuf,
    /// Targets, between commas [default: all]
    #[arg(long, value_name = "TARGETS")]
    target: Vec<String>,
    /// Devices or their aliases, between commas, or `auto` for this machine's GPUs [default: all]
    #[arg(long, value_name = "DEVICES")]
    device: Vec<String>,
    /// Change one of the recipe's options
    #[arg(long, value_name = "OPTION=VALUE")]
    set: Vec<String>,
    /// Where the files are to be installed
    #[arg(long, value_name = "DIR", default_value = "/usr/local")]
    prefix: PathBuf,
    /// A prefix, its CMake folder, its llvm-config, or a version requirement such as 19 or '>=17'
    #[arg(long, value_name = "LLVM")]
    llvm: Option<PathBuf>,
    /// Take clang and LLVM's tools from this folder
    #[arg(long, value_name = "DIR")]
    tools: Option<PathBuf>,
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name)
}

impl Choice {
    pub fn to_build(&self) -> Result<Project<'static>> {
        self.open(Which::open)
    }

    /// For questions that need only LLVM's version.
    pub fn to_ask(&self) -> Result<Project<'static>> {
        self.open(|which| {
            which
                .open_or_newest_catalog()
                .inspect(|llvm| which.note_catalog(llvm))
        })
    }

    fn open(&self, find: fn(&Which) -> Result<Llvm>) -> Result<Project<'static>> {
        let default = self.source.clone().unwrap_or_default().join(DEFAULT_FILE);
        if self.recipe.is_none() && !default.exists() {
            let advice = if Path::new("build.ninja").exists() {
                "to build the build.ninja here, run `llvm-components build -C .`"
            } else {
                "name a recipe with --recipe, or start one with `llvm-components init`"
            };
            bail!("there is no {}; {advice}", default.display());
        }
        let mut recipe = Recipe::open(self.recipe.as_ref().unwrap_or(&default))?;
        for setting in &self.set {
            let (option, value) = setting.split_once('=').with_context(|| {
                format!("`{setting}` has no value; write --set {setting}=VALUE")
            })?;
            recipe.set(option, value)?;
        }
        let beside = recipe
            .files()
            .first()
            .and_then(|file| file.parent())
            .unwrap_or(Path::new(""));
        let source = self
            .source
            .clone()
            .unwrap_or_else(|| Path::new(".").join(beside));
        let host = Host::new(
            find(&Which {
                llvm: self.llvm.clone(),
                ..Which::default()
            })?,
            &variable,
        );
        let mut project = Project::new(
            recipe,
            self.tools.iter().fold(host, Host::with_tool_folder),
            source,
            &self.out,
        );
        (project.targets, project.devices) = (self.target.clone(), self.device.clone());
        project.prefix = std::path::absolute(&self.prefix)?;
        Ok(project)
    }
}
