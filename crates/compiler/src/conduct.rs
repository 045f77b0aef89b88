//! Tells the executor how each known program behaves.

use llvm_components_pipeline::{Action, Behaviour, KnownPrograms, ProgramKind, Rebase};

use crate::flags::{Role, role_of};
use crate::scripts::script_in;
use crate::tools::file_name;
use crate::{Tool, respelling, shell};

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
pub struct KnownTools;

impl KnownPrograms for KnownTools {
    fn behaviour(&self, program: &str, arguments: &[String]) -> Behaviour {
        let words: Vec<&str> = arguments.iter().skip(1).map(String::as_str).collect();
        let Some(tool) = Tool::of(program) else {
            let mut conduct = Behaviour::default();
            conduct.script = script_in(program, &words);
            return conduct;
        };
        let mut conduct = Behaviour::default();
        conduct.kind = ProgramKind::Known;
        match tool {
            Tool::Launcher => conduct.kind = ProgramKind::Launcher,
            Tool::Shell => {
                conduct = shell::conduct_of(&words);
                conduct.script = script_in(program, &words);
            }
            Tool::Cmake => match words[..] {
                ["-E", command, ..] if !UNKNOWN_CMAKE_COMMANDS.contains(&command) => {
                    conduct.compares_outputs = true;
                    conduct.writes_blindly = command != "rm" && !command.starts_with("remove");
                    conduct.uses_times = command.ends_with("_if_newer");
                }
                _ => {
                    conduct.kind = ProgramKind::Unknown;
                    conduct.script = script_in(program, &words);
                }
            },
            Tool::Utility => return conduct_of_utility(program, &words),
            Tool::TableGen => {
                conduct.compares_outputs = true;
                conduct.writes_blindly = true;
            }
            // With `u` an archiver compares times, and with `U` it records them.
            Tool::Archiver => {
                conduct.writes_blindly = true;
                let is_file = |word: &&str| word.contains(['.', '/', '=']);
                let mut options = words
                    .iter()
                    .enumerate()
                    .filter(|(position, word)| *position == 0 || word.starts_with('-'));
                conduct.uses_times = options.any(|(_, word)| {
                    word.starts_with('@')
                        || (!is_file(word) && !word.starts_with("--") && word.contains(['u', 'U']))
                });
            }
            _ => return conduct_of_toolchain(program, &words),
        }
        conduct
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

    fn rebase(&self, action: &mut Action, respell: &mut Rebase) {
        respelling::respell_action(action, respell);
    }
}

fn conduct_of_toolchain(program: &str, words: &[&str]) -> Behaviour {
    let name = file_name(program);
    let mut conduct = Behaviour::default();
    conduct.kind = ProgramKind::Known;
    conduct.writes_blindly = true;
    // lld has another thread remove the old output, which it keeps open for that.
    let output = words.iter().skip_while(|word| **word != "-o").nth(1);
    let mentions = words.iter().filter(|word| Some(*word) == output).count();
    conduct.discards_outputs = name.ends_with("lld") && mentions <= 1;
    // GCC has Make run the parts of a link with LTO.
    conduct.has_known_children = name == "lto-wrapper";
    // Neither GCC's precompiled headers nor the modules that clang is told to write hold times.
    conduct.stamps_precompiled = name.contains("clang") && !words.contains(&"-fno-pch-timestamp");
    for &word in words {
        match role_of(word) {
            Some(Role::Impure) => conduct.impurity = Some(word.to_owned()),
            Some(Role::Precompiled) => conduct.checks_files = true,
            Some(Role::Precompiling) => conduct.uses_times |= conduct.stamps_precompiled,
            _ if word.ends_with("-header") && !word.starts_with('-') => {
                conduct.uses_times |= conduct.stamps_precompiled;
            }
            _ => {}
        }
    }
    // With this flag clang keeps a cache of modules, which all compiles share and check by times.
    if name.contains("clang")
        && words.contains(&"-fmodules")
        && !words.contains(&"-fno-implicit-modules")
    {
        conduct.impurity = Some("-fmodules".into());
        conduct.uses_times = true;
    }
    conduct
}

fn conduct_of_utility(program: &str, words: &[&str]) -> Behaviour {
    let has = |letters: &str, long: &[&str]| {
        words.iter().find(|word| match word.strip_prefix("--") {
            Some(name) => long.iter().any(|start| name.starts_with(start)),
            None => word.starts_with('-') && word.contains(|letter| letters.contains(letter)),
        })
    };
    let mut conduct = Behaviour::default();
    conduct.kind = ProgramKind::Known;
    conduct.prints_paths = true;
    let name = file_name(program);
    conduct.heeds_locale = [
        "comm", "cut", "expr", "grep", "printf", "sed", "seq", "sort", "tr", "uniq", "wc",
    ]
    .contains(&name);
    conduct.writes_blindly = ["cp", "ln", "mkdir", "mv", "tee", "touch"].contains(&name)
        && has("niub", &["no-clobber", "update", "backup"]).is_none();
    match name {
        "cmp" => conduct.compares_outputs = true,
        "cp" => conduct.uses_times = has("apu", &["archive", "preserve", "update"]).is_some(),
        "mv" => conduct.uses_times = has("u", &["update"]).is_some(),
        "test" | "[" => {
            conduct.impurity = shell::opaque_test_in(words.iter().copied()).map(String::from)
        }
        "sort" => conduct.impurity = has("R", &["random"]).map(|word| (*word).to_owned()),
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
    conduct
}
