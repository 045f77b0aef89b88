//! Splits CMake text into commands and their arguments, after `cmake-language(7)`. Evaluates nothing.

use memchr::memchr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quoting {
    None,
    Quotes,
    Brackets,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Argument<'a> {
    /// As written, less the quotes or brackets.
    pub text: &'a str,
    pub quoting: Quoting,
    pub offset: usize,
}

#[derive(Debug)]
pub(super) struct Command<'a> {
    pub name: &'a str,
    pub arguments: Vec<Argument<'a>>,
    pub offset: usize,
}

/// Where the text stops making sense, and why.
pub(super) type Fault = (usize, &'static str);

const CUT_COMMAND: &str = "this command is never closed; the file seems cut short";

/// The bytes that end an unquoted argument or need a closer look.
const SPECIAL: [bool; 256] = {
    let (mut table, bytes, mut index) = ([false; 256], b" \t\r\n()#\"\\", 0);
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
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

    pub fn next(&mut self) -> Result<Option<Command<'a>>, Fault> {
        self.skip_space_and_comments()?;
        let offset = self.at;
        if self.peek().is_none() {
            return Ok(None);
        }
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let name = &self.text[offset..self.at];
        self.skip_while(|byte| byte == b' ' || byte == b'\t');
        match self.peek() {
            None => Err((offset, CUT_COMMAND)),
            Some(b'(') if !name.is_empty() => Ok(Some(Command {
                name,
                arguments: self.arguments(offset)?,
                offset,
            })),
            Some(_) => Err((offset, "this is not a CMake command")),
        }
    }

    fn arguments(&mut self, command: usize) -> Result<Vec<Argument<'a>>, Fault> {
        let mut arguments = Vec::new();
        let mut depth = 0_usize;
        loop {
            self.skip_space_and_comments()?;
            let offset = self.at;
            let (text, quoting) = match self.peek().ok_or((command, CUT_COMMAND))? {
                parenthesis @ (b'(' | b')') => {
                    self.at += 1;
                    depth = if parenthesis == b'(' {
                        depth + 1
                    } else {
                        depth - 1
                    };
                    if depth == 0 {
                        return Ok(arguments);
                    }
                    continue;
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

    fn quoted(&mut self) -> Result<&'a str, Fault> {
        let start = self.at + 1;
        loop {
            let from = self.at + 1;
            let unclosed = (
                start - 1,
                "this quote is never closed; the file seems cut short",
            );
            self.at = from + memchr(b'"', &self.text.as_bytes()[from..]).ok_or(unclosed)?;
            let text = &self.text[start..self.at];
            if text
                .bytes()
                .rev()
                .take_while(|&byte| byte == b'\\')
                .count()
                .is_multiple_of(2)
            {
                self.at += 1;
                return Ok(text);
            }
        }
    }

    fn unquoted(&mut self) -> Result<&'a str, Fault> {
        let start = self.at;
        loop {
            self.skip_while(|byte| !SPECIAL[byte as usize]);
            match self.peek() {
                Some(b'\\') => self.at = self.text.len().min(self.at + 2),
                // The legacy form `-DNAME="a b"`, whose quotes are part of the argument.
                Some(b'"') => drop(self.quoted()?),
                _ => return Ok(&self.text[start..self.at]),
            }
        }
    }

    /// The content of `[==[...]==]`, if that starts here.
    fn bracketed(&mut self) -> Result<Option<&'a str>, Fault> {
        let Some(after) = self.text[self.at..].strip_prefix('[') else {
            return Ok(None);
        };
        let equals = &after[..after.bytes().take_while(|&byte| byte == b'=').count()];
        let Some(body) = after[equals.len()..].strip_prefix('[') else {
            return Ok(None);
        };
        let unclosed = (
            self.at,
            "this bracket is never closed; the file seems cut short",
        );
        let (content, rest) = body.split_once(&format!("]{equals}]")).ok_or(unclosed)?;
        self.at = self.text.len() - rest.len();
        Ok(Some(
            content
                .strip_prefix("\r\n")
                .or(content.strip_prefix('\n'))
                .unwrap_or(content),
        ))
    }

    #[inline(always)]
    fn skip_space_and_comments(&mut self) -> Result<(), Fault> {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                Some(b'#') => self.skip_comment()?,
                _ => return Ok(()),
            }
        }
    }

    fn skip_comment(&mut self) -> Result<(), Fault> {
        self.at += 1;
        if self.peek() != Some(b'[') || self.bracketed()?.is_none() {
            self.at = memchr(b'\n', &self.text.as_bytes()[self.at..])
                .map_or(self.text.len(), |length| self.at + length);
        }
        Ok(())
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn skip_while(&mut self, matches: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest
            .iter()
            .position(|&byte| !matches(byte))
            .unwrap_or(rest.len());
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
            ["a", "b \\\" c\\\\", "d]]e", "g", "h\\ é", "-D=\"i j\""]
        );
        assert!(lexer.next().unwrap().is_none());
    }
}
