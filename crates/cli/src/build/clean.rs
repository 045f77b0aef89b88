//! `clean`: removes what has been built.

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::pipeline::{self, Plan};
use llvm_components_recipes::remove_compile_commands;

use super::choice::Choice;
use super::export::has_foreign_manifest;
use super::manifest::ManifestChoice;
use crate::output;

#[derive(Args)]
pub struct Clean {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    manifest: ManifestChoice,
}

impl Clean {
    pub fn run(&self) -> Result<()> {
        if self.manifest.is_given() {
            return self.manifest.use_tool("clean", &[], false);
        }
        let out = &self.choice.out;
        if out.exists() && !out.join(".llvm-components").is_dir() {
            bail!(
                "nothing was built in {}; name the folder with --out",
                out.display()
            );
        }
        let removed = pipeline::clean(&self.plan()?, &mut |_| {})?;
        remove_compile_commands(out);
        output::note(format!("removed {removed} files"));
        Ok(())
    }

    /// The state knows what was built, so an empty plan will do if the recipe is gone or broken.
    fn plan(&self) -> Result<Plan> {
        if let Ok(project) = self.choice.to_build()
            && let Ok(planned) = project.plan_with_checks()
        {
            return Ok(planned.plan);
        }
        let out = &self.choice.out;
        if has_foreign_manifest(out) {
            let out = out.display();
            bail!("{out} has a build.ninja, and there is no recipe here; run `clean -C {out}`");
        }
        let mut empty = Plan::new(out);
        empty.owns_root = true;
        Ok(empty)
    }
}
