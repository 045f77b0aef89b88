//! `cmake-facts`: what the CMake module asks about a recipe while CMake configures.

use anyhow::Result;
use clap::Args;

use super::choice::Choice;
use crate::output;

/// A project may keep a copy of the module, so later releases keep these variables.
#[derive(Args)]
pub struct Facts {
    #[command(flatten)]
    choice: Choice,
}

impl Facts {
    pub fn run(&self) -> Result<()> {
        output::print(self.choice.to_build()?.plan()?.cmake_facts())
    }
}
