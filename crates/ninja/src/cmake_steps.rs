//! The `cmake -E` steps that are done in process, since starting CMake takes far longer than they
//! do. Operands that CMake treats in ways of its own are left to CMake.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use llvm_components_pipeline::{BuiltinSteps, Word};

use crate::host::symlink;

const FINGERPRINT: u64 = BuiltinSteps::fingerprint(&[include_str!("cmake_steps.rs")]);

pub(crate) static VERSION: LazyLock<String> = LazyLock::new(|| format!("{FINGERPRINT:016x}"));

/// The steps, as a plan carries them.
pub(crate) fn steps() -> BuiltinSteps {
    let run = |words: &[Word], root: &Path| {
        let result = run_cmake_step(words, root);
        result.unwrap_or_else(|| Err(format!("no built-in step takes {words:?}")))
    };
    let mut steps = BuiltinSteps::new(run, &VERSION);
    steps.changes = changed_paths;
    // A build state of format 1 has one of these versions.
    steps.same_as = |_| &["", "0.1.0"];
    steps
}

enum Verb<'a> {
    /// It has the link's target.
    CreateSymlink(&'a str),
    MakeDirectory,
    /// `rm -f`
    Remove,
}

/// A built-in step. Its words are `cmake`, the folder that it runs in, the verb and the operands.
struct CmakeStep<'a> {
    folder: &'a str,
    verb: Verb<'a>,
    /// What it makes or removes, as seen from that folder.
    paths: &'a [Word],
}

impl<'a> CmakeStep<'a> {
    fn parse(words: &'a [Word]) -> Option<Self> {
        let [program, folder, verb, operands @ ..] = words else {
            return None;
        };
        let (verb, paths) = match (&**program, &**verb, operands) {
            ("cmake", "create_symlink", [target, _]) => {
                (Verb::CreateSymlink(target), &operands[1..])
            }
            ("cmake", "make_directory", _) => (Verb::MakeDirectory, operands),
            ("cmake", "rm", _) => (Verb::Remove, operands),
            _ => return None,
        };
        Some(Self {
            folder,
            verb,
            paths,
        })
    }
}

/// The words of the step for these arguments of `cmake -E`, if they are fully understood.
pub(crate) fn words_of_step(folder: &str, arguments: &[&str]) -> Option<Vec<Word>> {
    let (verb, operands) = match arguments {
        ["create_symlink", operands @ ..] if operands.len() == 2 => ("create_symlink", operands),
        ["make_directory", operands @ ..] => ("make_directory", operands),
        ["rm", "-f", operands @ ..] => ("rm", operands),
        _ => return None,
    };
    if operands.is_empty() || !operands.iter().all(|operand| is_plain(operand)) {
        return None;
    }
    let words = [&["cmake", folder, verb], operands].concat();
    Some(words.into_iter().map(Word::from).collect())
}

/// CMake reads a leading `-` as an option, expands `~`, takes `\` for a separator, and has its own
/// ideas about a path that does not end in a name.
fn is_plain(operand: &str) -> bool {
    let last_name = operand.rsplit('/').next().unwrap_or_default();
    !operand.starts_with(['-', '~'])
        && !operand.contains('\\')
        && !["", ".", ".."].contains(&last_name)
}

/// The paths that a step makes or removes, as seen from the root.
fn changed_paths(words: &[Word]) -> Vec<String> {
    let Some(step) = CmakeStep::parse(words) else {
        return Vec::new();
    };
    let from_root = |path: &Word| Path::new(step.folder).join(&**path).display().to_string();
    step.paths.iter().map(from_root).collect()
}

/// Does a built-in step of a manifest's plan. `None` if these words are no such step.
pub fn run_cmake_step(words: &[Word], root: &Path) -> Option<Result<(), String>> {
    let step = CmakeStep::parse(words)?;
    let folder = root.join(step.folder);
    if !folder.is_dir() {
        return Some(Err(format!("cannot enter {}", folder.display())));
    }
    // As CMake does, this goes on after an operand that fails.
    let mut problems = Vec::new();
    for operand in step.paths {
        let path = folder.join(&**operand);
        let result = match step.verb {
            Verb::CreateSymlink(target) => remove(&path).and_then(|()| symlink(target, &path)),
            Verb::MakeDirectory => fs::create_dir_all(&path),
            Verb::Remove => remove(&path),
        };
        if let Err(cause) = result {
            problems.push(format!("{} {operand}: {cause}", words[2]));
        }
    }
    if problems.is_empty() {
        return Some(Ok(()));
    }
    Some(Err(problems.join("; ")))
}

/// A file that is not there is no error.
fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(cause) if path.symlink_metadata().is_ok() => Err(cause),
        _ => Ok(()),
    }
}
