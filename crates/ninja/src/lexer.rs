//! The words of a manifest. Text is cut out as written, and its `$` escapes are only checked here.

use crate::{Error, Result};

const fn table(bytes: &[u8]) -> [bool; 256] {
    let (mut table, mut index) = ([false; 256], 0);
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
}

const ENDS_PATH: [bool; 256] = table(b"$ :|\r\n");

pub(crate) fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

pub(crate) struct Lexer<'a> {
    file: &'a str,
    text: &'a str,
    at: usize,
    pub line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Self {
        Self {
            file,
            text: text.trim_start_matches('\u{feff}'),
            at: 0,
            line: 1,
        }
    }

    pub fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::at(self.file, self.line, problem)
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Takes `token` and the spaces after it, if it comes next.
    pub fn take(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token.as_bytes());
        if is_next {
            self.at += token.len();
            self.skip_spaces();
        }
        is_next
    }

    /// The `|` of implicit files, and not the start of `||` or `|@`.
    pub fn take_pipe(&mut self) -> bool {
        !matches!(self.rest(), [b'|', b'|' | b'@', ..]) && self.take("|")
    }

    fn take_newline(&mut self, after: &str) -> bool {
        let ending = self
            .rest()
            .strip_prefix(after.as_bytes())
            .unwrap_or_default();
        let length = if ending.starts_with(b"\n") {
            1
        } else if ending.starts_with(b"\r\n") {
            2
        } else {
            return false;
        };
        self.at += after.len() + length;
        self.line += 1;
        true
    }

    fn skip_spaces(&mut self) {
        loop {
            self.at += self.rest().iter().take_while(|&&byte| byte == b' ').count();
            if !self.take_newline("$") {
                return;
            }
        }
    }

    pub fn end_line(&mut self) -> Result<()> {
        match self.text[self.at..].chars().next() {
            _ if self.take_newline("") => Ok(()),
            None => Err(self.error(
                "the file ends within this line; it seems cut short, or lacks its last newline",
            )),
            Some(letter) => {
                Err(self.error(format!("expected the end of the line, not {letter:?}")))
            }
        }
    }

    /// Skips comment lines, and returns how far the next line is indented.
    fn indent(&mut self) -> usize {
        loop {
            let indent = self.rest().iter().take_while(|&&byte| byte == b' ').count();
            if self.rest().get(indent) != Some(&b'#') {
                return indent;
            }
            self.at +=
                memchr::memchr(b'\n', self.rest()).map_or(self.rest().len(), |length| length + 1);
            self.line += 1;
        }
    }

    /// Moves to the next statement. `false` at the end of the file.
    pub fn next_statement(&mut self) -> Result<bool> {
        loop {
            let indent = self.indent();
            self.at += indent;
            match self.rest() {
                [] => return Ok(false),
                _ if self.take_newline("") => {}
                _ if indent > 0 => {
                    return Err(
                        self.error("this line is indented, but follows no rule, build or pool")
                    );
                }
                _ => return Ok(true),
            }
        }
    }

    /// The next `name = value` under a statement.
    pub fn binding(&mut self) -> Result<Option<(&'a str, &'a str)>> {
        let indent = self.indent();
        if indent == 0 || matches!(self.rest().get(indent), None | Some(b'\r' | b'\n')) {
            return Ok(None);
        }
        self.skip_spaces();
        let name = self.name("a variable")?;
        Ok(Some((name, self.assigned(name)?)))
    }

    pub fn name(&mut self, of: &str) -> Result<&'a str> {
        let length = self
            .rest()
            .iter()
            .take_while(|&&byte| is_name(byte))
            .count();
        let name = &self.text[self.at..self.at + length];
        if name.is_empty() {
            let advice = if self.rest().starts_with(b"\t") {
                "; indent with spaces, not tabs"
            } else {
                ""
            };
            return Err(self.error(format!("expected the name of {of}{advice}")));
        }
        self.take(name);
        Ok(name)
    }

    /// The `= value` after `name`, to the end of its line.
    pub fn assigned(&mut self, name: &str) -> Result<&'a str> {
        if !self.take("=") {
            return Err(self.error(format!("expected `=` after `{name}`, which is no keyword")));
        }
        let value = self.until(|rest| memchr::memchr3(b'$', b'\r', b'\n', rest))?;
        self.end_line().map(|()| value)
    }

    /// Adds the paths that come next to `paths`, and returns their number.
    pub fn paths(&mut self, paths: &mut Vec<&'a str>) -> Result<usize> {
        let before = paths.len();
        loop {
            match self.until(|rest| rest.iter().position(|&byte| ENDS_PATH[byte as usize]))? {
                "" => return Ok(paths.len() - before),
                path => paths.push(path),
            }
            self.skip_spaces();
        }
    }

    fn until(&mut self, next_special: impl Fn(&[u8]) -> Option<usize>) -> Result<&'a str> {
        let start = self.at;
        loop {
            self.at += next_special(self.rest()).unwrap_or(self.rest().len());
            self.at += match self.rest() {
                [b'$', b'{', name @ ..] => match name.iter().position(|&byte| !is_name(byte)) {
                    Some(length @ 1..) if name[length] == b'}' => length + 3,
                    _ => return Err(self.error("`${` needs a name and a `}`")),
                },
                [b'$', next, ..] if b"$ :".contains(next) || is_name(*next) && *next != b'.' => 2,
                [b'$', ..] if self.take_newline("$") => {
                    self.rest().iter().take_while(|&&byte| byte == b' ').count()
                }
                [b'$', ..] => {
                    return Err(
                        self.error("this `$` escapes nothing; write `$$` for the sign itself")
                    );
                }
                _ => return Ok(&self.text[start..self.at]),
            };
        }
    }
}
