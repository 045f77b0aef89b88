//! `when` and `unless`.

use glob::Pattern;
use llvm_components_pipeline::Word;
use llvm_components_resolver::Requirement;

use super::bindings::{Bindings, Mention, is_true};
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
    tests: Vec<Test>,
}

/// One key of such a table.
#[derive(Clone, Debug)]
struct Test {
    subject: Mention,
    any_of: Vec<Expected>,
}

#[derive(Clone, Debug)]
enum Expected {
    Truth(bool),
    Version(Requirement),
    Glob(Pattern),
}

impl Condition {
    /// The condition among a table's keys.
    pub fn of(table: &Node, mentions: &mut Vec<Mention>) -> Result<Self> {
        let mut condition = Self::default();
        if let Some(node) = table.get("when") {
            condition.when = Some(parse_alternatives(node, mentions)?);
        }
        if let Some(node) = table.get("unless") {
            condition.unless = parse_alternatives(node, mentions)?;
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
        let alternatives = self.when.iter().flatten().chain(&self.unless);
        let mut tests = alternatives.flat_map(|alternative| &alternative.tests);
        tests.any(|test| test.subject.name == name)
    }
}

fn parse_alternatives(node: &Node, mentions: &mut Vec<Mention>) -> Result<Vec<Alternative>> {
    let mut alternatives = Vec::new();
    for table in node.items() {
        let mut alternative = Alternative::default();
        alternative.add_tests(table, "")?;
        let earlier = mentions.len();
        mentions.extend(alternative.tests.iter().map(|test| test.subject.clone()));
        if let Some(first) = mentions.get_mut(earlier) {
            first.starts = Some(alternative.clone());
        }
        alternatives.push(alternative);
    }
    Ok(alternatives)
}

fn any_holds(alternatives: &[Alternative], bindings: &dyn Bindings) -> Result<bool> {
    for alternative in alternatives {
        if alternative.holds(bindings)? {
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
                subject: Mention::new(&name, &node.place),
                any_of: any_of?,
            });
        }
        Ok(())
    }

    /// It stops at the first test that fails, so a later one may use a name that has no value then.
    fn holds(&self, bindings: &dyn Bindings) -> Result<bool> {
        all_pass(&self.tests, bindings)
    }

    /// Whether its tests of these names pass.
    pub fn holds_as_to(&self, names: &[&str], bindings: &dyn Bindings) -> Result<bool> {
        let tests = self
            .tests
            .iter()
            .filter(|test| names.contains(&&*test.subject.name));
        all_pass(tests, bindings)
    }

    pub fn place(&self) -> Option<&Place> {
        Some(&self.tests.first()?.subject.place)
    }

    /// Each glob, with the name that it is to match.
    pub fn patterns(&self) -> Vec<(&str, &Pattern)> {
        let mut patterns = Vec::new();
        for Test { subject, any_of } in &self.tests {
            for expected in any_of {
                if let Expected::Glob(pattern) = expected {
                    patterns.push((subject.name.as_str(), pattern));
                }
            }
        }
        patterns
    }
}

fn all_pass<'a>(
    tests: impl IntoIterator<Item = &'a Test>,
    bindings: &dyn Bindings,
) -> Result<bool> {
    for Test { subject, any_of } in tests {
        let words = bindings.value(&subject.name, &subject.place)?;
        if !any_of.iter().any(|expected| expected.is_met_by(&words)) {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Expected {
    fn parse(node: &Node) -> Result<Self> {
        if let Toml::Truth(truth) = node.value {
            return Ok(Self::Truth(truth));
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
            Self::Truth(truth) => is_true(words) == *truth,
            Self::Version(requirement) => {
                let mut versions = words.iter().filter_map(|word| word.parse().ok());
                versions.any(|version| requirement.matches(&version))
            }
            Self::Glob(pattern) => words.iter().any(|word| pattern.matches(word)),
        }
    }
}
