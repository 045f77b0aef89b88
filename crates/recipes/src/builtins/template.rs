//! Replaces each `@NAME@` in a file, as CMake's `configure_file` does with `@ONLY`.

use std::io::{self, Write};
use std::path::Path;

use super::files::read_text;

pub(super) fn fill(
    template: &Path,
    values: &[(&str, &str)],
    out: &mut dyn Write,
) -> io::Result<()> {
    for (line, number) in read_text(template)?.lines().zip(1..) {
        let mut rest = line;
        while let Some((before, after_sign)) = rest.split_once('@') {
            let Some((name, after_name)) = split_name(after_sign) else {
                write!(out, "{before}@")?;
                rest = after_sign;
                continue;
            };
            let Some((_, value)) = values.iter().find(|(known, _)| *known == name) else {
                return Err(io::Error::other(format!(
                    "{}:{number}: `@{name}@` has no value; add it to the step's `values`",
                    template.display()
                )));
            };
            write!(out, "{before}{value}")?;
            rest = after_name;
        }
        writeln!(out, "{rest}")?;
    }
    Ok(())
}

/// Splits `NAME@rest`.
fn split_name(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once('@')?;
    let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    if name.is_empty() || !name.chars().all(is_of_name) {
        return None;
    }
    Some((name, rest))
}
