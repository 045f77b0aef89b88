//! Reads a source for the names of the files that it includes or asks about, in one pass.
//!
//! Conditions are not evaluated, which can only add names. Comments and strings name nothing.

/// No header has a longer name, and the limit keeps the search for a name's end short.
const MAX_NAME: usize = 512;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HeaderName {
    pub text: String,
    /// Whether it is looked for beside the source too.
    pub is_quoted: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Directives {
    pub names: Vec<HeaderName>,
    /// Whether a macro supplies the name in an `#include` or a `__has_include`.
    pub has_computed_name: bool,
    /// The values of its macros that could be such a name.
    pub macro_names: Vec<String>,
}

impl Directives {
    pub fn of(text: &[u8]) -> Self {
        let mut directives = Self::default();
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        for line in without_comments(&with_lines_joined(text)).split(|&byte| byte == b'\n') {
            if let Some(rest) = line.trim_ascii_start().strip_prefix(b"#") {
                directives.read_directive(rest);
            }
        }
        directives
    }

    fn read_directive(&mut self, text: &[u8]) {
        let (directive, operand) = split_identifier(text);
        match directive {
            b"include" | b"include_next" | b"import" | b"embed" => match written_name(operand) {
                Some(name) => self.names.push(name),
                None => self.has_computed_name = true,
            },
            b"define" => {
                let (_, value) = split_identifier(operand);
                self.macro_names
                    .extend(written_name(value).map(|name| name.text));
                self.read_questions(value, false);
            }
            b"if" | b"elif" => self.read_questions(operand, true),
            _ => {}
        }
    }

    /// Libraries wrap `__has_include` in macros of their own. In a definition, a string that is given
    /// to another macro is most likely only a string.
    fn read_questions(&mut self, text: &[u8], is_condition: bool) {
        for position in memchr::memchr_iter(b'(', text) {
            let before = text[..position].trim_ascii_end();
            let keywords: [&[u8]; 3] = [b"__has_include", b"__has_include_next", b"__has_embed"];
            let is_question = keywords.iter().any(|keyword| before.ends_with(keyword));
            match written_name(&text[position + 1..]) {
                Some(name) if is_question || is_condition || !name.is_quoted => {
                    self.names.push(name)
                }
                Some(_) => {}
                None => self.has_computed_name |= is_question && is_condition,
            }
        }
    }
}

fn with_lines_joined(text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        joined.extend_from_slice(line.trim_ascii_end().strip_suffix(b"\\").unwrap_or(line));
    }
    joined
}

/// Each comment and each raw string becomes a space.
fn without_comments(text: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    let mut rest = text;
    while let [first, after @ ..] = rest {
        let past = |end: &[u8], from: usize| {
            let found = memchr::memmem::find(&rest[from..], end);
            found.map_or(rest.len(), |position| from + position + end.len())
        };
        let skipped = match (first, after) {
            (b'/', [b'*', ..]) => past(b"*/", 2),
            (b'/', [b'/', ..]) => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            (b'R', [b'"', inside @ ..]) => {
                match inside.iter().take(17).position(|&byte| byte == b'(') {
                    Some(length) => past(&[b")", &inside[..length], b"\""].concat(), 2),
                    None => 0,
                }
            }
            _ => 0,
        };
        if skipped > 0 {
            result.push(b' ');
            rest = &rest[skipped..];
            continue;
        }
        let length = if matches!(first, b'"' | b'\'') {
            length_of_literal(rest)
        } else {
            1
        };
        result.extend_from_slice(&rest[..length]);
        rest = &rest[length..];
    }
    result
}

/// A literal that is not closed ends with its line.
fn length_of_literal(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        match byte {
            b'\n' => return length,
            b'\\' => length += 2,
            _ if byte == text[0] => return length + 1,
            _ => length += 1,
        }
    }
    text.len()
}

fn split_identifier(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    let end = text
        .iter()
        .position(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    text.split_at(end.unwrap_or(text.len()))
}

/// The `"name"` or `<name>` at the start of `text`.
pub(crate) fn written_name(text: &[u8]) -> Option<HeaderName> {
    let (end, inside) = match text.trim_ascii_start() {
        [b'"', inside @ ..] => (b'"', inside),
        [b'<', inside @ ..] => (b'>', inside),
        _ => return None,
    };
    let length = inside.iter().take(MAX_NAME).position(|&byte| byte == end)?;
    let text = str::from_utf8(&inside[..length])
        .ok()
        .filter(|text| !text.is_empty())?;
    Some(HeaderName {
        text: text.to_owned(),
        is_quoted: end == b'"',
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<String> {
        Directives::of(text.as_bytes())
            .names
            .into_iter()
            .map(|name| name.text)
            .collect()
    }

    #[test]
    fn names_are_found_wherever_the_preprocessor_would_find_them() {
        for (text, name) in [
            ("\u{feff}/* # */ #  include\"a.h\"\r\n", "a.h"),
            ("#inc\\\nlude <b/c.h>", "b/c.h"),
            ("char c = '\"', *s = \"/*\";\n#include_next \"d.h\"", "d.h"),
            ("#if 1 && \\\r\n __has_include ( <e> )", "e"),
            ("#define F __has_embed(\"f\" limit(1))", "f"),
            ("#define HAVE_G MY_HAS(<g.h>)", "g.h"),
        ] {
            assert_eq!(names(text), [name], "{text}");
        }
    }

    #[test]
    fn comments_and_strings_name_nothing() {
        let text = "// #include \"a\"\n/*\n#include \"b\"\n*/ char *s = \"\\n#include <c>\";\n\
                    auto r = R\"x(\n#include <d>\n)x\";\n#define OPEN fopen(\"e\", 0)";
        assert_eq!(names(text), [""; 0]);
    }

    #[test]
    fn a_name_from_a_macro_is_noted() {
        let directives = Directives::of(b"#define N \"n.h\"\n#include N\n");
        assert!(directives.has_computed_name);
        assert_eq!(directives.macro_names, ["n.h"]);
    }
}
