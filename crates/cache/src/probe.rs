//! Asks a compiler what it takes from its machine, by having it preprocess an empty file.
//!
//! Clang looks for the newest GCC and for a CUDA toolkit each time that it runs. No depfile shows
//! that it would now find another.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use llvm_components_pipeline::{Task, Word, prerequisites_in};

use crate::reading::variables_of;
use crate::roots::Roots;
use crate::rules::{Tool, arguments_of, tool_of, working_folder};
use crate::warnings::locked;

/// These have no bearing on the answer, or would have the compiler write a file.
const LEFT_OUT: [&str; 7] = ["-c", "-S", "-E", "-MD", "-MMD", "-MP", "-emit-llvm"];
const LEFT_OUT_BY_START: [&str; 4] = ["-W", "-O", "-frandom-seed", "-cuid="];

/// The value of one of these is joined to it, or is the next argument.
const LEFT_OUT_WITH_VALUE: [&str; 12] = [
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-D",
    "-U",
    "-I",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
];

const GPUS: [&str; 4] = ["amdgcn", "nvptx", "r600", "spir"];

/// What a compiler uses that its command line does not name.
#[derive(Default)]
#[cfg_attr(not(feature = "remote"), allow(dead_code))]
pub(crate) struct Habits {
    /// Where it looks for headers.
    pub folders: Vec<Word>,
    /// What it includes first, such as `stdc-predef.h`.
    pub headers: Vec<Word>,
    /// Clang finds GCC's headers only if this file of GCC's exists.
    pub marker: Option<PathBuf>,
    /// Whether a CUDA toolkit decides its version of PTX.
    pub uses_toolkit: bool,
    /// All this as a part of a key. It is empty for a command that is no compile.
    pub summary: Vec<u8>,
}

/// One way to call a compiler. Most compiles of a build share a few.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    arguments: Vec<Word>,
    folder: PathBuf,
    variables: Vec<(String, String)>,
}

#[derive(Default)]
pub(crate) struct Probes(Mutex<HashMap<Question, Arc<OnceLock<Arc<Habits>>>>>);

impl Probes {
    /// All of a compiler's habits. This may wait for it.
    #[cfg(feature = "remote")]
    pub fn habits_in(&self, task: &Task) -> Arc<Habits> {
        self.answer(Question::about(task), task)
    }

    /// Those that a key needs. A runtime has many devices, and asking about each would take longer
    /// than all its hits.
    pub fn habits_for_key(&self, task: &Task) -> Arc<Habits> {
        self.answer(Question::about(task).and_then(Question::for_key), task)
    }

    fn answer(&self, question: Option<Question>, task: &Task) -> Arc<Habits> {
        let Some(question) = question else {
            return Arc::default();
        };
        let cell = locked(&self.0).entry(question.clone()).or_default().clone();
        let ask = || Arc::new(question.ask(&Roots::of(task)).unwrap_or_default());
        cell.get_or_init(ask).clone()
    }
}

impl Question {
    /// `None` if the task has no compile. This looks at the disk, to tell a source from a value.
    fn about(task: &Task) -> Option<Self> {
        let command = task
            .action
            .commands()
            .find(|command| tool_of(command) == Tool::Compiler)?;
        let folder = working_folder(command, task);
        let mut rest = arguments_of(command, &task.action)
            .into_iter()
            .skip(command.is_launcher.into());
        let mut arguments = vec![rest.next()?];
        let mut named_language = None;
        let mut source_language = "c";
        while let Some(word) = rest.next() {
            if &*word == "-x" {
                named_language = rest.next();
            } else if &*word == "-Xclang" {
                // A flag such as `-finclude-default-header` adds a header.
                if let Some(flag) = rest.next().filter(|flag| flag.starts_with("-f")) {
                    arguments.extend([word, flag]);
                }
            } else if LEFT_OUT_WITH_VALUE.contains(&&*word) {
                rest.next();
            } else if !word.starts_with('-') && folder.join(&*word).is_file() {
                source_language = language_of(&word);
            } else if !is_left_out(&word) {
                arguments.push(word);
            }
        }
        let language = named_language.unwrap_or(source_language.into());
        arguments.extend(["-M".into(), "-v".into(), "-x".into(), language, "-".into()]);
        Some(Self {
            arguments,
            folder,
            variables: variables_of(&task.action),
        })
    }

