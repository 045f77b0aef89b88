//! Reads the command lines that need no shell: plain words, quotes and `&&`. Any other goes to the shell unchanged.

use std::borrow::Cow;

/// Bytes that mean nothing to a shell inside a word.
const PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([true; 256], 0);
    while byte < 128 {
        table[byte] = (byte as u8).is_ascii_alphanumeric()
            || matches!(
                byte as u8,
                b'_' | b'-' | b'+' | b'=' | b'/' | b'.' | b',' | b':' | b'@' | b'%'
            );
        byte += 1;
    }
    table
};

/// The words of each command in `a && b && c`. `None` for any other line.
pub(crate) fn split(line: &str) -> Option<Vec<Vec<Cow<'_, str>>>> {
    let mut commands = vec![Vec::with_capacity(32)];
    let mut rest = line.trim_start_matches(' ');
    while !rest.is_empty() {
        match rest.strip_prefix("&&") {
            Some(after) => {
                commands.push(Vec::new());
                rest = after;
            }
            None => commands.last_mut()?.push(word(&mut rest)?),
        }
        rest = rest.trim_start_matches(' ');
    }
    // A first word with `=` may set a variable.
    commands
        .iter()
        .all(|words| words.first().is_some_and(|first| !first.contains('=')))
        .then_some(commands)
}

fn word<'a>(rest: &mut &'a str) -> Option<Cow<'a, str>> {
    let mut word = Cow::Borrowed("");
    loop {
        let (plain, after) = rest.split_at(
            rest.bytes()
                .position(|byte| !PLAIN[byte as usize])
                .unwrap_or(rest.len()),
        );
        word += plain;
        let (piece, after) = match after.as_bytes() {
            [] | [b' ', ..] | [b'&', b'&', ..] => {
                *rest = after;
                return Some(word);
            }
            [b'\'', ..] => after[1..].split_once('\'')?,
            [b'"', ..] => after[1..]
                .split_once('"')
                .filter(|(inside, _)| !inside.contains(['$', '`', '\\', '!']))?,
            [b'\\', b' '..=b'~', ..] => after[1..].split_at(1),
            _ => return None,
        };
        word += piece;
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
}
