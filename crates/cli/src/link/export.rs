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

#[derive(Args)]
pub struct Cmake {
    /// Also set LLVM's version, the paths of its tools, and LLVM_DIR and its like
    #[arg(long)]
    variables: bool,
    #[command(flatten)]
    export: Export,
}

type Render = fn(&Llvm, &LinkLine, &str) -> Result<String, Error>;

impl Export {
    pub fn run(&self, render: Render) -> Result<()> {
        output::print(self.text(&self.which.open()?, render)?)
    }

    fn text(&self, llvm: &Llvm, render: Render) -> Result<String> {
        let line = llvm.link(&self.selection.request()?)?;
        let text = render(llvm, &line, &self.name)?;
        note_gaps(&line.warnings, &line.skipped);
        Ok(text)
    }
}

impl Cmake {
    pub fn run(&self) -> Result<()> {
        let mut llvm = self.export.which.open()?;
        let mut text = self.export.text(&llvm, Llvm::cmake_target)?;
        if self.variables {
            // A package that cannot be read gets no variable.
            llvm.read_all_packages();
            text += &llvm.cmake_variables()?;
        }
        output::print(text)
    }
}
