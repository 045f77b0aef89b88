//! Reads a source for the names of the files that it includes or asks about.
//!
//! A depfile lists only the files that were found. These names tell what else was looked for.
//! Conditions and comments are not evaluated, which can only add names.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use crate::paths::text_of_bytes;

/// No file system takes a longer path.
const MAX_NAME: usize = 4096;

/// Each of these gives the path of a source. Clang names a lambda by its place, and puts the place
/// of an annotation beside it.
const GIVING_PATHS: [&str; 7] = [
    "__FILE__",
    "__builtin_FILE",
    "__builtin_source_location",
    "__PRETTY_FUNCTION__",
    "__FUNCSIG__",
    "annotate(",
    "__annotate__",
];

/// Where the search for a name starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Start {
    /// `<name>`: in the search folders.
    Folders,
    /// `"name"`: beside the source, and in the search folders only if it is not there.
    Beside,
    /// In both, whatever is found, as for `#include_next "name"`.
    Anywhere,
}

#[derive(Debug, Default)]
pub(super) struct Includes {
    pub names: Vec<(String, Start)>,
    /// Whether a macro supplies the name in an `#include`.
    pub includes_by_macro: bool,
    /// Whether a macro supplies the name in a `__has_include` or a `__has_embed`.
    pub asks_by_macro: bool,
    /// The values of its macros that could be such a name.
    pub macro_names: Vec<String>,
    /// What the assembler reads, which no depfile shows.
    pub assembled: Vec<String>,
    /// Whether it uses the clock, or has the assembler read a file that cannot be named.
    pub reads_more: bool,
    /// Whether it asks about a name that a macro puts together.
    pub asks_by_call: bool,
    /// Whether it uses something that gives the path of a source.
    pub spells_paths: bool,
}

impl Includes {
    /// A file that is not text, such as a library in a linker's depfile, includes nothing.
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut reader = BufReader::new(File::open(path)?);
        if reader.fill_buf()?.contains(&0) {
            return Ok(Self::default());
        }
        Self::scan(reader)
    }

    fn scan(mut reader: impl BufRead) -> io::Result<Self> {
        let mut includes = Self::default();
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 {
            // A backslash at the end joins the next line to this one.
            if let Some(start) = line.trim_ascii_end().strip_suffix(b"\\") {
                line.truncate(start.len());
                continue;
            }
            includes.scan_line(&text_of_bytes(&line));
            line.clear();
        }
        includes.scan_line(&text_of_bytes(&line));
        Ok(includes)
    }

    fn scan_line(&mut self, line: &str) {
        if line.contains('#') {
            self.scan_directives(line);
        }
        if line.contains("__") {
            for keyword in ["__has_include", "__has_embed"] {
                for after in line.split(keyword).skip(1) {
                    self.scan_question(after);
                }
            }
            let clock = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
            self.reads_more |= clock.iter().any(|name| line.contains(name));
            self.spells_paths |= GIVING_PATHS.iter().any(|name| line.contains(name));
        }
        if line.contains(".inc") {
            for keyword in [".incbin", ".include "] {
                for after in line.split(keyword).skip(1) {
                    self.scan_assembled(after);
                }
            }
        }
    }

    /// Every `#` is tried, since a comment or a byte order mark may come before the real one.
    fn scan_directives(&mut self, line: &str) {
        for (at, _) in line.match_indices('#') {
            let (directive, operand) = split_identifier(line[at + 1..].trim_start());
            match directive {
                "include" | "import" | "embed" | "include_next" => {
                    match written_name(operand) {
                        Some((name, Start::Beside)) if directive == "include_next" => {
                            self.names.push((name, Start::Anywhere));
                        }
                        Some(name) => self.names.push(name),
                        None => self.includes_by_macro |= !line[..at].contains("//"),
                    };
                }
                "define" => {
                    let (_, value) = split_identifier(operand.trim_start());
                    let name = written_name(value);
                    self.macro_names.extend(name.map(|(name, _)| name));
                }
                // Libraries wrap `__has_include` in macros of their own.
                "if" | "elif" => {
                    for argument in operand.split('(').skip(1) {
                        self.names.extend(written_name(argument));
                    }
                }
                _ => {}
            }
        }
    }

    fn scan_question(&mut self, after_keyword: &str) {
        let is_next = after_keyword.starts_with("_next");
        let after = after_keyword.trim_start_matches("_next").trim_start();
        let Some(argument) = after.strip_prefix('(') else {
            return;
        };
        match written_name(argument) {
            Some((name, _)) if is_next => self.names.push((name, Start::Anywhere)),
            Some(name) => self.names.push(name),
            None => {
                let (_, after_name) = split_identifier(argument.trim_start());
                self.asks_by_call |= after_name.trim_start().starts_with(['(', '#']);
                self.asks_by_macro = true;
            }
        }
    }

    /// The name is in plain quotes in an assembler's source, and in escaped ones inside a C string.
    fn scan_assembled(&mut self, after_keyword: &str) {
        let quoted = after_keyword.trim_start_matches([' ', '\t', '\\']);
        let inside = quoted.strip_prefix('"').unwrap_or_default();
        match inside.split_once(['\\', '"']) {
            Some((name, _)) if is_name(name) && !name.starts_with(' ') => {
                self.assembled.push(name.to_owned());
            }
            _ => self.reads_more = true,
        }
    }
}

fn split_identifier(text: &str) -> (&str, &str) {
    let is_past = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    text.split_at(text.find(is_past).unwrap_or(text.len()))
}

/// The `"name"` or `<name>` at the start of `text`.
pub(super) fn written_name(text: &str) -> Option<(String, Start)> {
    let text = text.trim_start();
    let (inside, end, start) = match text.strip_prefix('"') {
        Some(inside) => (inside, '"', Start::Beside),
        None => (text.strip_prefix('<')?, '>', Start::Folders),
    };
    let (name, _) = inside.split_once(end)?;
    if !is_name(name) {
        return None;
    }
    Some((name.to_owned(), start))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.len() <= MAX_NAME
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan(text: &str) -> Includes {
        Includes::scan(text.as_bytes()).unwrap()
    }

    #[test]
    fn names_are_found_wherever_the_preprocessor_would_find_them() {
        for (text, name, start) in [
            (
                "\u{feff}/* # */ #  include\"a.h\"\r\n",
                "a.h",
                Start::Beside,
            ),
            ("#inc\\\nlude <b/c.h>", "b/c.h", Start::Folders),
            ("#include_next \"d.h\"", "d.h", Start::Anywhere),
            ("#if 1 && \\\r\n __has_include ( <e> )", "e", Start::Folders),
            ("#define F __has_embed(\"f\" limit(1))", "f", Start::Beside),
            ("#elif MY_HAS(<g.h>)", "g.h", Start::Folders),
        ] {
            assert!(scan(text).names.contains(&(name.into(), start)), "{text}");
        }
    }

    #[test]
    fn what_cannot_be_named_is_noted() {
        let includes = scan("#define N \"n.h\"\n#if __has_include(N)\n#include N\n#endif");
        assert!(includes.asks_by_macro && includes.includes_by_macro && !includes.reads_more);
        assert_eq!(includes.macro_names, ["n.h"]);
        assert_eq!(scan(r#"asm(".incbin \"blob\"");"#).assembled, ["blob"]);
        assert!(scan(r#"asm(".incbin " NAME("blob"));"#).reads_more);
        assert!(scan("char *built = __DATE__;").reads_more);
    }
}
