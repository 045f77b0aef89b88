//! Turns a command line into steps that need no shell, where those do exactly what `sh -c` would.

use std::ffi::OsStr;

use llvm_components_compiler::is_launch;
use llvm_components_pipeline::{Command, Step, Word};

use super::Interner;
use super::programs::{Form, Programs};
use super::shell::{self, Words};
use crate::cmake::{CmakeStep, Verb};
use crate::paths::below;

/// What a command line comes to.
pub(super) struct Steps {
    pub steps: Vec<Step>,
    /// The depfile that the compiler writes, if CMake's step that converts it was left out.
    pub own_depfile: Option<Word>,
}

pub(super) struct StepMaker<'a> {
    root: &'a str,
    search_path: Option<&'a OsStr>,
    pub programs: Programs<'a>,
}

impl<'a> StepMaker<'a> {
    pub fn new(root: &'a str, search_path: Option<&'a OsStr>) -> Self {
        Self {
            root,
            search_path,
            programs: Programs::new(root, search_path),
        }
    }

    /// `depfile` is the edge's.
    pub fn steps(&mut self, line: &Word, depfile: Option<&str>, words: &mut Interner) -> Steps {
        if let Some(commands) = shell::split(line)
            && let Some(steps) = self.without_shell(&commands, depfile, words)
        {
            return steps;
        }
        let arguments = [words.get("/bin/sh"), words.get("-c"), line.clone()];
        Steps {
            steps: vec![Command::new(arguments).into()],
            own_depfile: None,
        }
    }

    /// `None` if the line takes a shell after all.
    fn without_shell(
        &mut self,
        commands: &[Words],
        depfile: Option<&str>,
        interner: &mut Interner,
    ) -> Option<Steps> {
        let mut steps = Vec::with_capacity(1);
        let mut own_depfile = None;
        let mut folder: Option<Word> = None;
        for words in commands {
            let words: Vec<&str> = words.iter().map(|word| &**word).collect();
            match words[..] {
                [":"] => continue,
                // A relative folder depends on CDPATH, and a shell resolves `..` by the text.
                ["cd", to] if to.starts_with('/') && !to.contains("..") => {
                    if folder.is_some() || !steps.is_empty() {
                        return None;
                    }
                    folder = Some(interner.get(to));
                    continue;
                }
                _ => {}
            }
            // Whatever follows the conversion of a depfile might use its result.
            if own_depfile.is_some() {
                return None;
            }
            if let [program, "-E", ref arguments @ ..] = words[..]
                && self.is_cmake(program)
            {
                if matches!(steps[..], [Step::Run(_)])
                    && let Some(raw) =
                        converted_depfile(arguments, folder.as_deref(), self.root, depfile)
                {
                    own_depfile = Some(interner.get(raw));
                    continue;
                }
                if let Some(step) = CmakeStep::words(folder.as_deref().unwrap_or("."), arguments) {
                    steps.push(Step::Builtin(step));
                    continue;
                }
            }
            let is_bare = !words[0].contains('/');
            if is_bare && (self.search_path.is_none() || shell::is_shells_own(words[0])) {
                return None;
            }
            let mut command = Command::new(words.iter().map(|word| interner.get(word)));
            command.folder = folder.clone();
            command.is_launcher = is_launch(&words);
            steps.push(command.into());
        }
        if steps.is_empty() {
            return None;
        }
        Some(Steps { steps, own_depfile })
    }

    /// A script or a missing program under CMake's name must run, or fail, as it is.
    fn is_cmake(&mut self, program: &str) -> bool {
        let is_absolute = program.starts_with('/') && program.ends_with("/cmake");
        let is_on_path = program == "cmake" && self.search_path.is_some();
        if !is_absolute && !is_on_path {
            return false;
        }
        self.programs.form_of(program) == Form::Binary
    }
}

/// The depfile that `cmake -E` with these arguments would convert into the edge's. That step only
/// respells the paths for Ninja's sake, so the executor can read the original instead.
fn converted_depfile<'w>(
    arguments: &[&'w str],
    folder: Option<&str>,
    root: &str,
    depfile: Option<&str>,
) -> Option<&'w str> {
    let [
        "cmake_transform_depfile",
        _,
        "gccdepfile",
        ..,
        base,
        from,
        to,
    ] = *arguments
    else {
        return None;
    };
    // CMake 4 spells the edge's depfile from the root.
    let is_edges = depfile? == to || depfile == below(root, to);
    if !is_edges || folder != Some(base) {
        return None;
    }
    Some(from)
}

/// The paths that one of CMake's built-in steps makes or removes.
pub(crate) fn changed_by(words: &[Word]) -> Vec<String> {
    let Some(step) = CmakeStep::parse(words) else {
        return Vec::new();
    };
    let operands = match step.verb {
        Verb::CreateSymlink => &step.operands[1..],
        Verb::MakeDirectory | Verb::Remove => step.operands,
    };
    let paths = operands
        .iter()
        .map(|operand| std::path::Path::new(step.folder).join(&**operand));
    paths
        .map(|path| path.to_string_lossy().into_owned())
        .collect()
}
