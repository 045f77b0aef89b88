//! Builds the crates that tests write.

use std::path::Path;
use std::process::Command;

use crate::binary;

/// The top of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the tests are a folder in it")
}

/// Cargo in `folder`, with the repository's versions of all dependencies. The crates share their
/// built dependencies.
pub fn cargo(folder: &Path, arguments: &str) -> Command {
    if !folder.join("Cargo.lock").exists() {
        std::fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock"))
            .expect("the folder exists");
    }
    let mut command = Command::new(env!("CARGO"));
    command
        .current_dir(folder)
        .args(arguments.split(' '))
        .env_remove("LLVM_COMPONENTS_PREFIX");
    command
        .env("CARGO_TARGET_DIR", binary().with_file_name("nested"))
        .env("CARGO_PROFILE_DEV_DEBUG", "false");
    command
}
