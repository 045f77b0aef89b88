//! Tells the executor how each known program behaves.

use llvm_components_pipeline::{Action, Behaviour, KnownPrograms, ProgramKind, Rebase};

use super::scripts::script_in;
use super::shell;
use crate::flags::{FlagKind, kind_of, uses_module_cache};
use crate::known_programs::{KnownProgram, file_name};
use crate::rebase::rebase_action;

/// These change only how a compiler or an interpreter prints, or where it keeps scratch files.
const INCIDENTAL_VARIABLES: [&str; 11] = [
    "GCC_COLORS",
    "GCC_EXTRA_DIAGNOSTIC_OUTPUT",
    "GCC_URLS",
    "LLVM_DISABLE_SYMBOLIZATION",
    "LLVM_SYMBOLIZER_PATH",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONPYCACHEPREFIX",
    "PYTHONSTARTUP",
    "PYTHONUNBUFFERED",
    "PYTHON_BASIC_REPL",
    "PYTHON_COLORS",
];

/// LLVM's tools look in these to see whether they may print in colour.
const TERMINAL_DATABASES: [&str; 4] = [
    "/etc/terminfo",
    "/lib/terminfo",
    "/usr/lib/terminfo",
    "/usr/share/terminfo",
];

/// The commands of `cmake -E` that put the time or the machine in their result.
const UNKNOWN_CMAKE_COMMANDS: [&str; 6] = [
    "tar",
    "time",
    "environment",
    "capabilities",
    "cmake_autogen",
    "cmake_autorcc",
];

/// What is known of compilers, LLVM's tools, file utilities and shells.
#[derive(Clone, Copy, Debug, Default)]
pub struct ProgramTable;

impl KnownPrograms for ProgramTable {
    fn behaviour(&self, program: &str, arguments: &[String]) -> Behaviour {
        let words: Vec<&str> = arguments.iter().skip(1).map(String::as_str).collect();
        let mut behaviour = match KnownProgram::of(program) {
            None => Behaviour::default(),
            Some(KnownProgram::Launcher) => of_kind(ProgramKind::Launcher),
            Some(KnownProgram::Shell) => shell::behaviour_of(&words),
            Some(KnownProgram::Cmake) => of_cmake(&words),
            Some(KnownProgram::Utility) => of_utility(program, &words),
            Some(KnownProgram::TableGen) => of_generator(),
            Some(KnownProgram::Archiver) => of_archiver(&words),
            Some(_) => of_toolchain(program, &words),
        };
        // A shell is known only while it runs a line, and so no script.
        if behaviour.kind == ProgramKind::Unknown {
            behaviour.script = script_in(program, &words);
        }
        behaviour
    }

    fn is_scratch(&self, path: &str) -> bool {
        TERMINAL_DATABASES
            .iter()
            .any(|folder| path.starts_with(folder))
            || path
                .split('/')
                .any(|name| name == "__pycache__" || name == ".terminfo")
    }

    fn is_precompiled(&self, path: &str) -> bool {
        path.ends_with(".pch") || path.ends_with(".gch")
    }

    fn is_incidental(&self, variable: &str) -> bool {
        INCIDENTAL_VARIABLES.contains(&variable)
    }

    fn rebase(&self, action: &mut Action, rebase: &mut Rebase) {
        rebase_action(action, rebase);
    }
}

fn of_kind(kind: ProgramKind) -> Behaviour {
    let mut behaviour = Behaviour::default();
    behaviour.kind = kind;
    behaviour
}

/// A program that leaves an earlier output alone if the new one is the same.
fn of_generator() -> Behaviour {
    let mut behaviour = of_kind(ProgramKind::Known);
    behaviour.compares_outputs = true;
    behaviour.writes_blindly = true;
    behaviour
}

