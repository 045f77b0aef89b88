//! Scopes, and the expansion of `$name`.

use std::borrow::Cow;
use std::cell::Cell;

use foldhash::HashMap;

use crate::lexer::is_name;

/// What all expansions of one manifest may come to. A few lines that double a variable could otherwise fill the memory.
const MAX_EXPANDED: usize = 2 << 30;

/// The most that one value may come to.
const MAX_VALUE: usize = 64 << 20;

/// A rule's variables, as written.
pub(crate) type Rule<'a> = Vec<(&'a str, &'a str)>;

/// A manifest file and those that it includes. A `subninja` has its own.
#[derive(Default)]
pub(crate) struct Scope<'a> {
    pub outer: Option<usize>,
    pub variables: HashMap<&'a str, &'a str>,
    /// Indexes into the manifest's rules.
    pub rules: HashMap<&'a str, usize>,
}

/// The scope with this index, and those around it.
pub(crate) fn chain<'s, 'a>(
    scopes: &'s [Scope<'a>],
    index: usize,
) -> impl Iterator<Item = &'s Scope<'a>> {
    std::iter::successors(Some(&scopes[index]), |scope| Some(&scopes[scope.outer?]))
}

pub(crate) fn lookup<'a>(scopes: &[Scope<'a>], index: usize, name: &str) -> &'a str {
    chain(scopes, index)
        .find_map(|scope| scope.variables.get(name).copied())
        .unwrap_or_default()
}

pub(crate) fn bound<'a>(bindings: &[(&'a str, &'a str)], name: &str) -> Option<&'a str> {
    bindings
        .iter()
        .rfind(|(other, _)| *other == name)
        .map(|(_, value)| *value)
}

#[derive(Default)]
pub(crate) struct Expander {
    spent: Cell<usize>,
}

impl Expander {
    /// `text` must have passed the lexer.
    pub fn expand<'a>(
        &self,
        text: &'a str,
        value: &dyn Fn(&str) -> Result<Cow<'a, str>, String>,
    ) -> Result<Cow<'a, str>, String> {
        let (mut result, mut rest) = (Cow::Borrowed(""), text);
        while let Some(at) = memchr::memchr(b'$', rest.as_bytes()) {
            result += &rest[..at];
            let escape = &rest[at + 1..];
            let (piece, after) = match escape.as_bytes()[0] {
                b'\r' | b'\n' => (
                    "".into(),
                    escape.trim_start_matches('\r')[1..].trim_start_matches(' '),
                ),
                b'$' | b' ' | b':' => (escape[..1].into(), &escape[1..]),
                b'{' => {
                    let (name, after) = escape[1..].split_once('}').unwrap_or_default();
                    (value(name)?, after)
                }
                _ => {
                    let (name, after) = escape.split_at(
                        escape
                            .bytes()
                            .take_while(|&byte| is_name(byte) && byte != b'.')
                            .count(),
                    );
                    (value(name)?, after)
                }
            };
            // An empty piece counts too, since nested rule variables can make exponentially many.
            self.spent.set(self.spent.get() + piece.len() + 16);
            if self.spent.get() > MAX_EXPANDED || result.len() + piece.len() > MAX_VALUE {
                return Err(format!(
                    "variables expand past the limit of {} MiB each, or {} GiB in all",
                    MAX_VALUE >> 20,
                    MAX_EXPANDED >> 30
                ));
            }
            result += piece;
            rest = after;
        }
        Ok(result + rest)
    }
}
