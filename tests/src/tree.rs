//! A folder with sources in `src`, which the product builds into `out`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::{Outcome, Real, product_in, run, scratch, tool, write};

pub(crate) const RUN_RULE: &str = "rule run\n  command = $line\n  description = $out\n";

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
        for (name, text) in files {
            tree.write(name, text);
        }
        tree
    }

    /// One with a manifest in `out`. An edge of the rule `run` gives its command as `line`, and is
    /// labelled by its output.
    pub fn with_edges(edges: &str) -> Self {
        Self::new(&[("../out/build.ninja", &format!("{RUN_RULE}{edges}\n"))])
    }

    /// Writes a file in `src`. A script can be run.
    pub fn write(&self, name: &str, text: &str) {
        let path = self.top.join("src").join(name);
        write(&path, text);
        let mode = if text.starts_with("#!") { 0o755 } else { 0o644 };
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
            .expect("it was just written");
    }

    /// A command of the product on its recipe.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.llvm.command(&format!("{arguments} --source src"));
        if !arguments.contains("--out") {
            command.args(["--out", "out"]);
        }
        command.current_dir(&self.top).env_remove("CARGO_MAKEFLAGS");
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

    /// `build -C out` with more arguments.
    pub fn manifest_command(&self, arguments: &str) -> Command {
        let mut command = product_in(&self.top, &format!("build -C out {arguments}"));
        command.env_remove("CARGO_MAKEFLAGS");
        command
    }

    /// Runs that.
    pub fn run_manifest(&self, arguments: &str) -> Outcome {
        run(&mut self.manifest_command(arguments))
    }

    /// As [`Tree::build`], for the manifest.
    #[track_caller]
    pub fn build_manifest(&self, arguments: &str) -> Vec<String> {
        let outcome = self.run_manifest(&format!("--format json {arguments}"));
        outcome.started()
    }

    /// A file of `out`, as text if it is bitcode.
    #[track_caller]
    pub fn output(&self, name: &str) -> String {
        let path = self.top.join("out").join(name);
        if name.ends_with(".bc") {
            return run(tool(self.llvm.tool("llvm-dis"), &self.top, "-o -").arg(path)).success();
        }
        String::from_utf8_lossy(&fs::read(path).expect("it was built")).into_owned()
    }

    /// Runs a shell script in the folder, with the LLVM's programs first on `PATH`.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let others = std::env::var("PATH").expect("it is set");
        let path = format!("{}:{others}", self.llvm.tool("").display());
        run(tool("sh", &self.top, "-ec").arg(script).env("PATH", path)).success()
    }
}
