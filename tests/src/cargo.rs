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

/// Cargo without the variables that it has set for this test. Ring's build script watches those, so
/// with them each run would compile it and all that uses it again.
pub(crate) fn bare_cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_")
            || text.starts_with("CARGO_MANIFEST_")
            || text == "OUT_DIR"
        {
            command.env_remove(&name);
        }
    }
    command
}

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
