//! Reads a line for a shell. A shell reads its variables directly, so no trace shows which.

use llvm_components_pipeline::{Behaviour, ProgramKind};

/// The shell makes up these values anew for each run.
const VOLATILE_VARIABLES: [&str; 9] = [
    "$",
    "!",
    "BASHPID",
    "EPOCHREALTIME",
    "EPOCHSECONDS",
    "PPID",
    "RANDOM",
    "SECONDS",
    "SRANDOM",
];

/// With one of these the shell does more than the line shows, or tells of the machine.
const OPAQUE_WORDS: &str = "eval source set declare typeset times ulimit umask";

/// These operators of `test` tell more of a file than a trace records.
const OPAQUE_TESTS: [&str; 10] = [
    "-nt", "-ot", "-ef", "-L", "-h", "-O", "-G", "-N", "-r", "-w",
];

pub(crate) fn opaque_test_in<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    words.find(|word| OPAQUE_TESTS.contains(word))
}

/// `words` are the shell's arguments.
pub(crate) fn behaviour_of(words: &[&str]) -> Behaviour {
    let mut behaviour = Behaviour::default();
    let Some(line) = line_in(words) else {
        return behaviour;
    };
    behaviour.variables = variables_in(line);
    let mut names = behaviour.variables.iter();
    let volatile = names.find(|name| VOLATILE_VARIABLES.contains(&name.as_str()));
    behaviour.nonhermetic_argument = volatile.map(|name| format!("${name}"));
    behaviour.searches_path = true;
    behaviour.heeds_locale = true;
    if !is_opaque(line) {
        behaviour.kind = ProgramKind::Known;
    }
    behaviour
}

fn line_in<'a>(words: &[&'a str]) -> Option<&'a str> {
    match *words {
        ["-c" | "-ec", "--", line, ..] | ["-c" | "-ec", line, ..] => Some(line),
        _ => None,
    }
}

fn is_opaque(line: &str) -> bool {
    for command in line.split([';', '&', '|', '(', ')', '`', '{', '\n']) {
        let mut words = command.split_whitespace().skip_while(|word| {
            matches!(
                *word,
                "if" | "elif" | "while" | "until" | "then" | "else" | "do" | "!"
            )
        });
        let first = words.next().unwrap_or_default();
        let second = words.clone().next();
        // `set -e` and `export A=1` only change what follows.
        let lists_variables = first == "export" && second.is_none_or(|word| word == "-p");
        let is_option = first == "set" && second.is_some_and(|word| word.starts_with(['-', '+']));
        let is_listed = |word: &str| OPAQUE_WORDS.split(' ').any(|opaque| opaque == word);
        if first == "." || lists_variables || (is_listed(first) && !is_option) {
            return true;
        }
        if ["[", "[[", "test"].contains(&first) && opaque_test_in(words).is_some() {
            return true;
        }
    }
    // Arithmetic names variables without a `$`.
    line.contains("$((") || line.contains("${!")
}

/// Quotes are not heeded, which can only add names.
fn variables_in(line: &str) -> Vec<String> {
    let mut names = Vec::new();
    for (position, _) in line.match_indices('$') {
        let rest = line[position + 1..].trim_start_matches(['{', '#']);
        let end = rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        match &rest[..end.unwrap_or(rest.len())] {
            "" if rest.starts_with(['$', '!']) => names.push(rest[..1].to_owned()),
            "" => {}
            name => names.push(name.to_owned()),
        }
    }
    for word in line.split(|letter: char| letter.is_whitespace() || ";&|()`=:".contains(letter)) {
        if word.starts_with('~') {
            names.push("HOME".into());
        } else if word == "pwd" {
            names.push("PWD".into());
        }
    }
    names.sort();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_shows_its_variables_and_whether_that_is_all() {
        let names = variables_in(r#"cc $FLAGS "${B:-x}" ${#C} ~/a.c > $(pwd)/out"#);
        assert_eq!(names, ["B", "C", "FLAGS", "HOME", "PWD"]);
        assert_eq!(
            behaviour_of(&["-c", "echo $$ > out"])
                .nonhermetic_argument
                .unwrap(),
            "$$"
        );
        for line in [
            ". ./vars && cc",
            "a; eval b",
            "if [ a -nt b ]; then c; fi",
            "set > out",
        ] {
            assert!(is_opaque(line), "{line}");
        }
        for line in ["set -e; cc -I . a.c", "export A=1; cp source out"] {
            assert!(!is_opaque(line), "{line}");
        }
    }
}
