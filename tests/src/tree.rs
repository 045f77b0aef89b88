//! A folder with sources in `src`, which the product builds into `out`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Outcome, Real, product, run, scratch, write};

/// Such a folder.
pub struct Tree {
    _guard: TempDir,
    /// Its path.
    pub top: PathBuf,
    /// The LLVM that builds it.
    pub llvm: Real,
}

impl Tree {
    /// One with these files in `src`.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let (_guard, top) = scratch();
        let tree = Self {
            _guard,
            top,
            llvm: Real::newest(),
        };
        fs::create_dir(tree.top.join("src")).expect("a new folder");
        files.iter().for_each(|(name, text)| tree.write(name, text));
        tree
    }

    /// Writes a file in `src`. A script can be run.
    pub fn write(&self, name: &str, text: &str) {
        let path = self.top.join("src").join(name);
        write(&path, text);
        let mode = if text.starts_with("#!") { 0o755 } else { 0o644 };
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
            .expect("it was just written");
    }

    /// A command of the product on it.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = product(arguments.split_whitespace());
        command
            .current_dir(&self.top)
            .args(["--source", "src", "--llvm"])
            .arg(&self.llvm.prefix);
        command
            .args(
                ["--out", "out"]
                    .into_iter()
                    .filter(|_| !arguments.contains("--out")),
            )
            .env_remove("CARGO_MAKEFLAGS");
        command
    }

    /// Runs that.
    pub fn run(&self, arguments: &str) -> Outcome {
        run(&mut self.command(arguments))
    }

    /// Builds, and returns the labels of the actions that ran, sorted.
    #[track_caller]
    pub fn build(&self, arguments: &str) -> Vec<String> {
        self.run(&format!("build --format json {arguments}"))
            .started()
    }

    /// A file of `out`, as text if it is bitcode.
    #[track_caller]
    pub fn output(&self, name: &str) -> String {
        let path = self.top.join("out").join(name);
        match name.ends_with(".bc") {
            true => run(Command::new(self.llvm.tool("llvm-dis"))
                .arg(path)
                .args(["-o", "-"]))
            .success(),
            false => String::from_utf8_lossy(&fs::read(path).expect("it was built")).into_owned(),
        }
    }

    /// Runs a shell script in the folder, with the LLVM's programs first on `PATH`.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let path = format!(
            "{}:{}",
            self.llvm.tool("").display(),
            std::env::var("PATH").expect("it is set")
        );
        run(Command::new("sh")
            .args(["-ec", script])
            .current_dir(&self.top)
            .env("PATH", path))
        .success()
    }
}

impl Outcome {
    /// The labels in the `started` events of a build that succeeded, sorted.
    #[track_caller]
    pub fn started(&self) -> Vec<String> {
        let events: Vec<Value> = self
            .success()
            .lines()
            .map(|line| serde_json::from_str(line).expect("a JSON event"))
            .collect();
        let started = events.iter().filter(|event| event["event"] == "started");
        let mut labels: Vec<String> = started
            .filter_map(|event| Some(event["label"].as_str()?.to_owned()))
            .collect();
        labels.sort();
        labels
    }
}
