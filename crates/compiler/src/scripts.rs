//! Finds the script that an interpreter runs, so that a user can vouch for that by its name.

use llvm_components_pipeline::Program;

use crate::tools::file_name;

/// How an interpreter is told what to run.
struct Interpreter {
    /// Without a version after them.
    names: &'static [&'static str],
    /// The flag that comes before the script, which need not be there if `takes_operand`.
    script_flag: Option<&'static str>,
    takes_operand: bool,
    /// The letters of the flags after which the program is on the command line.
    inline_flags: &'static str,
    /// The other flags whose value is the next argument.
    flags_with_value: &'static [&'static str],
}

const INTERPRETERS: [Interpreter; 5] = [
    Interpreter {
        names: &["python", "pypy"],
        script_flag: Some("-m"),
        takes_operand: true,
        inline_flags: "c",
        flags_with_value: &["-W", "-X"],
    },
    Interpreter {
        names: &["sh", "dash", "bash"],
        script_flag: None,
        takes_operand: true,
        inline_flags: "c",
        flags_with_value: &["-o", "-O"],
    },
    Interpreter {
        names: &["perl", "ruby", "node", "nodejs", "lua", "tclsh"],
        script_flag: None,
        takes_operand: true,
        inline_flags: "eE",
        flags_with_value: &["-I", "-r"],
    },
    Interpreter {
        names: &["awk", "gawk", "mawk"],
        script_flag: Some("-f"),
        takes_operand: false,
        inline_flags: "",
        flags_with_value: &[],
    },
    Interpreter {
        names: &["cmake"],
        script_flag: Some("-P"),
        takes_operand: false,
        inline_flags: "",
        flags_with_value: &[],
    },
];

const NEVER_PURE: &str = "date git hg hostname id svn uuidgen whoami";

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
        if interpreter.flags_with_value.contains(word) {
            rest = after.get(1..)?;
        } else if word.starts_with('-') {
            let is_short = !word.starts_with("--") && word.len() <= 4;
            if is_short && word.ends_with(|letter| interpreter.inline_flags.contains(letter)) {
                return None;
            }
        } else if interpreter.takes_operand {
            // A version manager has a script stand in for the interpreter, under that one's name.
            if interpreter_at(word).is_some() {
                return script_in(word, after);
            }
            return Some((*word).to_owned());
        }
    }
    None
}

/// Whether a program's purpose is to tell of the moment or of the machine, so that a script which
/// runs it is hardly pure.
pub fn tells_of_the_moment(program: &Program) -> bool {
    let name = program.name();
    NEVER_PURE.split(' ').any(|never| never == name)
}

/// The name that a user would vouch for. `None` if that would cover too much or is never right, as
/// for `python3 -c` or `date`.
pub fn name_to_vouch_for(program: &Program) -> Option<String> {
    let Some(script) = program.script() else {
        let name = program.name();
        if tells_of_the_moment(program) || interpreter_at(&name).is_some() {
            return None;
        }
        return Some(name);
    };
    let mut parts = script.rsplit('/');
    let name = parts.next()?;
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
