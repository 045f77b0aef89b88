//! The `cmake -E` steps that are done in process, since starting CMake takes far longer than they
//! do. Operands that CMake treats in ways of its own are left to CMake.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use llvm_components_pipeline::{BuiltinSteps, Runner, Word};

use crate::host::link;

const FINGERPRINT: u64 = BuiltinSteps::fingerprint(&[include_str!("cmake.rs")]);

static VERSION: LazyLock<String> = LazyLock::new(|| format!("{FINGERPRINT:016x}"));

/// A runner for a manifest's plan. A plan that [`Manifest`](crate::Manifest) gives has these steps
/// already, so this is only for a runner of your own to pass built-in steps to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Builtins;

impl Builtins {
    /// Whether these are the arguments of one of this crate's steps.
    pub fn has_step(arguments: &[Word]) -> bool {
        CmakeStep::parse(arguments).is_some()
    }
}

impl Runner for Builtins {
    fn builtin(&self, arguments: &[Word], root: &Path) -> Result<(), String> {
        run(arguments, root)
    }

    fn builtin_version(&self) -> &str {
        &VERSION
    }
}

pub(crate) fn steps() -> BuiltinSteps {
    let mut steps = BuiltinSteps::new(run, &VERSION);
    // The library's runner had no version, and the command line's had that of the crate.
    steps.same_as = &["", "0.1.0"];
    steps
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verb {
    CreateSymlink,
    MakeDirectory,
    /// `rm -f`
    Remove,
}

/// A built-in step. Its words are `cmake`, the folder that it runs in, the verb and the operands.
pub(crate) struct CmakeStep<'a> {
    pub folder: &'a str,
    pub verb: Verb,
    pub operands: &'a [Word],
}

impl<'a> CmakeStep<'a> {
    /// The words of the step for these arguments of `cmake -E`, if they are fully understood.
    pub fn words(folder: &str, arguments: &[&str]) -> Option<Vec<Word>> {
        let (verb, operands) = match arguments {
            ["create_symlink", operands @ ..] if operands.len() == 2 => {
                ("create_symlink", operands)
            }
            ["make_directory", operands @ ..] => ("make_directory", operands),
            ["rm", "-f", operands @ ..] => ("rm", operands),
            _ => return None,
        };
        if operands.is_empty() || !operands.iter().all(|operand| is_plain(operand)) {
            return None;
        }
        let start = ["cmake", folder, verb];
        Some(
            start
                .iter()
                .chain(operands)
                .map(|&word| word.into())
                .collect(),
        )
    }

    pub fn parse(words: &'a [Word]) -> Option<Self> {
        let [program, folder, verb, operands @ ..] = words else {
            return None;
        };
        let verb = match (&**program, &**verb) {
            ("cmake", "create_symlink") if operands.len() == 2 => Verb::CreateSymlink,
            ("cmake", "make_directory") => Verb::MakeDirectory,
            ("cmake", "rm") => Verb::Remove,
            _ => return None,
        };
        Some(Self {
            folder,
            verb,
            operands,
        })
    }
}

/// CMake reads a leading `-` as an option, expands `~`, takes `\` for a separator, and has its own
/// ideas about a path that does not end in a name.
fn is_plain(operand: &str) -> bool {
    let last_name = operand.rsplit('/').next().unwrap_or_default();
    !operand.starts_with(['-', '~'])
        && !operand.contains('\\')
        && !["", ".", ".."].contains(&last_name)
}

fn run(words: &[Word], root: &Path) -> Result<(), String> {
    let Some(step) = CmakeStep::parse(words) else {
        return Err(format!("no built-in step takes {words:?}"));
    };
    let folder = root.join(step.folder);
    if !folder.is_dir() {
        return Err(format!("cannot enter {}", folder.display()));
    }
    // As CMake does, this goes on after an operand that fails.
    let mut problems = Vec::new();
    let operands = match step.verb {
        Verb::CreateSymlink => &step.operands[1..],
        Verb::MakeDirectory | Verb::Remove => step.operands,
    };
    for operand in operands {
        let path = folder.join(&**operand);
        let result = match step.verb {
            Verb::CreateSymlink => remove(&path).and_then(|()| link(&step.operands[0], &path)),
            Verb::MakeDirectory => fs::create_dir_all(&path),
            Verb::Remove => remove(&path),
        };
        if let Err(cause) = result {
            problems.push(format!("{} {operand}: {cause}", words[2]));
        }
    }
    if problems.is_empty() {
        Ok(())
    } else {
        Err(problems.join("; "))
    }
}

/// A file that is not there is no error.
fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(cause) if path.symlink_metadata().is_ok() => Err(cause),
        _ => Ok(()),
    }
}
