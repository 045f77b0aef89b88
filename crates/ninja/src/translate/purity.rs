//! Recognises the few commands that are *pure*: known to read and write only what their edge
//! declares or their depfile lists. Everything else is taken to have side effects.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use llvm_components_pipeline::{Action, Command, DepfilePaths, Step, Word, words_in};

use super::harmless::{Verdict, of_compiler_flag, of_llvm_flag};
use super::programs::{Form, Programs};
use crate::cmake::{CmakeStep, Verb};
use crate::paths::{below, canonical};

/// The values of `-x` that are compiled to one plain output.
const LANGUAGES: [&str; 6] = ["c", "c++", "cl", "clcpp", "objective-c", "objective-c++"];

/// The extensions of their sources. A header would be precompiled, an assembler's source may
/// include what no depfile lists, and CUDA reads its toolkit.
const EXTENSIONS: [&str; 9] = ["c", "cc", "cpp", "cxx", "C", "c++", "cl", "m", "mm"];

/// A command line with one of these may make or use a precompiled header or module.
const SIGNS_OF_PRECOMPILING: [&str; 5] = ["-header", "pch", ".gch", ".pcm", "-fmodule"];

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Compiler,
    /// `opt` and `llc`, which work on a whole library.
    Optimiser,
    Linker,
    Converter,
}

/// A command without the launcher before it, if there is one.
fn launched(command: &Command) -> &[Word] {
    &command.arguments[usize::from(command.is_launcher)..]
}

/// The kind of `/usr/bin/aarch64-linux-gnu-clang-19`, if it is known.
fn tool_of(command: &Command) -> Option<Tool> {
    let name = launched(command)[0].rsplit('/').next()?;
    let name = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    let name = name.trim_end_matches('-');
    let without_triple = match name.rsplit_once('-') {
        Some((triple, last)) if triple.contains('-') => last,
        _ => name,
    };
    if ["cc", "c++", "gcc", "g++", "clang", "clang++"].contains(&without_triple) {
        return Some(Tool::Compiler);
    }
    match name {
        "opt" | "llc" => Some(Tool::Optimiser),
        "llvm-link" => Some(Tool::Linker),
        "llvm-as" | "llvm-dis" | "llvm-spirv" => Some(Tool::Converter),
        _ => None,
    }
}

/// Judges the actions of one manifest, which share most of their flags.
pub(super) struct Purity<'a> {
    root: &'a str,
    compiler_flags: HashMap<Word, Verdict>,
}

/// `Err` has the argument, the program or the output that makes an action impure.
type Judgement<'w> = Result<Pure<'w>, &'w Word>;

pub(super) enum Pure<'w> {
    Always,
    /// This argument names a response file that is written with the action's dyndep file.
    IfEmpty(&'w Word),
}

impl<'a> Purity<'a> {
    pub fn new(root: &'a str) -> Self {
        Self {
            root,
            compiler_flags: HashMap::default(),
        }
    }

