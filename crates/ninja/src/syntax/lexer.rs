//! Splits a manifest into tokens. Text stays as written, and its `$` escapes are only checked here.

use llvm_components_pipeline::Word;

use crate::error::Location;
use crate::{Error, Result};

const LONE_CR: &str = "this line ends in CR alone; save the file with LF or CRLF line ends";

/// Whether a byte can be in the name of a rule, a pool or a variable.
fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// The same for a `$name` without braces, which ends at a dot.
pub(super) fn is_bare_name(byte: u8) -> bool {
    is_name(byte) && byte != b'.'
}

fn name_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| is_name(byte)).count()
}

/// What kind of text is being cut out.
#[derive(Clone, Copy)]
enum Text {
    /// It runs to the end of the line.
    Value,
    /// It also ends at a space, a colon or a bar.
    Path,
}

pub(super) struct Lexer<'a> {
    file: Word,
    text: &'a str,
    at: usize,
    line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(file: &str, text: &'a str) -> Self {
        Self {
            file: file.into(),
            text: text.trim_start_matches('\u{feff}'),
            at: 0,
            line: 1,
        }
    }

    pub fn location(&self) -> Location {
        (self.file.clone(), self.line)
    }

    pub fn error(&self, problem: impl std::fmt::Display) -> Error {
        if self.rest().starts_with(b"\r") && !self.rest().starts_with(b"\r\n") {
            return Error::invalid(LONE_CR).at(&self.location());
        }
        Error::invalid(problem).at(&self.location())
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn count_spaces(&self) -> usize {
        self.rest().iter().take_while(|&&byte| byte == b' ').count()
    }

    /// Takes `token` and the spaces after it, if it comes next.
    pub fn take(&mut self, token: &str) -> bool {
        if !self.rest().starts_with(token.as_bytes()) {
            return false;
        }
        self.at += token.len();
        self.skip_spaces();
        true
    }

    /// The `|` of implicit files, and not the start of `||` or `|@`.
    pub fn take_bar(&mut self) -> bool {
        !matches!(self.rest(), [b'|', b'|' | b'@', ..]) && self.take("|")
    }

    fn take_newline(&mut self) -> bool {
        match self.rest() {
            [b'\n', ..] => self.at += 1,
            [b'\r', b'\n', ..] => self.at += 2,
            _ => return false,
        }
        self.line += 1;
        true
    }

    /// Takes a `$` at the end of a line, and the spaces that start the next.
    fn take_continuation(&mut self) -> bool {
        if !matches!(self.rest(), [b'$', b'\n', ..] | [b'$', b'\r', b'\n', ..]) {
            return false;
        }
        self.at += 1;
        self.take_newline();
        self.at += self.count_spaces();
        true
    }

    fn skip_spaces(&mut self) {
        self.at += self.count_spaces();
        while self.take_continuation() {}
    }

    pub fn end_line(&mut self) -> Result<()> {
        if self.take_newline() {
            return Ok(());
        }
        Err(match self.text[self.at..].chars().next() {
            Some(letter) => self.error(format!("expected the end of the line, not {letter:?}")),
            None => self.error(
                "the file ends within this line; it seems cut short, or lacks its last newline",
            ),
        })
    }

    /// Skips comment lines, and returns how far the next line is indented.
    fn indent(&mut self) -> Result<usize> {
        loop {
            let indent = self.count_spaces();
            if self.rest().get(indent) != Some(&b'#') {
                return Ok(indent);
            }
            match memchr::memchr(b'\n', self.rest()) {
                Some(length) => self.at += length + 1,
                // With CR line ends, the first comment would hide the whole file.
                None if self.rest().contains(&b'\r') => return Err(self.error(LONE_CR)),
                None => self.at = self.text.len(),
            }
            self.line += 1;
        }
    }

    /// Moves to the next statement. `false` at the end of the file.
    pub fn next_statement(&mut self) -> Result<bool> {
        loop {
            let indent = self.indent()?;
            self.at += indent;
            if self.rest().is_empty() {
                return Ok(false);
            }
            if self.take_newline() {
                continue;
            }
            if indent > 0 {
                return Err(self.error("this line is indented, but follows no rule, build or pool"));
            }
            return Ok(true);
        }
    }

    /// The next `name = value` under a statement.
    pub fn binding(&mut self) -> Result<Option<(&'a str, &'a str)>> {
        let indent = self.indent()?;
        let is_blank = matches!(self.rest().get(indent), None | Some(b'\r' | b'\n'));
        if indent == 0 || is_blank {
            return Ok(None);
        }
        self.skip_spaces();
        let name = self.name("a variable")?;
        Ok(Some((name, self.assigned(name)?)))
    }

    /// `of` says what is named, for the error.
    pub fn name(&mut self, of: &str) -> Result<&'a str> {
        let length = name_length(self.rest());
        if length == 0 {
            let advice = match self.rest() {
                [b'\t', ..] => "; indent with spaces, not tabs",
                _ => "",
            };
            return Err(self.error(format!("expected the name of {of}{advice}")));
        }
        let name = &self.text[self.at..self.at + length];
        self.at += length;
        self.skip_spaces();
        Ok(name)
    }

    /// The `= value` after `name`, to the end of its line.
    pub fn assigned(&mut self, name: &str) -> Result<&'a str> {
        if !self.take("=") {
            return Err(self.error(format!("expected `=` after `{name}`, which is no keyword")));
        }
        let value = self.cut(Text::Value)?;
        self.end_line()?;
        Ok(value)
    }

    /// Adds the paths that come next to `paths`.
    pub fn paths(&mut self, paths: &mut Vec<&'a str>) -> Result<()> {
        loop {
            let path = self.cut(Text::Path)?;
            if path.is_empty() {
                return Ok(());
            }
            paths.push(path);
            self.skip_spaces();
        }
    }

    fn cut(&mut self, kind: Text) -> Result<&'a str> {
        let start = self.at;
        loop {
            let ends_path = |byte: &u8| matches!(byte, b'$' | b' ' | b':' | b'|' | b'\r' | b'\n');
            let plain = match kind {
                Text::Value => memchr::memchr3(b'$', b'\r', b'\n', self.rest()),
                Text::Path => self.rest().iter().position(ends_path),
            };
            self.at += plain.unwrap_or(self.rest().len());
            if !self.rest().starts_with(b"$") {
                return Ok(&self.text[start..self.at]);
            }
            if !self.take_continuation() {
                self.skip_escape()?;
            }
        }
    }

    fn skip_escape(&mut self) -> Result<()> {
        match &self.rest()[1..] {
            [b'{', inside @ ..] => {
                let length = name_length(inside);
                if length == 0 || inside.get(length) != Some(&b'}') {
                    return Err(self.error("`${` needs a name and a `}`"));
                }
                self.at += "${}".len() + length;
            }
            [b'$' | b' ' | b':', ..] => self.at += 2,
            [byte, ..] if is_bare_name(*byte) => self.at += 2,
            [b'\r', ..] => return Err(self.error(LONE_CR)),
            _ => return Err(self.error("this `$` escapes nothing; write `$$` for the sign itself")),
        }
        Ok(())
    }
}
