//! `build -C`: a `build.ninja` that something else wrote.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use llvm_components_ninja::{Build, Manifest};
use llvm_components_recipes::pipeline::Summary;

use super::running::Running;
use crate::output;

const OF_RECIPES: [&str; 9] = [
    "recipe", "source", "out", "target", "device", "set", "prefix", "llvm", "tools",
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
pub enum Tool {
    /// Remove what has been built
    Clean,
    /// Print every command
    Commands,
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

    pub fn run_tool(&self, tool: Tool) -> Result<()> {
        let build = self.to_build()?;
        match tool {
            Tool::Commands => {
                let lines = Manifest::command_lines(build.root(), &build.file)?;
                output::print(lines.join("\n") + "\n")?;
            }
            Tool::Clean => {
                let removed = build.clean(&mut |_| {})?;
                output::note(format!("removed {removed} files"));
            }
        }
        Ok(())
    }

    pub fn build(&self, targets: &[String], running: &Running) -> Result<Summary> {
        let mut driver = running.start()?;
        let mut build = self.to_build()?;
        build.targets = targets.to_vec();
        let root = build.root().to_owned();
        set_pwd(&root);
        let summary = driver.run(&root, |executor, report| build.run(executor, report))?;
        // Freeing a large manifest piece by piece would be a tenth of a build with little to do.
        std::mem::forget(build);
        driver.finish(summary)
    }
}

/// Commands then inherit the right `PWD`. Giving it to each would mean copying the whole
/// environment each time.
#[allow(unsafe_code)]
fn set_pwd(root: &Path) {
    // SAFETY: no other thread has been started yet.
    unsafe { std::env::set_var("PWD", root) };
}
