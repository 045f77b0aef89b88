//! `clean`: removes what has been built.

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::{clean, is_output_folder};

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
        let folder = out.display();
        if out.exists() && !is_output_folder(out) {
            bail!("nothing was built in {folder}; name the folder with --out");
        }
        let project = self.choice.to_build().ok();
        let planned = project.and_then(|project| project.plan_with_checks().ok());
        if planned.is_none() && has_foreign_manifest(out) {
            bail!(
                "{folder} has a build.ninja, and there is no recipe here; run `clean -C {folder}`"
            );
        }
        let removed = clean(out, planned.as_ref().map(|planned| &planned.plan))?;
        output::note(format!("removed {removed} files"));
        Ok(())
    }
}
