//! Finds the script that an interpreter runs, so that a user can vouch for that by its name.

use llvm_components_pipeline::Program;

use crate::known_programs::file_name;

/// How an interpreter is told what to run.
struct Interpreter {
    /// Without a version after them.
    names: &'static [&'static str],
    /// The flag that comes before the script, which need not be there if `takes_operand`.
    script_flag: Option<&'static str>,
    takes_operand: bool,
    /// The letters of the flags after which the program is on the command line.
    inline_flags: &'static str,
    /// The letters of the other flags that take a value.
    flags_with_value: &'static str,
}

const INTERPRETERS: [Interpreter; 5] = [
    Interpreter {
        names: &["python", "pypy"],
        script_flag: Some("-m"),
        takes_operand: true,
        inline_flags: "c",
        flags_with_value: "WX",
    },
    Interpreter {
        names: &["sh", "dash", "bash"],
        script_flag: None,
        takes_operand: true,
        inline_flags: "c",
        flags_with_value: "oO",
    },
    Interpreter {
        names: &["perl", "ruby", "node", "nodejs", "lua", "tclsh"],
        script_flag: None,
        takes_operand: true,
        inline_flags: "eE",
        flags_with_value: "IMmr",
    },
    Interpreter {
        names: &["awk", "gawk", "mawk"],
        script_flag: Some("-f"),
        takes_operand: false,
        inline_flags: "",
        flags_with_value: "",
    },
    Interpreter {
        names: &["cmake"],
        script_flag: Some("-P"),
        takes_operand: false,
        inline_flags: "",
        flags_with_value: "",
    },
];

/// Their purpose is to tell of the moment or of the machine.
const NEVER_HERMETIC: &str = "date git hg hostname id svn uuidgen whoami";

fn interpreter_at(program: &str) -> Option<&'static Interpreter> {
    let name =
        file_name(program).trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    let mut interpreters = INTERPRETERS.iter();
    interpreters.find(|interpreter| interpreter.names.contains(&name))
}

/// `words` are the program's arguments, without its name.
pub(crate) fn script_in(program: &str, words: &[&str]) -> Option<String> {
    let interpreter = interpreter_at(program)?;
    let mut rest = words;
    while let [word, after @ ..] = rest {
        rest = after;
        if Some(*word) == interpreter.script_flag {
            return Some((*after.first()?).to_owned());
        }
        if let Some(letters) = word.strip_prefix('-') {
            // Several flags may share one dash. After one that takes a value, the rest is that.
            let mut letters = letters.chars().take_while(|letter| *letter != '-');
            while let Some(letter) = letters.next() {
                if interpreter.inline_flags.contains(letter) {
                    return None;
                }
                if interpreter.flags_with_value.contains(letter) {
                    if letters.next().is_none() {
                        rest = after.get(1..)?;
                    }
                    break;
                }
            }
        } else if interpreter.takes_operand {
            // A version manager has a script stand in for the interpreter, under that one's name.
            if interpreter_at(word).is_some() {
                return script_in(word, after);
            }
            // Meson runs other commands to capture what they print, and those are what counts.
            if file_name(word) == "meson" {
                let command = after.iter().position(|word| *word == "--")?;
                let [wrapped, arguments @ ..] = &after[command + 1..] else {
                    return None;
                };
                if interpreter_at(wrapped).is_some() {
                    return script_in(wrapped, arguments);
                }
                return Some((*wrapped).to_owned());
            }
            return Some((*word).to_owned());
        }
    }
    None
}

/// Whether a script that runs a program of this name can hardly be vouched for.
pub fn is_never_hermetic(name: &str) -> bool {
    NEVER_HERMETIC.split(' ').any(|never| never == name)
}

/// The name that a user would vouch for. `None` if that would cover too much or is never right, as
/// for `python3 -c` or `date`.
pub fn name_to_vouch_for(program: &Program) -> Option<String> {
    let Some(script) = program.script() else {
        let name = program.name();
        if is_never_hermetic(&name) || name == "meson" || interpreter_at(&name).is_some() {
            return None;
        }
        return Some(name);
    };
    let mut parts = script.rsplit('/');
    let name = parts.next().filter(|name| !is_never_hermetic(name))?;
    let (stem, _) = name.split_once('.').unwrap_or((name, ""));
    match parts.next() {
        Some(folder) if stem.trim_matches('_') == "main" => Some(format!("{folder}/{name}")),
        _ => Some(name.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_is_told_from_flags_and_from_operands() {
        for (line, expected) in [
            (
                "/usr/bin/python3.11 -B -W ignore gen.py in.txt",
                Some("gen.py"),
            ),
            ("python3 -m tables in.txt", Some("tables")),
            ("python3 -Bc print(1) gen.py", None),
            ("bash /shims/python3 tools/gen.py", Some("tools/gen.py")),
            ("dash -ec ./gen.sh", None),
            ("dash -euxc date;./gen.sh", None),
            ("bash -ce ./gen.sh", None),
            ("bash -euo pipefail gen.sh", Some("gen.sh")),
            ("perl -MTie::File gen.pl", Some("gen.pl")),
            (
                "python3 /bin/meson --internal exe --capture x -- python3 gen.py",
                Some("gen.py"),
            ),
            ("python3 /bin/meson --internal exe --unpickle x.dat", None),
            ("bash --norc gen.sh", Some("gen.sh")),
            ("perl -I lib gen.pl", Some("gen.pl")),
            ("perl -pe s/a/b/ in.txt", None),
            ("mawk -v a=1 -f gen.awk in.txt", Some("gen.awk")),
            ("mawk {print} in.txt", None),
            ("cmake -D A=1 -P gen.cmake", Some("gen.cmake")),
            ("stamp gen.py", None),
        ] {
            let words: Vec<&str> = line.split(' ').collect();
            assert_eq!(
                script_in(words[0], &words[1..]).as_deref(),
                expected,
                "{line}"
            );
        }
    }
}