    pub fn judge<'w>(&mut self, action: &'w Action, programs: &mut Programs) -> Judgement<'w> {
        let pure = match &action.steps[..] {
            [Step::Run(command)] => self.judge_command(action, command, programs)?,
            [Step::Builtin(words)] => match CmakeStep::parse(words) {
                Some(step) if step.verb == Verb::CreateSymlink => {
                    let link = &step.operands[1];
                    if !self.is_same(step.folder, link, &action.outputs[0]) {
                        return Err(link);
                    }
                    Pure::Always
                }
                _ => return Err(&words[0]),
            },
            // The second of several steps is what one tool alone would not do.
            [
                _,
                Step::Run(Command { arguments, .. }) | Step::Builtin(arguments),
                ..,
            ] => {
                return Err(&arguments[0]);
            }
            _ => return Err(&action.outputs[0]),
        };
        match action.outputs.get(1) {
            Some(second) => Err(second),
            None => Ok(pure),
        }
    }

    fn judge_command<'w>(
        &mut self,
        action: &'w Action,
        command: &'w Command,
        programs: &mut Programs,
    ) -> Judgement<'w> {
        let program = &launched(command)[0];
        let tool = tool_of(command).ok_or(program)?;
        // A script under a tool's name may do anything.
        for name in [&command.arguments[0], program] {
            if programs.form_of(name) == Form::Script {
                return Err(name);
            }
        }
        match tool {
            Tool::Compiler => self.judge_compile(action, command),
            _ if command.is_launcher => Err(&command.arguments[0]),
            _ => self.judge_llvm_tool(action, command),
        }
    }

    fn judge_compile<'w>(&mut self, action: &'w Action, command: &'w Command) -> Judgement<'w> {
        let program = &launched(command)[0];
        let folder = command.folder.as_deref().unwrap_or(".");
        // No one argument of a link is to blame.
        let stops_before_linking = |word: &Word| matches!(&**word, "-c" | "-S" | "-E");
        if !command.arguments.iter().any(stops_before_linking) {
            return Err(program);
        }
        let mut is_compile = false;
        let mut lists_headers = false;
        let mut writes_output = false;
        let mut writes_depfile = false;
        let mut has_language = false;
        let mut pure = Pure::Always;
        let mut sources = Vec::new();
        let mut arguments = launched(command)[1..].iter();
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or(argument);
            match &**argument {
                "-c" | "-S" | "-E" => is_compile = true,
                // The executor knows that `-MMD` leaves headers out, and heeds touches then.
                "-MD" | "-MMD" => lists_headers = true,
                "-o" => writes_output = self.is_same(folder, value()?, &action.outputs[0]),
                "-MF" => {
                    let depfile = action.depfile.as_deref().unwrap_or_default();
                    writes_depfile = self.is_same(folder, value()?, depfile);
                }
                "-x" => {
                    let language = value()?;
                    if !LANGUAGES.contains(&&**language) {
                        return Err(language);
                    }
                    has_language = true;
                }
                "-Xclang" => {
                    let flag = value()?;
                    if self.verdict(flag) != Verdict::Harmless {
                        return Err(flag);
                    }
                }
                flag if flag.starts_with('-') => match self.verdict(argument) {
                    Verdict::Harmless => {}
                    Verdict::TakesValue => _ = value()?,
                    Verdict::Unknown => return Err(argument),
                },
                _ if matches!(pure, Pure::Always) && is_module_map(argument, action, command) => {
                    pure = Pure::IfEmpty(argument);
                }
                source => {
                    let (_, extension) = source.rsplit_once('.').unwrap_or_default();
                    let is_known = has_language || EXTENSIONS.contains(&extension);
                    if source.starts_with('@') || !is_known {
                        return Err(argument);
                    }
                    sources.push(argument);
                }
            }
        }
        if let [_, second, ..] = sources[..] {
            return Err(second);
        }
        // Without `-MF`, the depfile is named after the output.
        if let Some(depfile) = &action.depfile
            && !command.arguments.iter().any(|word| &**word == "-MF")
        {
            let (stem, _) = action.outputs[0].rsplit_once('.').unwrap_or_default();
            writes_depfile = depfile.strip_suffix(".d") == Some(stem);
        }
        // After a `cd`, Ninja would misread the relative paths that the compiler writes.
        let is_read_right = action.depfile_paths == DepfilePaths::FromCommand
            || command
                .folder
                .as_deref()
                .is_none_or(|folder| folder == self.root);
        let is_complete = lists_headers && writes_depfile && is_read_right;
        if !is_compile || !writes_output || !is_complete {
            return Err(program);
        }
        Ok(pure)
    }

    fn verdict(&mut self, flag: &Word) -> Verdict {
        if flag.contains("__TIME") || flag.contains("__DATE__") {
            return Verdict::Unknown;
        }
        // These are most of a command line, and many are used only once.
        if flag.len() > 2 && (flag.starts_with("-D") || flag.starts_with("-I")) {
            return Verdict::Harmless;
        }
        if let Some(&verdict) = self.compiler_flags.get(flag) {
            return verdict;
        }
        let verdict = of_compiler_flag(flag);
        self.compiler_flags.insert(flag.clone(), verdict);
        verdict
    }

    fn judge_llvm_tool<'w>(&self, action: &'w Action, command: &'w Command) -> Judgement<'w> {
        let folder = command.folder.as_deref().unwrap_or(".");
        let declared: HashSet<&str> = action.inputs.iter().map(|path| &**path).collect();
        let is_input = |word: &str| {
            !word.starts_with(['-', '@']) && declared.contains(&*self.in_plan(folder, word))
        };
        let mut writes_output = false;
        let mut arguments = command.arguments[1..].iter();
        while let Some(argument) = arguments.next() {
            if &**argument == "-o" {
                let path = arguments.next().ok_or(argument)?;
                writes_output = self.is_same(folder, path, &action.outputs[0]);
            } else if argument.starts_with('-') {
                if of_llvm_flag(argument) != Verdict::Harmless {
                    return Err(argument);
                }
            } else if let Some(file) = argument.strip_prefix('@') {
                let (path, content) = action.response_file.as_ref().ok_or(argument)?;
                let has_only_inputs = words_in(content).iter().all(|word| is_input(word));
                if !self.is_same(folder, file, path) || !has_only_inputs {
                    return Err(argument);
                }
            } else if !is_input(argument) {
                return Err(argument);
            }
        }
        if !writes_output {
            return Err(&command.arguments[0]);
        }
        Ok(Pure::Always)
    }

    /// Whether `path`, as seen from `folder`, is the file that the manifest calls `named`.
    fn is_same(&self, folder: &str, path: &str, named: &str) -> bool {
        (path == named && (folder == "." || folder == self.root || path.starts_with('/')))
            || self.in_plan(folder, path) == self.in_plan(".", named)
    }

    /// A command's path as the plan would spell it.
    fn in_plan(&self, folder: &str, path: &str) -> String {
        let whole = if path.starts_with('/') || folder == "." {
            path.to_owned()
        } else {
            format!("{folder}/{path}")
        };
        let whole = canonical(&whole);
        below(self.root, &whole).unwrap_or(&whole).to_owned()
    }
}

/// Whether an argument names the response file that CMake writes beside a dyndep file.
fn is_module_map(argument: &str, action: &Action, command: &Command) -> bool {
    let Some(file) = argument.strip_prefix('@') else {
        return false;
    };
    action.amended_by.is_some()
        && command.folder.is_none()
        && file.ends_with(".modmap")
        && action.inputs.iter().any(|input| &**input == file)
}

/// Whether an impure command may keep or check the times of its inputs, as clang does for a
/// precompiled header.
pub(super) fn may_precompile(line: &str, action: &Action) -> bool {
    let has_sign = |text: &str| SIGNS_OF_PRECOMPILING.iter().any(|sign| text.contains(sign));
    action.depfile.is_some() && (has_sign(line) || has_sign(&action.outputs[0]))
}

/// A guess for the first build. Optimising a whole library dwarfs everything else.
pub(super) fn cost(action: &Action) -> Duration {
    let mut milliseconds = 0;
    for command in action.commands() {
        milliseconds += match tool_of(command) {
            Some(Tool::Optimiser) => 10_000,
            Some(Tool::Linker) => 100 + 5 * action.inputs.len() as u64,
            _ => 100,
        };
    }
    Duration::from_millis(milliseconds)
}
