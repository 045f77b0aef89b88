//! The flags that say which recipe to apply to which tree.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::{ErrorKind, Host, Project, Recipe};
use llvm_components_resolver::Llvm;

use crate::link::which::Which;

#[derive(Args)]
#[command(next_help_heading = "What to build")]
pub struct Choice {
    /// A recipe file, or libclc, openmp-device-rtl or halide-runtime
    /// [default: llvm-components.toml]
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
    /// Only these libraries, between commas [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    library: Vec<String>,
    /// Only this finished file, as a path in the output folder
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    output: Vec<String>,
    /// Only the libraries that have this value on an axis of their matrix
    #[arg(long, value_name = "AXIS=VALUE")]
    axis: Vec<String>,
    /// Change one of the recipe's options
    #[arg(long, value_name = "OPTION=VALUE")]
    set: Vec<String>,
    /// Where the files are to be installed [default: /usr/local]
    #[arg(long, value_name = "DIR")]
    pub prefix: Option<PathBuf>,
    /// A prefix, its CMake folder, its llvm-config, or a version requirement such as 19 or '>=17'
    #[arg(long, value_name = "LLVM")]
    pub llvm: Option<PathBuf>,
    /// Take clang and LLVM's tools from this folder
    #[arg(long, value_name = "DIR")]
    tools: Option<PathBuf>,
}

impl Choice {
    pub fn to_build(&self) -> Result<Project<'static>> {
        let recipe = self.open_recipe()?;
        self.project(recipe, self.which().open()?)
    }

    /// For questions that need only LLVM's version, which a catalog has too.
    pub fn to_ask(&self) -> Result<Project<'static>> {
        let recipe = self.open_recipe()?;
        let llvm = self.which().choice().open_or_newest_catalog()?;
        self.which().note_catalog(&llvm);
        self.project(recipe, llvm)
    }

    fn which(&self) -> Which {
        Which {
            llvm: self.llvm.clone(),
            ..Which::default()
        }
    }

    fn open_recipe(&self) -> Result<Recipe> {
        let opened = match &self.recipe {
            Some(name) => Recipe::open(name),
            None => Recipe::open_default(&self.source.clone().unwrap_or_default()),
        };
        let mut recipe = match opened {
            Err(error) if error.kind() == ErrorKind::NoRecipe => {
                let advice = if Path::new("build.ninja").exists() {
                    "to build the build.ninja here, run `llvm-components build -C .`"
                } else {
                    "name a recipe with --recipe, or start one with `llvm-components init`"
                };
                bail!("{error}; {advice}");
            }
            opened => opened?,
        };
        for setting in &self.set {
            let Some((option, value)) = setting.split_once('=') else {
                bail!("`{setting}` has no value; write --set {setting}=VALUE");
            };
            recipe.set(option, value)?;
        }
        Ok(recipe)
    }

    fn project(&self, recipe: Recipe, llvm: Llvm) -> Result<Project<'static>> {
        let mut host = Host::new(llvm, &|name| std::env::var_os(name));
        if let Some(folder) = &self.tools {
            host = host.with_tool_folder(folder);
        }
        let source = self.source.clone().unwrap_or(recipe.folder());
        let mut project = Project::new(recipe, host, source, &self.out);
        project.targets = self.target.clone();
        project.devices = self.device.clone();
        project.goals.libraries = self.library.clone();
        project.goals.outputs = self.output.clone();
        for setting in &self.axis {
            let Some((axis, values)) = setting.split_once('=') else {
                bail!("`{setting}` has no value; write --axis {setting}=VALUE");
            };
            for value in values.split(',') {
                project.goals.axes.push((axis.to_owned(), value.to_owned()));
            }
        }
        if let Some(prefix) = &self.prefix {
            project.prefix = std::path::absolute(prefix)?;
        }
        Ok(project)
    }
}
