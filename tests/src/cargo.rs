//! Builds the crates that tests write.

use std::path::Path;
use std::process::Command;

use crate::run::bare_cargo;
use crate::{binary, repository};

/// Cargo in `folder`, with the repository's versions of all dependencies. The crates share their
/// built dependencies.
pub fn cargo(folder: &Path, arguments: &str) -> Command {
    if !folder.join("Cargo.lock").exists() {
        std::fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock"))
            .expect("the folder exists");
    }
    let mut command = bare_cargo();
    command.current_dir(folder).args(arguments.split(' '));
    command
        .env("CARGO_TARGET_DIR", binary().with_file_name("nested"))
        .env("CARGO_PROFILE_DEV_DEBUG", "false");
    command
}
