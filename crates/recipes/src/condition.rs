//! `when` and `unless`.

use glob::Pattern;
use llvm_components_pipeline::Word;
use llvm_components_resolver::Requirement;

use crate::Result;
use crate::document::{Node, Value};
use crate::error::Place;
use crate::scope::Scope;
use crate::words::Uses;

/// Each list has alternatives, and each alternative has tests that must all pass.
#[derive(Clone, Debug, Default)]
pub(crate) struct Condition {
    when: Option<Vec<Vec<Test>>>,
    unless: Vec<Vec<Test>>,
}

#[derive(Clone, Debug)]
struct Test {
    name: String,
    place: Place,
    any_of: Vec<Expected>,
}

#[derive(Clone, Debug)]
enum Expected {
    Truth(bool),
    Version(Requirement),
    Glob(Pattern),
}

/// A value is true if it has a word other than `false`.
pub(crate) fn is_true(words: &[Word]) -> bool {
    words.iter().any(|word| !["", "false"].contains(&&**word))
}

impl Condition {
    /// The condition among a table's keys.
    pub fn of(table: &Node, uses: &mut Uses) -> Result<Self> {
        let mut alternatives = |key: &str| {
            let parse = |node: &Node| {
                node.items()
                    .iter()
                    .map(|one| tests(one, "", uses))
                    .collect::<Result<Vec<_>>>()
            };
            table.get(key).map(parse).transpose()
        };
        Ok(Self {
            when: alternatives("when")?,
            unless: alternatives("unless")?.unwrap_or_default(),
        })
    }

    pub fn holds(&self, scope: &Scope) -> Result<bool> {
        let any = |alternatives: &[Vec<Test>]| -> Result<bool> {
            let all = |tests: &Vec<Test>| {
                tests
                    .iter()
                    .try_fold(true, |so_far, test| Ok(so_far && test.passes(scope)?))
            };
            alternatives
                .iter()
                .try_fold(false, |so_far, tests| Ok(so_far || all(tests)?))
        };
        Ok(self.when.as_deref().map_or(Ok(true), any)? && !any(&self.unless)?)
    }

    pub fn is_about_a_file(&self) -> bool {
        self.when
            .iter()
            .chain([&self.unless])
            .flatten()
            .flatten()
            .any(|test| test.name == "file")
    }
}

/// TOML reads `llvm.version = ...` as a table in a table.
fn tests(table: &Node, prefix: &str, uses: &mut Uses) -> Result<Vec<Test>> {
    let mut all = Vec::new();
    for (key, node) in table
        .entries()
        .map_err(|_| table.mismatch("a table such as { arch = \"amdgcn\" }"))?
    {
        let name = format!("{prefix}{key}");
        if let Value::Table(_) = node.value {
            all.extend(tests(node, &format!("{name}."), uses)?);
        } else {
            uses.push((name.clone(), node.place.clone()));
            all.push(Test {
                name,
                place: node.place.clone(),
                any_of: node.items().iter().map(expected).collect::<Result<_>>()?,
            });
        }
    }
    Ok(all)
}

fn expected(node: &Node) -> Result<Expected> {
    let text = node
        .scalar()
        .ok_or_else(|| node.mismatch("text, a number, true or false"))?;
    match node.value {
        Value::Truth(truth) => Ok(Expected::Truth(truth)),
        _ if text.starts_with(['<', '>', '=']) => text
            .parse()
            .map(Expected::Version)
            .map_err(|cause| node.place.error(cause)),
        _ => Pattern::new(&text).map(Expected::Glob).map_err(|cause| {
            node.place
                .error(format!("`{text}` is not a pattern: {}", cause.msg))
        }),
    }
}

impl Test {
    fn passes(&self, scope: &Scope) -> Result<bool> {
        let words = scope.value(&self.name, &self.place)?;
        Ok(self.any_of.iter().any(|expected| match expected {
            Expected::Truth(truth) => is_true(&words) == *truth,
            Expected::Version(wanted) => words
                .iter()
                .any(|word| word.parse().is_ok_and(|version| wanted.matches(&version))),
            Expected::Glob(pattern) => words.iter().any(|word| pattern.matches(word)),
        }))
    }
}
