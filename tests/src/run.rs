//! Runs the product and other programs.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

/// The product, freshly built in the profile of the caller. Cargo tells only a binary's own package
/// where it is.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let mut cargo = crate::cargo::bare_cargo();
        cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args([
            "build",
            "--package=llvm-components",
            "--message-format=json",
        ]);
        let messages = run(cargo.args((!cfg!(debug_assertions)).then_some("--release"))).success();
        let executable = |line: &str| {
            Some(
                serde_json::from_str::<Value>(line).ok()?["executable"]
                    .as_str()?
                    .into(),
            )
        };
        messages
            .lines()
            .rev()
            .find_map(executable)
            .expect("Cargo names the binary")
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

/// Takes away each of the product's variables that `command` would inherit, so that a test never
/// reaches the developer's LLVM, cache or server. One that the test has set stays. The
/// configuration file is turned off, unless the test has set or removed its variable.
pub fn forget_settings(command: &mut Command) -> &mut Command {
    const FILE_VARIABLE: &str = "LLVM_COMPONENTS_CONFIG";

    if !command.get_envs().any(|(name, _)| name == FILE_VARIABLE) {
        command.env(FILE_VARIABLE, "off");
    }
    for (name, _) in std::env::vars_os() {
        let is_set_by_test = command.get_envs().any(|(other, _)| other == name);
        if name.as_encoded_bytes().starts_with(b"LLVM_COMPONENTS_") && !is_set_by_test {
            command.env_remove(name);
        }
    }
    command
}

/// What a program did.
#[derive(Debug)]
pub struct Outcome {
    /// The command line.
    pub command: String,
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    /// What it printed.
    pub stdout: String,
    /// What it reported.
    pub stderr: String,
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

impl Outcome {
    /// The output of a run that must have succeeded, without its last newline.
    #[track_caller]
    pub fn success(&self) -> String {
        assert_eq!(
            self.status,
            Some(0),
            "{}\n{}{}",
            self.command,
            self.stdout,
            self.stderr
        );
        self.stdout
            .strip_suffix('\n')
            .unwrap_or(&self.stdout)
            .to_owned()
    }

    /// That output as a shell would split it.
    #[track_caller]
    pub fn words(&self) -> Vec<String> {
        shlex::split(&self.success()).expect("quotes are balanced")
    }

    /// That output as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.success()).expect("the output is JSON")
    }

    /// Checks for a clean refusal whose message has each of `parts`.
    #[track_caller]
    pub fn refusal(&self, parts: &[&str]) {
        assert!(
            matches!(self.status, Some(1 | 2)) && self.stdout.is_empty(),
            "{self:#?}"
        );
        assert_eq!(self.stderr.matches("error: ").count(), 1, "{}", self.stderr);
        for part in parts {
            assert!(
                self.stderr.contains(part),
                "no `{part}` in: {}",
                self.stderr
            );
        }
    }
}

/// An empty folder, and its real path, which has a space in it.
pub fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::Builder::new()
        .prefix("llvm components ")
        .tempdir()
        .expect("a temporary folder");
    let path = folder.path().canonicalize().expect("it exists");
    (folder, path)
}

/// Writes a file, and the folders above it.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().expect("a file has a folder"))
        .expect("the folder can be made");
    fs::write(path, content).expect("the file can be written");
}

/// A path under `tests/fixtures`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
}
