//! Scopes, and the expansion of `$name`.

use std::cell::Cell;

use foldhash::HashMap;

use super::lexer::is_bare_name;
use crate::{Error, Result};

/// What all expansions of one manifest may come to. A few lines that double a variable could
/// otherwise fill the memory.
const MAX_EXPANDED: usize = 2 << 30;

/// The most that one value may come to.
const MAX_VALUE: usize = 64 << 20;

/// What a variable counts for even if it is empty, since nested ones can be exponentially many.
const COST_OF_A_VARIABLE: usize = 16;

/// A name and its value.
pub(super) type Binding<'a> = (&'a str, &'a str);

/// The last of some bindings that has this name.
pub(super) fn bound<'a>(bindings: &[Binding<'a>], name: &str) -> Option<&'a str> {
    let (_, value) = bindings.iter().rfind(|(other, _)| *other == name)?;
    Some(value)
}

#[derive(Clone, Copy)]
pub(super) struct ScopeId(u32);

/// The index of a rule in the manifest.
#[derive(Clone, Copy)]
pub(super) struct RuleId(pub u32);

/// A manifest file and those that it includes. A `subninja` has its own.
#[derive(Default)]
pub(super) struct Scope<'a> {
    outer: Option<ScopeId>,
    pub variables: HashMap<&'a str, &'a str>,
    pub rules: HashMap<&'a str, RuleId>,
}

pub(super) struct Scopes<'a>(Vec<Scope<'a>>);

impl Default for Scopes<'_> {
    fn default() -> Self {
        Self(vec![Scope::default()])
    }
}

impl<'a> Scopes<'a> {
    pub const TOP: ScopeId = ScopeId(0);

    pub fn add_inside(&mut self, outer: ScopeId) -> ScopeId {
        self.0.push(Scope {
            outer: Some(outer),
            ..Scope::default()
        });
        ScopeId(self.0.len() as u32 - 1)
    }

    pub fn get(&self, id: ScopeId) -> &Scope<'a> {
        &self.0[id.0 as usize]
    }

    pub fn get_mut(&mut self, id: ScopeId) -> &mut Scope<'a> {
        &mut self.0[id.0 as usize]
    }

    /// A variable that is not set is empty.
    pub fn variable(&self, id: ScopeId, name: &str) -> &'a str {
        let found = self
            .outwards(id)
            .find_map(|scope| scope.variables.get(name));
        found.copied().unwrap_or_default()
    }

    pub fn rule(&self, id: ScopeId, name: &str) -> Option<RuleId> {
        let found = self.outwards(id).find_map(|scope| scope.rules.get(name));
        found.copied()
    }

    fn outwards(&self, id: ScopeId) -> impl Iterator<Item = &Scope<'a>> {
        std::iter::successors(Some(self.get(id)), |scope| Some(self.get(scope.outer?)))
    }
}

/// Expands text, and keeps count of how much it has made.
#[derive(Default)]
pub(super) struct Expander {
    spent: Cell<usize>,
}

impl Expander {
    /// Adds `text`, which has passed the lexer, to `result`. `push_value` adds a variable's value.
    pub fn expand(
        &self,
        text: &str,
        result: &mut String,
        push_value: &dyn Fn(&str, &mut String) -> Result<()>,
    ) -> Result<()> {
        let mut rest = text;
        while let Some(at) = memchr::memchr(b'$', rest.as_bytes()) {
            result.push_str(&rest[..at]);
            let escape = &rest[at + 1..];
            let name = match escape.as_bytes()[0] {
                b'\r' | b'\n' => {
                    rest = escape.trim_start_matches('\r')[1..].trim_start_matches(' ');
                    continue;
                }
                b'$' | b' ' | b':' => {
                    result.push_str(&escape[..1]);
                    rest = &escape[1..];
                    continue;
                }
                b'{' => {
                    let (name, after) = escape[1..].split_once('}').unwrap_or_default();
                    rest = after;
                    name
                }
                _ => {
                    let length = escape
                        .bytes()
                        .take_while(|&byte| is_bare_name(byte))
                        .count();
                    rest = &escape[length..];
                    &escape[..length]
                }
            };
            let before = result.len();
            push_value(name, result)?;
            self.spend(result.len() - before, result.len())?;
        }
        result.push_str(rest);
        Ok(())
    }

    fn spend(&self, added: usize, length: usize) -> Result<()> {
        let spent = self.spent.get() + added + COST_OF_A_VARIABLE;
        self.spent.set(spent);
        if spent > MAX_EXPANDED || length > MAX_VALUE {
            return Err(Error::unsupported(format!(
                "variables expand past the limit of {} MiB each, or {} GiB in all",
                MAX_VALUE >> 20,
                MAX_EXPANDED >> 30
            )));
        }
        Ok(())
    }
}
