//! CMake's variables, and the expansion of `${...}` and escapes in an argument.

use std::borrow::Cow;
use std::cell::Cell;

use foldhash::HashMap;

use super::syntax::{Argument, Quoting};
use crate::MAX_FILE_SIZE;

/// Why a text cannot be known without running CMake, and where that comes from.
#[derive(Clone, Debug)]
pub(super) struct Doubt {
    pub offset: usize,
    pub reason: String,
}

pub(super) struct Variable {
    pub value: Result<String, Doubt>,
    pub offset: usize,
}

#[derive(Default)]
pub(super) struct Variables {
    by_name: HashMap<String, Variable>,
    /// Bytes copied by expansion so far. A few lines that double a variable could otherwise fill the memory.
    expanded: Cell<u64>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.by_name.get(name)
    }

    pub fn set(&mut self, name: &str, value: Result<String, Doubt>, offset: usize) {
        self.by_name
            .insert(name.to_owned(), Variable { value, offset });
    }

    pub fn append(&mut self, name: &str, items: Result<String, Doubt>, offset: usize) {
        let before = self
            .by_name
            .remove(name)
            .map_or(Ok(String::new()), |variable| variable.value);
        let value = before.and_then(|list| {
            Ok(if list.is_empty() {
                items?
            } else {
                list + ";" + &items?
            })
        });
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
        let doubt = |reason: String| Doubt { offset, reason };
        let mut result = String::with_capacity(text.len());
        // Where the name of each `${` that is still open starts in `result`.
        let mut open: Vec<usize> = Vec::new();
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            let rest = letters.as_str();
            match letter {
                '\\' if rest.starts_with("\r\n") => drop(letters.nth(1)),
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
                    return Err(doubt(
                        "this depends on the environment or on CMake's cache".into(),
                    ));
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
        if open.is_empty() {
            Ok(Cow::Owned(result))
        } else {
            Err(doubt("a `${` is never closed".into()))
        }
    }

    fn substitute(&self, name: &str, offset: usize) -> Result<&str, Doubt> {
        let doubt = |reason: String| Doubt { offset, reason };
        let variable = self
            .get(name)
            .ok_or_else(|| doubt(format!("`${{{name:.80}}}` is not set in this file")))?;
        let value = variable.value.as_ref().map_err(Doubt::clone)?;
        self.expanded.set(self.expanded.get() + value.len() as u64);
        if self.expanded.get() > MAX_FILE_SIZE {
            return Err(doubt(format!(
                "variables expand past the limit of {} MiB",
                MAX_FILE_SIZE >> 20
            )));
        }
        Ok(value)
    }
}
