//! Joins headers into one that includes nothing of its own project.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use llvm_components_support::escaped_for_make;

use super::files::read_text;

/// Writes a file as a comment, in which nothing can end it early.
pub(super) fn write_licence(licence: &Path, out: &mut dyn Write) -> io::Result<()> {
    let text = read_text(licence)?.trim_end().replace("\r\n", "\n");
    let text = text.replace("*/", "* /").replace("/*", "/ *");
    writeln!(out, "/*\n{text}\n*/\n")
}

/// Each header comes once, where it is first listed or included with quotes. `depfile` gets all
/// that were named.
pub(super) fn write_headers(
    headers: impl Iterator<Item = PathBuf>,
    guard: &str,
    depfile: &Path,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "#ifndef {guard}\n#define {guard}\n")?;
    let mut joiner = Joiner::default();
    for header in headers {
        joiner.enter(&header)?;
        joiner.copy_open_headers(out)?;
    }
    writeln!(out, "\n#endif")?;
    fs::write(depfile, format!("header:{}\n", joiner.dependencies))
}

#[derive(Default)]
struct Joiner {
    /// The last was included by the one before it.
    open: Vec<Header>,
    /// The real path of each header that has been entered.
    seen: BTreeSet<PathBuf>,
    /// Each path that was named, in a depfile's syntax and after a space.
    dependencies: String,
}

/// A header that is being copied.
struct Header {
    path: PathBuf,
    /// The lines that are left, with their numbers.
    lines: VecDeque<(String, u32)>,
    is_in_comment: bool,
}

impl Joiner {
    fn enter(&mut self, path: &Path) -> io::Result<()> {
        let escaped = escaped_for_make(&path.to_string_lossy());
        self.dependencies += &format!(" {escaped}");
        if self.seen.insert(path.canonicalize()?) {
            let text = read_text(path)?;
            self.open.push(Header {
                path: path.to_owned(),
                lines: text.lines().map(String::from).zip(1..).collect(),
                is_in_comment: false,
            });
        }
        Ok(())
    }

    fn copy_open_headers(&mut self, out: &mut dyn Write) -> io::Result<()> {
        while let Some(header) = self.open.last_mut() {
            let Some((line, number)) = header.lines.pop_front() else {
                self.open.pop();
                continue;
            };
            let include = if header.is_in_comment {
                None
            } else {
                quoted_include(&line)
            };
            let Some((name, rest)) = include else {
                header.is_in_comment = ends_in_comment(&line, header.is_in_comment);
                writeln!(out, "{line}")?;
                continue;
            };
            // A comment that starts after the name and goes on must follow the included text.
            if ends_in_comment(&line, false) {
                header.lines.push_front((rest.to_owned(), number));
            }
            let included = header.path.with_file_name("").join(name);
            let place = format!("{}:{number}", header.path.display());
            if let Err(cause) = self.enter(&included) {
                return Err(io::Error::other(format!(
                    "{place}: cannot include {}: {cause}\n\
                     a quoted include must lie where the including file says; use <...> for others",
                    included.display()
                )));
            }
        }
        Ok(())
    }
}

/// The name in `#include "name"`, and what follows it.
fn quoted_include(line: &str) -> Option<(&str, &str)> {
    let mut rest = line;
    for token in ["#", "include", "\""] {
        rest = rest.trim_start().strip_prefix(token)?;
    }
    rest.split_once('"')
}

/// Whether a `/*` comment is open at the end of a line.
fn ends_in_comment(line: &str, starts_in_comment: bool) -> bool {
    let mut is_in_comment = starts_in_comment;
    let mut open_quote: Option<char> = None;
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        if is_in_comment {
            if letter == '*' && letters.next_if_eq(&'/').is_some() {
                is_in_comment = false;
            }
        } else if letter == '\\' {
            letters.next();
        } else if let Some(quote) = open_quote {
            if letter == quote {
                open_quote = None;
            }
        } else if letter == '"' || letter == '\'' {
            open_quote = Some(letter);
        } else if letter == '/' && letters.peek() == Some(&'/') {
            break;
        } else if letter == '/' && letters.next_if_eq(&'*').is_some() {
            is_in_comment = true;
        }
    }
    is_in_comment
}