    /// Clang looks for no GCC for a GPU's triple, and for a toolkit only for NVPTX.
    fn for_key(mut self) -> Option<Self> {
        let mut triple = "";
        for pair in self.arguments.windows(2) {
            if let Some(value) = pair[1].strip_prefix("--target=") {
                triple = value;
            } else if &*pair[0] == "-target" {
                triple = &pair[1];
            }
        }
        let has = |start: &str| self.arguments.iter().any(|word| word.starts_with(start));
        let is_gpu = GPUS.iter().any(|arch| triple.starts_with(arch));
        if !is_gpu || has("--offload-") || has("-fopenmp") {
            return Some(self);
        }
        if !triple.starts_with("nvptx") || has("--cuda-feature=+ptx") {
            return None;
        }
        let mut flags = self.arguments.split_off(1);
        flags.retain(|flag| flag.starts_with("--cuda-path") || flag.starts_with("--sysroot="));
        self.arguments.extend(flags);
        let rest = ["--target=nvptx64-nvidia-cuda", "-M", "-v", "-x", "c", "-"];
        self.arguments.extend(rest.map(Word::from));
        Some(self)
    }

    fn ask(&self, roots: &Roots) -> Option<Habits> {
        let mut program = PathBuf::from(&*self.arguments[0]);
        if program.components().count() > 1 {
            program = self.folder.join(program);
        }
        let output = Command::new(program)
            .args(self.arguments[1..].iter().map(|word| &**word))
            .current_dir(&self.folder)
            .env_clear()
            .envs(self.variables.clone())
            .env("LC_ALL", "C")
            .stdin(Stdio::null())
            .output()
            .ok()?;
        let whole = |path: &str| Word::from(self.folder.join(path).to_string_lossy());
        let mut habits = Habits::default();
        for path in prerequisites_in(&output.stdout).unwrap_or_default() {
            habits.headers.push(whole(&String::from_utf8_lossy(&path)));
        }
        let printed = String::from_utf8_lossy(&output.stderr);
        let mut is_in_list = false;
        for line in printed.lines() {
            if let Some(installation) = line.strip_prefix("Selected GCC installation: ") {
                habits.marker = Some(self.folder.join(installation).join("crtbegin.o"));
            } else if line.ends_with("search starts here:") {
                is_in_list = true;
            } else if is_in_list && let Some(folder) = line.strip_prefix(' ') {
                habits.folders.push(whole(folder));
                habits.summary.extend(roots.without(line));
            } else {
                is_in_list = false;
            }
        }
        let is_told = self
            .arguments
            .iter()
            .any(|word| word.starts_with("--cuda-feature=+ptx"));
        for version in printed
            .split_whitespace()
            .filter(|word| word.starts_with("+ptx"))
        {
            habits.summary.extend(version.as_bytes());
            // Without a toolkit, clang takes this version.
            habits.uses_toolkit |= !is_told && version != "+ptx42";
        }
        Some(habits)
    }
}

fn is_left_out(word: &str) -> bool {
    let mut starts = LEFT_OUT_BY_START.iter().chain(&LEFT_OUT_WITH_VALUE);
    LEFT_OUT.contains(&word) || starts.any(|start| word.starts_with(start))
}

fn language_of(source: &str) -> &'static str {
    match source.rsplit('.').next().unwrap_or_default() {
        "cc" | "cpp" | "cxx" | "c++" | "C" => "c++",
        "cl" => "cl",
        "clcpp" => "clcpp",
        "cu" => "cuda",
        "hip" => "hip",
        "m" => "objective-c",
        "mm" => "objective-c++",
        _ => "c",
    }
}
