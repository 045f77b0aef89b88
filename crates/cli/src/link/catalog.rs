//! `catalog`: an LLVM's names and graph as one file.

use anyhow::Result;
use clap::Args;

use super::which::Which;
use crate::output;

#[derive(Args)]
pub struct Catalog {
    /// Leave out Clang, LLD, MLIR and other packages, and read no archive
    #[arg(long)]
    no_packages: bool,
    #[command(flatten)]
    which: Which,
}

impl Catalog {
    pub fn run(&self) -> Result<()> {
        let mut llvm = self.which.open()?;
        if !self.no_packages {
            for error in llvm.read_all_packages() {
                output::warning(format!("left out a package: {error}"));
            }
            if let Err(error) = llvm.read_symbols() {
                output::warning(format!(
                    "the catalog gives no static link of a package: {error}"
                ));
            }
        }
        if let Some(error) = llvm.unknown_values().into_iter().next() {
            return Err(error.into());
        }
        output::print(llvm.to_catalog())
    }
}
