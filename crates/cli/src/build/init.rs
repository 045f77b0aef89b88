//! `init`: a recipe and a small runtime that builds as it is.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::output;

#[derive(Args)]
pub struct Init {
    /// Where to write them
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

impl Init {
    pub fn run(&self) -> Result<()> {
        let paths = llvm_components_recipes::write_starter(&self.folder)?;
        output::print_lines(paths.iter().map(|path| path.display()))?;
        let folder = self.folder.display();
        output::note(format!("`llvm-components build` in {folder} builds it"));
        Ok(())
    }
}
