//! CMake's regular expressions, which have no counted repetition and no classes such as `\d`.

use regex_lite::{RegexBuilder, escape};

/// Real patterns compile to a few hundred bytes.
const MAX_SIZE: usize = 1 << 16;

/// `None` if `pattern` is not valid.
pub(super) fn is_match(pattern: &str, text: &str) -> Option<bool> {
    let mut builder = RegexBuilder::new(&translated(pattern)?);
    let regex = builder
        .dot_matches_new_line(true)
        .size_limit(MAX_SIZE)
        .build();
    Some(regex.ok()?.is_match(text))
}

fn translated(pattern: &str) -> Option<String> {
    let literal = |letter: char| escape(&letter.to_string());
    let mut result = String::new();
    let mut letters = pattern.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => result += &literal(letters.next()?),
            '{' | '}' | ']' => result += &literal(letter),
            // In brackets a backslash is itself, and so is a `]` that comes first.
            '[' => {
                result.push('[');
                result.extend(letters.next_if_eq(&'^'));
                result += &literal(letters.next()?);
                loop {
                    match letters.next()? {
                        ']' => break,
                        '-' => result.push('-'),
                        other => result += &literal(other),
                    }
                }
                result.push(']');
            }
            _ => result.push(letter),
        }
    }
    Some(result)
}
