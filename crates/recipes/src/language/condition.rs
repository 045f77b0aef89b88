//! Parses and evaluates `when` and `unless`.

use glob::Pattern;
use llvm_components_pipeline::Word;
use llvm_components_resolver::Requirement;

use super::bindings::{Bindings, is_true};
use super::document::{Node, Toml};
use crate::Result;
use crate::error::Place;

/// It holds if any alternative of `when` does, or there is no `when`, and none of `unless` does.
#[derive(Clone, Debug, Default)]
pub(crate) struct Condition {
    when: Option<Vec<Alternative>>,
    unless: Vec<Alternative>,
}

/// One table, such as `{ arch = "amdgcn", fast = true }`. All of its tests must pass.
#[derive(Clone, Debug, Default)]
pub(crate) struct Alternative {
    pub(super) tests: Vec<Test>,
}

/// One key of such a table.
#[derive(Clone, Debug)]
pub(super) struct Test {
    pub name: String,
    pub place: Place,
    any_of: Vec<Expected>,
}

#[derive(Clone, Debug)]
enum Expected {
    Bool(bool),
    Version(Requirement),
    Glob(Pattern),
}

impl Condition {
    pub(super) fn parse(table: &Node) -> Result<Self> {
        let mut condition = Self::default();
        if let Some(node) = table.get("when") {
            condition.when = Some(parse_alternatives(node)?);
        }
        if let Some(node) = table.get("unless") {
            condition.unless = parse_alternatives(node)?;
        }
        Ok(condition)
    }

    pub fn holds(&self, bindings: &dyn Bindings) -> Result<bool> {
        if let Some(when) = &self.when
            && !any_holds(when, bindings)?
        {
            return Ok(false);
        }
        Ok(!any_holds(&self.unless, bindings)?)
    }

    /// Whether nothing is written in it.
    pub fn is_absent(&self) -> bool {
        self.when.is_none() && self.unless.is_empty()
    }

    /// Whether any of its tests is on this name.
    pub fn tests(&self, name: &str) -> bool {
        let mut tests = self.alternatives().flat_map(|one| &one.tests);
        tests.any(|test| test.name == name)
    }

    pub(super) fn alternatives(&self) -> impl Iterator<Item = &Alternative> {
        self.when.iter().flatten().chain(&self.unless)
    }
}

fn parse_alternatives(node: &Node) -> Result<Vec<Alternative>> {
    let mut alternatives = Vec::new();
    for table in node.items() {
        let mut alternative = Alternative::default();
        alternative.add_tests(table, "")?;
        alternatives.push(alternative);
    }
    Ok(alternatives)
}

fn any_holds(alternatives: &[Alternative], bindings: &dyn Bindings) -> Result<bool> {
    for alternative in alternatives {
        if all_pass(&alternative.tests, bindings)? {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Alternative {
    /// TOML reads `llvm.version = ...` as a table in a table, so `prefix` has the outer keys.
    fn add_tests(&mut self, table: &Node, prefix: &str) -> Result<()> {
        let Toml::Table(entries) = &table.value else {
            return Err(table.mismatch("a table such as { arch = \"amdgcn\" }"));
        };
        for (key, node) in entries {
            let name = format!("{prefix}{key}");
            if node.is_table() {
                self.add_tests(node, &format!("{name}."))?;
                continue;
            }
            let any_of: Result<Vec<Expected>> = node.items().iter().map(Expected::parse).collect();
            self.tests.push(Test {
                name,
                place: node.place.clone(),
                any_of: any_of?,
            });
        }
        Ok(())
    }

    /// Whether its tests of these names pass.
    pub fn holds_for_names(&self, names: &[&str], bindings: &dyn Bindings) -> Result<bool> {
        let is_named = |test: &&Test| names.contains(&&*test.name);
        all_pass(self.tests.iter().filter(is_named), bindings)
    }

    pub fn place(&self) -> Option<&Place> {
        Some(&self.tests.first()?.place)
    }

    /// Each glob, with the name that it is to match.
    pub fn patterns(&self) -> Vec<(&str, &Pattern)> {
        let mut patterns = Vec::new();
        for test in &self.tests {
            for expected in &test.any_of {
                if let Expected::Glob(pattern) = expected {
                    patterns.push((test.name.as_str(), pattern));
                }
            }
        }
        patterns
    }
}

/// Stops at the first test that fails, so a later one may use a name that has no value then.
fn all_pass<'a>(
    tests: impl IntoIterator<Item = &'a Test>,
    bindings: &dyn Bindings,
) -> Result<bool> {
    for test in tests {
        let words = bindings.value(&test.name, &test.place)?;
        if !test
            .any_of
            .iter()
            .any(|expected| expected.is_met_by(&words))
        {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Expected {
    fn parse(node: &Node) -> Result<Self> {
        if let Toml::Bool(value) = node.value {
            return Ok(Self::Bool(value));
        }
        let Some(text) = node.scalar() else {
            return Err(node.mismatch("text, a number, true or false"));
        };
        if text.starts_with(['<', '>', '=']) {
            let requirement = text.parse().map_err(|cause| node.place.error(cause))?;
            return Ok(Self::Version(requirement));
        }
        Pattern::new(&text).map(Self::Glob).map_err(|cause| {
            let problem = format!("`{text}` is not a pattern: {}", cause.msg);
            node.place.error(problem)
        })
    }

    fn is_met_by(&self, words: &[Word]) -> bool {
        match self {
            Self::Bool(value) => is_true(words) == *value,
            Self::Version(requirement) => {
                let mut versions = words.iter().filter_map(|word| word.parse().ok());
                versions.any(|version| requirement.matches(&version))
            }
            Self::Glob(pattern) => words.iter().any(|word| pattern.matches(word)),
        }
    }
}
