//! Reads the command lines that need no shell: plain words, quotes and `&&`. Any other goes to the
//! shell unchanged.

use std::borrow::Cow;

/// The words of one command.
pub(super) type Words<'a> = Vec<Cow<'a, str>>;

/// Bytes that mean nothing to a shell inside a word.
const IS_PLAIN: [bool; 256] = {
    let mut table = [true; 256];
    let mut byte: u8 = 0;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(
                byte,
                b'_' | b'-' | b'+' | b'=' | b'/' | b'.' | b',' | b':' | b'@' | b'%'
            );
        byte += 1;
    }
    table
};

/// The keywords and the built-in commands of dash and bash, in order. They mean something else to
/// a shell than a program of that name would.
#[rustfmt::skip]
const SHELL_NAMES: [&str; 78] = [
    ".", ":", "alias", "bg", "bind", "break", "builtin", "caller", "case", "cd", "chdir", "command",
    "compgen", "complete", "compopt", "continue", "coproc", "declare", "dirs", "disown", "do",
    "done", "echo", "elif", "else", "enable", "esac", "eval", "exec", "exit", "export", "false",
    "fc", "fg", "fi", "for", "function", "getopts", "hash", "help", "history", "if", "in", "jobs",
    "kill", "let", "local", "logout", "mapfile", "popd", "printf", "pushd", "pwd", "read",
    "readarray", "readonly", "return", "select", "set", "shift", "shopt", "source", "suspend",
    "test", "then", "time", "times", "trap", "true", "type", "typeset", "ulimit", "umask",
    "unalias", "unset", "until", "wait", "while",
];

/// Whether a shell would not look for a program of this name.
pub(super) fn is_shells_own(name: &str) -> bool {
    SHELL_NAMES.binary_search(&name).is_ok() || name == "[" || name.starts_with('%')
}

/// The words of each command in `a && b && c`. `None` for any other line.
pub(super) fn split(line: &str) -> Option<Vec<Words<'_>>> {
    let mut commands = Vec::new();
    let mut words = Words::with_capacity(32);
    let mut rest = line.trim_start_matches(' ');
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix("&&") {
            commands.push(std::mem::take(&mut words));
            rest = after;
        } else {
            words.push(take_word(&mut rest)?);
        }
        rest = rest.trim_start_matches(' ');
    }
    commands.push(words);
    for words in &commands {
        // A first word with `=` may set a variable.
        if words.first()?.contains('=') {
            return None;
        }
    }
    Some(commands)
}

fn take_word<'a>(rest: &mut &'a str) -> Option<Cow<'a, str>> {
    let mut word = Cow::Borrowed("");
    loop {
        let end = rest.bytes().position(|byte| !IS_PLAIN[byte as usize]);
        let (plain, after) = rest.split_at(end.unwrap_or(rest.len()));
        word += plain;
        let (quoted, after) = match after.as_bytes() {
            [] | [b' ', ..] | [b'&', b'&', ..] => {
                *rest = after;
                return Some(word);
            }
            [b'\'', ..] => after[1..].split_once('\'')?,
            [b'"', ..] => {
                let (inside, after) = after[1..].split_once('"')?;
                if inside.contains(['$', '`', '\\', '!']) {
                    return None;
                }
                (inside, after)
            }
            [b'\\', b' '..=b'~', ..] => after[1..].split_at(1),
            _ => return None,
        };
        word += quoted;
        *rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_fully_understood_is_split() {
        let words = split(r#"cd "/a b"&&cc -DA=\"x\" 'it'\''s' "" é"#).unwrap();
        assert_eq!(
            words,
            [vec!["cd", "/a b"], vec!["cc", "-DA=\"x\"", "it's", "", "é"]]
        );
        for line in [
            "", "a &&", "a; b", "a > b", "a & b", "a $B", "a \"$B\"", "a *", "a ~", "a #", "A=1 b",
            "a 'b", "a\nb", "a {b,c}", "a `b`",
        ] {
            assert_eq!(split(line), None, "{line}");
        }
    }

    #[test]
    fn the_shells_names_are_in_order() {
        assert!(SHELL_NAMES.is_sorted());
    }
}
