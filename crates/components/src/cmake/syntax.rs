//! Splits CMake text into commands and their arguments, after `cmake-language(7)`. It evaluates
//! nothing.

use memchr::memchr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quoting {
    None,
    Quotes,
    Brackets,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Argument<'a> {
    /// As written, less the quotes or brackets.
    pub text: &'a str,
    pub quoting: Quoting,
    pub offset: usize,
}

#[derive(Debug)]
pub(crate) struct Command<'a> {
    pub name: &'a str,
    pub arguments: Vec<Argument<'a>>,
    pub offset: usize,
}

impl<'a> Command<'a> {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// An argument as written, or nothing if there are fewer.
    pub fn word(&self, index: usize) -> &'a str {
        self.arguments.get(index).map_or("", |word| word.text)
    }

    /// The arguments that follow the first `count`.
    pub fn after(&self, count: usize) -> &[Argument<'a>] {
        self.arguments.get(count..).unwrap_or_default()
    }
}

/// Where the text stops making sense, and why.
#[derive(Debug)]
pub(super) struct SyntaxError {
    pub offset: usize,
    pub problem: String,
}

fn unclosed(what: &str, offset: usize) -> SyntaxError {
    SyntaxError {
        offset,
        problem: format!("this {what} is never closed; the file seems cut short"),
    }
}

/// For each byte, whether it ends an unquoted argument or needs a closer look.
const IS_SPECIAL: [bool; 256] = {
    let special = b" \t\r\n()#\"\\";
    let mut table = [false; 256];
    let mut index = 0;
    while index < special.len() {
        table[special[index] as usize] = true;
        index += 1;
    }
    table
};

pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub fn next(&mut self) -> Result<Option<Command<'a>>, SyntaxError> {
        self.skip_space_and_comments()?;
        let offset = self.at;
        if self.peek().is_none() {
            return Ok(None);
        }
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let name = &self.text[offset..self.at];
        self.skip_while(|byte| byte == b' ' || byte == b'\t');
        match self.peek() {
            None => Err(unclosed("command", offset)),
            Some(b'(') if !name.is_empty() => Ok(Some(Command {
                name,
                arguments: self.arguments(offset)?,
                offset,
            })),
            Some(_) => Err(SyntaxError {
                offset,
                problem: "this is not a CMake command".into(),
            }),
        }
    }

    fn arguments(&mut self, command: usize) -> Result<Vec<Argument<'a>>, SyntaxError> {
        // Few commands have more, and a query reads about a thousand.
        let mut arguments = Vec::with_capacity(8);
        let mut depth = 0_usize;
        loop {
            self.skip_space_and_comments()?;
            let offset = self.at;
            let Some(first) = self.peek() else {
                return Err(unclosed("command", command));
            };
            let (text, quoting) = match first {
                // Inner parentheses are arguments, which group the parts of a condition.
                b'(' => {
                    self.at += 1;
                    depth += 1;
                    if depth == 1 {
                        continue;
                    }
                    ("(", Quoting::None)
                }
                b')' => {
                    self.at += 1;
                    depth -= 1;
                    if depth == 0 {
                        return Ok(arguments);
                    }
                    (")", Quoting::None)
                }
                b'"' => (self.quoted()?, Quoting::Quotes),
                b'[' => match self.bracketed()? {
                    Some(text) => (text, Quoting::Brackets),
                    None => (self.unquoted()?, Quoting::None),
                },
                _ => (self.unquoted()?, Quoting::None),
            };
            arguments.push(Argument {
                text,
                quoting,
                offset,
            });
        }
    }

    fn quoted(&mut self) -> Result<&'a str, SyntaxError> {
        let opening = self.at;
        self.at += 1;
        loop {
            let Some(length) = memchr(b'"', self.rest()) else {
                return Err(unclosed("quote", opening));
            };
            let text = &self.text[opening + 1..self.at + length];
            self.at += length + 1;
            // After an odd number of backslashes, the quote is escaped.
            let backslashes = text.len() - text.trim_end_matches('\\').len();
            if backslashes.is_multiple_of(2) {
                return Ok(text);
            }
        }
    }

    fn unquoted(&mut self) -> Result<&'a str, SyntaxError> {
        let start = self.at;
        loop {
            self.skip_while(|byte| !IS_SPECIAL[byte as usize]);
            match self.peek() {
                Some(b'\\') => self.at = self.text.len().min(self.at + 2),
                // The legacy form `-DNAME="a b"`, whose quotes are part of the argument.
                Some(b'"') => _ = self.quoted()?,
                _ => return Ok(&self.text[start..self.at]),
            }
        }
    }

    /// The content of `[==[...]==]`, if that starts here.
    fn bracketed(&mut self) -> Result<Option<&'a str>, SyntaxError> {
        let Some(after) = self.text[self.at..].strip_prefix('[') else {
            return Ok(None);
        };
        let equals = &after[..after.bytes().take_while(|&byte| byte == b'=').count()];
        let Some(body) = after[equals.len()..].strip_prefix('[') else {
            return Ok(None);
        };
        let Some((content, rest)) = body.split_once(&format!("]{equals}]")) else {
            return Err(unclosed("bracket", self.at));
        };
        self.at = self.text.len() - rest.len();
        // A line break right after the opening is no part of the content.
        let trimmed = content.strip_prefix("\r\n").or(content.strip_prefix('\n'));
        Ok(Some(trimmed.unwrap_or(content)))
    }

    #[inline(always)]
    fn skip_space_and_comments(&mut self) -> Result<(), SyntaxError> {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                Some(b'#') => self.skip_comment()?,
                _ => return Ok(()),
            }
        }
    }

    fn skip_comment(&mut self) -> Result<(), SyntaxError> {
        self.at += 1;
        if self.peek() != Some(b'[') || self.bracketed()?.is_none() {
            let rest = self.rest();
            self.at += memchr(b'\n', rest).unwrap_or(rest.len());
        }
        Ok(())
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn skip_while(&mut self, matches: impl Fn(u8) -> bool) {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !matches(byte));
        self.at += length.unwrap_or(rest.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_argument_and_comment_is_read() {
        let text =
            "#[[ a\n comment ]] SET (a \"b \\\" c\\\\\" [=[\nd]]e]=] # f\r\n (g) h\\ é -D=\"i j\")";
        let mut lexer = Lexer::new(text);
        let command = lexer.next().unwrap().unwrap();
        let arguments: Vec<_> = command
            .arguments
            .iter()
            .map(|argument| argument.text)
            .collect();
        assert_eq!(command.name, "SET");
        assert_eq!(
            arguments,
            [
                "a",
                "b \\\" c\\\\",
                "d]]e",
                "(",
                "g",
                ")",
                "h\\ é",
                "-D=\"i j\""
            ]
        );
        assert!(lexer.next().unwrap().is_none());
    }
}
