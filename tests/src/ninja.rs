//! The stand-in for Ninja, and the real programs that it is compared with.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::tree::RUN_RULE;
use crate::{Outcome, binary, forget_settings, repository, run, scratch, tool, write};

/// What Ninja prints when all is up to date.
pub const NO_WORK: &str = "ninja: no work to do.";

/// A scratch folder with a manifest like that of [`Tree::with_edges`](crate::Tree::with_edges).
pub fn manifest_folder(edges: &str) -> (TempDir, PathBuf) {
    let (guard, folder) = scratch();
    write(folder.join("build.ninja"), format!("{RUN_RULE}{edges}\n"));
    (guard, folder)
}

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
            Self::StandIn => tool(binary(), folder, &format!("ninja {arguments}")),
            Self::System => tool("ninja", folder, arguments),
            Self::Newer => tool(newer_tool("ninja"), folder, arguments),
        };
        for variable in [
            "MAKEFLAGS",
            "CARGO_MAKEFLAGS",
            "NINJA_STATUS",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(variable);
        }
        forget_settings(&mut command);
        command
    }

    /// Runs that.
    pub fn run(self, folder: &Path, arguments: &str) -> Outcome {
        run(&mut self.command(folder, arguments))
    }

    /// What it prints in a run that must succeed.
    #[track_caller]
    pub fn stdout(self, folder: &Path, arguments: &str) -> String {
        self.run(folder, arguments).success()
    }
}
