//! The stand-in for Ninja, and the real programs that it is compared with.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Outcome, binary, forget_settings, repository, run};

/// Ninja 1.13 or CMake 4, which `scripts/test` installs from conda-forge.
pub fn newer_tool(name: &str) -> PathBuf {
    repository().join("target/tools/bin").join(name)
}

/// A program that takes Ninja's command line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ninja {
    /// The product.
    StandIn,
    /// The one on `PATH`.
    System,
    /// Version 1.13.
    Newer,
}

impl Ninja {
    /// A command of it in `folder`.
    pub fn command(self, folder: &Path, arguments: &str) -> Command {
        let mut command = match self {
            Self::StandIn => Command::new(binary()),
            Self::System => Command::new("ninja"),
            Self::Newer => Command::new(newer_tool("ninja")),
        };
        if self == Self::StandIn {
            command.arg("ninja");
        }
        for variable in [
            "MAKEFLAGS",
            "CARGO_MAKEFLAGS",
            "NINJA_STATUS",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(variable);
        }
        forget_settings(&mut command);
        command.args(arguments.split_whitespace());
        command.current_dir(folder);
        command
    }

    /// Runs that.
    pub fn run(self, folder: &Path, arguments: &str) -> Outcome {
        run(&mut self.command(folder, arguments))
    }
}
