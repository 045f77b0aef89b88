//! CMake's variables, and the expansion of `${...}` and escapes in an argument.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::Path;

use foldhash::HashMap;

use super::syntax::{Argument, Quoting};
use crate::MAX_FILE_SIZE;

/// Why a text cannot be known without running CMake, and where that comes from.
#[derive(Clone, Debug)]
pub(super) struct Doubt {
    pub offset: usize,
    pub reason: String,
}

impl Doubt {
    pub fn new(offset: usize, reason: impl Into<String>) -> Self {
        Self {
            offset,
            reason: reason.into(),
        }
    }
}

pub(super) type Value = Result<String, Doubt>;

pub(super) struct Variable {
    pub value: Value,
    /// Where it was last set.
    pub offset: usize,
}

#[derive(Default)]
pub(super) struct Variables {
    by_name: HashMap<String, Variable>,
    /// The bytes that expansion has copied so far. Without a limit, a few lines that double a
    /// variable could fill the memory.
    expanded: Cell<u64>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.by_name.get(name)
    }

    pub fn set(&mut self, name: &str, value: Value, offset: usize) {
        let variable = Variable { value, offset };
        self.by_name.insert(name.to_owned(), variable);
    }

    /// Sets a variable that no line of the file sets.
    pub fn set_path(&mut self, name: &str, path: &Path) {
        self.set(name, Ok(path.to_string_lossy().into_owned()), 0);
    }

    pub fn append(&mut self, name: &str, items: Value, offset: usize) {
        let before = self.by_name.remove(name).map(|variable| variable.value);
        let value = match before {
            Some(Err(doubt)) => Err(doubt),
            Some(Ok(list)) if !list.is_empty() => items.map(|items| list + ";" + &items),
            _ => items,
        };
        self.set(name, value, offset);
    }

    pub fn expand<'a>(&self, argument: &Argument<'a>) -> Result<Cow<'a, str>, Doubt> {
        let Argument {
            text,
            quoting,
            offset,
        } = *argument;
        if quoting == Quoting::Brackets || memchr::memchr2(b'$', b'\\', text.as_bytes()).is_none() {
            return Ok(Cow::Borrowed(text));
        }
        let mut result = String::with_capacity(text.len());
        // Where the name of each `${` that is still open starts in `result`.
        let mut open: Vec<usize> = Vec::new();
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            let rest = letters.as_str();
            match letter {
                // A backslash at the end of a line joins it to the next.
                '\\' if rest.starts_with("\r\n") => letters = rest[2..].chars(),
                '\\' => match letters.next() {
                    Some('n') => result.push('\n'),
                    Some('t') => result.push('\t'),
                    Some('r') => result.push('\r'),
                    Some('\n') | None => {}
                    Some(other) => result.push(other),
                },
                '$' if rest.starts_with('{') => {
                    letters.next();
                    open.push(result.len());
                }
                '$' if rest.starts_with("ENV{") || rest.starts_with("CACHE{") => {
                    let reason = "this depends on the environment or on CMake's cache";
                    return Err(Doubt::new(offset, reason));
                }
                '}' => match open.pop() {
                    Some(start) => {
                        let name = result.split_off(start);
                        result.push_str(self.substitute(&name, offset)?);
                    }
                    None => result.push('}'),
                },
                _ => result.push(letter),
            }
        }
        if !open.is_empty() {
            return Err(Doubt::new(offset, "a `${` is never closed"));
        }
        Ok(Cow::Owned(result))
    }

    fn substitute(&self, name: &str, offset: usize) -> Result<&str, Doubt> {
        let Some(variable) = self.get(name) else {
            let reason = format!("`${{{name:.80}}}` is not set in this file");
            return Err(Doubt::new(offset, reason));
        };
        let value = variable.value.as_ref().map_err(Doubt::clone)?;
        self.expanded.set(self.expanded.get() + value.len() as u64);
        if self.expanded.get() > MAX_FILE_SIZE {
            let reason = format!(
                "variables expand past the limit of {} MiB",
                MAX_FILE_SIZE >> 20
            );
            return Err(Doubt::new(offset, reason));
        }
        Ok(value)
    }
}
