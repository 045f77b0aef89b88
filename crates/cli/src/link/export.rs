//! `pkg-config` and `cmake`: a link line as a file for another build system.

use anyhow::Result;
use clap::Args;
use llvm_components_resolver::{Error, LinkLine, Llvm};

use super::selection::{WhatToLink, note_gaps};
use super::which::Which;
use crate::output;

#[derive(Args)]
pub struct Export {
    /// The name of the package or target
    #[arg(long, default_value = "llvm-components")]
    name: String,
    #[command(flatten)]
    selection: WhatToLink,
    #[command(flatten)]
    which: Which,
}

impl Export {
    pub fn run(&self, render: fn(&Llvm, &LinkLine, &str) -> Result<String, Error>) -> Result<()> {
        let llvm = self.which.open()?;
        let line = llvm.link(&self.selection.request()?)?;
        let text = render(&llvm, &line, &self.name)?;
        note_gaps(&line.warnings, &line.skipped);
        output::print(text)
    }
}
