//! Runs the product and other programs.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::{Outcome, repository, scratch, write};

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

/// The product, freshly built in the profile of the caller. Cargo tells only a binary's own package
/// where it is. `LLVM_COMPONENTS_TEST_BINARY` names another binary to test instead.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(other) = std::env::var_os("LLVM_COMPONENTS_TEST_BINARY") {
            return fs::canonicalize(other).expect("the binary exists");
        }
        let mut cargo = bare_cargo();
        cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args([
            "build",
            "--package=llvm-components",
            "--message-format=json",
        ]);
        let messages = run(cargo.args((!cfg!(debug_assertions)).then_some("--release"))).success();
        let executable = |line: &str| {
            let message = serde_json::from_str::<Value>(line).ok()?;
            let path = PathBuf::from(message["executable"].as_str()?);
            Some(path).filter(|path| {
                path.file_stem()
                    .is_some_and(|name| name == "llvm-components")
            })
        };
        let mut lines = messages.lines();
        lines.find_map(executable).expect("Cargo names the binary")
    });
    &BINARY
}

/// A command line of the product, free of the developer's settings.
pub fn product(arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut command = Command::new(binary());
    command.args(arguments);
    for name in ["CMAKE_PREFIX_PATH", "CXX", "CXXFLAGS", "LDFLAGS"] {
        command.env_remove(name);
    }
    forget_settings(&mut command);
    command
}

/// The same in a folder. The arguments are split at spaces.
pub fn product_in(folder: &Path, arguments: &str) -> Command {
    let mut command = product(arguments.split_whitespace());
    command.current_dir(folder);
    command
}

/// A command line of any other program in a folder. The arguments are split at spaces.
pub fn tool(program: impl AsRef<OsStr>, folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace());
    command.current_dir(folder);
    command
}

/// Takes away each of the product's variables that `command` would inherit, so that a test never
/// reaches the developer's LLVM, toolchains, cache or server. One that the test has set stays. The
/// configuration file is turned off, unless the test has set or removed its variable.
pub fn forget_settings(command: &mut Command) -> &mut Command {
    const FILE_VARIABLE: &str = "LLVM_COMPONENTS_CONFIG";
    const HOME_VARIABLE: &str = "LLVM_COMPONENTS_HOME";

    if !command.get_envs().any(|(name, _)| name == FILE_VARIABLE) {
        command.env(FILE_VARIABLE, "off");
    }
    if !command.get_envs().any(|(name, _)| name == HOME_VARIABLE) {
        command.env(HOME_VARIABLE, repository().join("target/no-toolchains"));
    }
    for (name, _) in std::env::vars_os() {
        let is_set_by_test = command.get_envs().any(|(other, _)| other == name);
        if name.as_encoded_bytes().starts_with(b"LLVM_COMPONENTS_") && !is_set_by_test {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a program to its end. One that is missing fails the test.
pub fn run(command: &mut Command) -> Outcome {
    let output = forget_settings(command).output().unwrap_or_else(|error| {
        panic!("cannot run {command:?}: {error}; scripts/test installs it")
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Outcome {
        command: format!("{command:?}"),
        status: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

/// As [`run`], with this on standard input.
pub fn run_with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Outcome {
    let (_folder, folder) = scratch();
    write(folder.join("input"), input);
    run(command.stdin(fs::File::open(folder.join("input")).expect("it was just written")))
}

/// The output of a shell script, each of whose commands must succeed.
#[track_caller]
pub fn shell(folder: &Path, script: &str) -> String {
    run(tool("sh", folder, "-ec").arg(script)).success()
}
