//! Joins headers into one that includes nothing of its own project.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::read_text;

/// A header that is being copied.
struct Open {
    path: PathBuf,
    lines: std::iter::Zip<std::vec::IntoIter<String>, std::ops::RangeFrom<usize>>,
    is_in_comment: bool,
}

/// Each header comes once, where it is first listed or included with quotes. `depfile` gets all that were read.
pub(super) fn amalgamate(
    headers: Vec<PathBuf>,
    licence: Option<PathBuf>,
    guard: &str,
    depfile: &Path,
    out: &mut dyn Write,
) -> io::Result<()> {
    if let Some(licence) = licence {
        writeln!(
            out,
            "/*\n{}\n*/\n",
            read_text(&licence)?
                .trim_end()
                .replace("\r\n", "\n")
                .replace("*/", "* /")
                .replace("/*", "/ *")
        )?;
    }
    writeln!(out, "#ifndef {guard}\n#define {guard}\n")?;
    let (mut seen, mut read) = (BTreeSet::new(), String::from("header:"));
    let mut enter = |path: PathBuf, stack: &mut Vec<Open>| {
        read += &format!(
            " {}",
            path.to_string_lossy()
                .replace('$', "$$")
                .replace('#', "\\#")
                .replace(' ', "\\ ")
        );
        if seen.insert(path.canonicalize()?) {
            let lines = read_text(&path)?
                .lines()
                .map(String::from)
                .collect::<Vec<_>>()
                .into_iter()
                .zip(1..);
            stack.push(Open {
                path,
                lines,
                is_in_comment: false,
            });
        }
        io::Result::Ok(())
    };
    let mut stack = Vec::new();
    for header in headers {
        enter(header, &mut stack)?;
        while let Some(open) = stack.last_mut() {
            let Some((line, number)) = open.lines.next() else {
                stack.pop();
                continue;
            };
            let included = quoted_include(&line).filter(|_| !open.is_in_comment);
            open.is_in_comment = ends_in_comment(&line, open.is_in_comment);
            let Some((name, rest)) = included else {
                writeln!(out, "{line}")?;
                continue;
            };
            // A comment that starts after the name ends on a later line of this file.
            let (path, place) = (
                open.path.with_file_name("").join(name),
                format!("{}:{number}", open.path.display()),
            );
            if open.is_in_comment {
                open.lines = [rest.to_owned()]
                    .into_iter()
                    .chain(open.lines.by_ref().map(|(line, _)| line))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .zip(number..);
                open.is_in_comment = false;
            }
            let advice =
                "a quoted include must lie where the including file says; use <...> for others";
            enter(path.clone(), &mut stack).map_err(|cause| {
                io::Error::other(format!(
                    "{place}: cannot include {}: {cause}\n{advice}",
                    path.display()
                ))
            })?;
        }
    }
    writeln!(out, "\n#endif")?;
    fs::write(depfile, read + "\n")
}

/// The name in `#include "name"`, and what follows it.
fn quoted_include(line: &str) -> Option<(&str, &str)> {
    line.trim_start()
        .strip_prefix('#')?
        .trim_start()
        .strip_prefix("include")?
        .trim_start()
        .strip_prefix('"')?
        .split_once('"')
}

fn ends_in_comment(line: &str, mut is_in_comment: bool) -> bool {
    let (mut letters, mut quote) = (line.chars().peekable(), None);
    while let Some(letter) = letters.next() {
        match letter {
            '*' if is_in_comment => is_in_comment = letters.next_if_eq(&'/').is_none(),
            _ if is_in_comment => {}
            '\\' => _ = letters.next(),
            '"' | '\'' if quote.is_none_or(|open| open == letter) => {
                quote = quote.xor(Some(letter))
            }
            '/' if quote.is_none() && letters.peek() == Some(&'/') => break,
            '/' if quote.is_none() => is_in_comment = letters.next_if_eq(&'*').is_some(),
            _ => {}
        }
    }
    is_in_comment
}