fn of_cmake(words: &[&str]) -> Behaviour {
    match *words {
        ["-E", command, ..] if !UNKNOWN_CMAKE_COMMANDS.contains(&command) => {
            let mut behaviour = of_generator();
            behaviour.writes_blindly = command != "rm" && !command.starts_with("remove");
            behaviour.uses_times = command.ends_with("_if_newer");
            behaviour
        }
        _ => Behaviour::default(),
    }
}

/// With `u` an archiver compares times, and with `U` it records them.
fn of_archiver(words: &[&str]) -> Behaviour {
    let mut behaviour = of_kind(ProgramKind::Known);
    behaviour.writes_blindly = true;
    for (position, word) in words.iter().enumerate() {
        if position == 0 || word.starts_with('-') {
            let is_letters = !word.contains(['.', '/', '=']) && !word.starts_with("--");
            behaviour.uses_times |=
                word.starts_with('@') || (is_letters && word.contains(['u', 'U']));
        }
    }
    behaviour
}

fn of_toolchain(program: &str, words: &[&str]) -> Behaviour {
    let name = file_name(program);
    let mut behaviour = of_kind(ProgramKind::Known);
    behaviour.writes_blindly = true;
    // lld has another thread remove the old output, which it keeps open for that.
    let output = words.iter().skip_while(|word| **word != "-o").nth(1);
    let mentions = words.iter().filter(|word| Some(*word) == output).count();
    behaviour.discards_outputs = name.ends_with("lld") && mentions <= 1;
    // GCC has Make run the parts of a link with LTO.
    behaviour.has_known_children = name == "lto-wrapper";
    // Neither GCC's precompiled headers nor the modules that clang is told to write hold times.
    behaviour.stamps_precompiled = name.contains("clang") && !words.contains(&"-fno-pch-timestamp");
    for &word in words {
        match kind_of(word) {
            Some(FlagKind::Uncacheable) => behaviour.nonhermetic_argument = Some(word.to_owned()),
            Some(FlagKind::Precompiled) => behaviour.checks_files = true,
            Some(FlagKind::Precompiling) => behaviour.uses_times |= behaviour.stamps_precompiled,
            _ if word.ends_with("-header") && !word.starts_with('-') => {
                behaviour.uses_times |= behaviour.stamps_precompiled;
            }
            _ => {}
        }
    }
    if name.contains("clang") && uses_module_cache(words) {
        behaviour.nonhermetic_argument = Some("-fmodules".into());
        behaviour.uses_times = true;
    }
    behaviour
}

fn of_utility(program: &str, words: &[&str]) -> Behaviour {
    let has = |letters: &str, long: &[&str]| {
        words.iter().find(|word| match word.strip_prefix("--") {
            Some(name) => long.iter().any(|start| name.starts_with(start)),
            None => word.starts_with('-') && word.contains(|letter| letters.contains(letter)),
        })
    };
    let mut behaviour = of_kind(ProgramKind::Known);
    behaviour.prints_paths = true;
    let name = file_name(program);
    behaviour.heeds_locale = [
        "comm", "cut", "expr", "grep", "printf", "sed", "seq", "sort", "tr", "uniq", "wc",
    ]
    .contains(&name);
    behaviour.writes_blindly = ["cp", "ln", "mkdir", "mv", "tee", "touch"].contains(&name)
        && has("niub", &["no-clobber", "update", "backup"]).is_none();
    match name {
        "cmp" => behaviour.compares_outputs = true,
        "cp" => behaviour.uses_times = has("apu", &["archive", "preserve", "update"]).is_some(),
        "mv" => behaviour.uses_times = has("u", &["update"]).is_some(),
        "test" | "[" => {
            behaviour.nonhermetic_argument =
                shell::opaque_test_in(words.iter().copied()).map(String::from)
        }
        "sort" => {
            behaviour.nonhermetic_argument = has("R", &["random"]).map(|word| (*word).to_owned())
        }
        // Without a program to run, it prints all variables.
        "env"
            if words
                .iter()
                .all(|word| word.starts_with('-') || word.contains('=')) =>
        {
            return Behaviour::default();
        }
        _ => {}
    }
    behaviour
}
