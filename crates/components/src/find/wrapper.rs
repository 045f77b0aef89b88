//! An `llvm-config` whose place does not tell its LLVM, such as the script that a Python package
//! installs. Only the program itself can say where that LLVM is.

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use llvm_components_support::real_path;
use llvm_components_support::shim::MARK;

use super::location::{Unusable, layout_at};
use crate::fs::root::Root;
use crate::fs::text;
use crate::read::binding::Binding;
use crate::read::layout::{Layout, prefix_of};
use crate::{host, process};

/// It lists the wrappers that are waiting for an answer. A wrapper may run our own stand-in, which
/// would find that wrapper on `PATH` and ask it again without end.
const ASKED_VARIABLE: &str = "LLVM_COMPONENTS_ASKED";

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Whether wrappers may be run, and which must not be.
#[derive(Clone, Debug, Default)]
pub(super) struct Wrappers {
    pub may_be_run: bool,
    waiting: Vec<PathBuf>,
}

impl Wrappers {
    pub fn new(mut environment: impl FnMut(&str) -> Option<OsString>) -> Self {
        let list = environment(ASKED_VARIABLE).unwrap_or_default();
        Self {
            may_be_run: false,
            waiting: split_paths(&list).collect(),
        }
    }

    /// Whether `program` stands for no LLVM of this machine: a shell would not run it, it is our
    /// stand-in and chooses as this search does, or it is a shim for a sysroot.
    pub fn leads_nowhere(&self, program: &Path) -> bool {
        let Ok(real) = real_path(program) else {
            return true;
        };
        !host::is_executable(&real)
            || real.file_stem() == Some("llvm-components".as_ref())
            || self.waiting.contains(&real)
            || is_shim_for_sysroot(&real)
    }

    /// The LLVM that `program` says it is of.
    pub fn ask(&self, program: &Path) -> Result<Layout, Unusable> {
        let root = Root::default();
        let cmake_dir = self.folder(program, "--cmakedir");
        if let Ok(folder) = &cmake_dir
            && let Ok(layout) = layout_at(folder, &root)
        {
            return Ok(layout);
        }
        let prefix = match (self.folder(program, "--prefix"), cmake_dir) {
            (Ok(prefix), _) => prefix,
            (Err(_), Ok(cmake_dir)) => prefix_of(&cmake_dir),
            (Err(problem), Err(_)) => return Err(Unusable::Nothing(problem)),
        };
        let found = layout_at(&prefix, &root);
        found.map_err(|unusable| {
            unusable.after(&format!("its LLVM is in {}, and", prefix.display()))
        })
    }

    /// Scripts that only imitate `llvm-config` often take one flag at a time.
    fn folder(&self, program: &Path, flag: &str) -> Result<PathBuf, String> {
        let cannot_ask =
            |cause: &dyn std::fmt::Display| format!("it cannot be asked for {flag}: {cause}");
        let mut waiting = self.waiting.clone();
        waiting.push(real_path(program).map_err(|cause| cannot_ask(&cause))?);
        let waiting = join_paths(waiting).map_err(|cause| cannot_ask(&cause))?;
        // A bare name would be looked for on `PATH`. A link stays, since the program may go by its name.
        let program = std::path::absolute(program).map_err(|cause| cannot_ask(&cause))?;
        let mut command = Command::new(&program);
        command.arg(flag).env(ASKED_VARIABLE, waiting);
        command.env_remove(llvm_components_support::TOKEN_VARIABLE);
        let finished = process::run(&mut command, TIME_LIMIT).map_err(|cause| {
            match missing_interpreter(&program) {
                Some(name) => {
                    format!("it cannot be run, since its interpreter {name} does not exist")
                }
                None => cannot_ask(&cause),
            }
        })?;

        if !finished.status.success() {
            let mut problem = format!("it failed when asked for {flag} ({})", finished.status);
            // Python ends a traceback with its cause, and others start with theirs.
            let lines = finished.stderr.lines();
            let mut lines = lines.filter(|line| !line.trim().is_empty());
            let line = if finished.stderr.starts_with("Traceback") {
                lines.next_back()
            } else {
                lines.next()
            };
            if let Some(line) = line {
                problem += &format!(": {line:.400}");
            }
            return Err(problem);
        }
        folder_in(&finished.stdout).ok_or_else(|| {
            let last_line = finished.stdout.trim().lines().next_back();
            let answer = last_line.unwrap_or_default();
            format!("its answer to {flag} is no folder: `{answer:.200}`")
        })
    }
}

/// A wrapper may print a progress bar or a notice around its answer. So the answer is the last line
/// that names a folder, or else the last that is an absolute path.
fn folder_in(output: &str) -> Option<PathBuf> {
    let lines = output
        .rsplit(['\n', '\r'])
        .map(|line| Path::new(line.trim()));
    let paths: Vec<&Path> = lines.filter(|path| path.is_absolute()).collect();
    let folder = paths.iter().find(|path| path.is_dir()).or(paths.first())?;
    Some(folder.to_path_buf())
}

/// Whether `program` is a script, and not a shim of ours.
pub(super) fn is_foreign_script(program: &Path) -> bool {
    let is_script =
        program.is_file() && text::read_start(program, 2).is_ok_and(|start| start == b"#!");
    is_script && !start_of(program).contains(MARK)
}

/// The program that a script's first line names, if it does not exist.
fn missing_interpreter(script: &Path) -> Option<String> {
    let start = start_of(script);
    // The kernel takes a carriage return for a part of the name.
    let mut words = start
        .strip_prefix("#!")?
        .trim_start()
        .split([' ', '\t', '\n']);
    let interpreter = words.next()?;
    if Path::new(interpreter).exists() {
        return None;
    }
    Some(interpreter.replace('\r', "\\r"))
}

/// It is empty if the file cannot be read.
fn start_of(program: &Path) -> String {
    let bytes = text::read_start(program, 1 << 14).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

fn is_shim_for_sysroot(program: &Path) -> bool {
    if let Ok(Some(binding)) = Binding::of_program(program) {
        return binding.sysroot.is_some();
    }
    let script = start_of(program);
    script.contains(MARK) && script.contains(" --sysroot ")
}
