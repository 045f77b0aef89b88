//! A recipe's `[library.NAME]` tables, as they are written.

use crate::Result;
use crate::condition::Condition;
use crate::document::{Node, Value};
use crate::error::{Place, unknown};
use crate::words::{Uses, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Compile,
    Assemble,
    Link,
    Optimize,
    Prepare,
    Spirv,
    Archive,
    Alias,
    Check,
    Copy,
    Embed,
    Index,
    Amalgamate,
    Template,
    Write,
    Command,
}

/// Each step's name and its own keys.
const STEPS: [(&str, Kind, &[&str]); 16] = [
    ("compile", Kind::Compile, &["flags", "triple", "emit"]),
    ("assemble", Kind::Assemble, &[]),
    (
        "link",
        Kind::Link,
        &[
            "flags",
            "with",
            "first",
            "override-except",
            "internalize",
            "only-needed",
        ],
    ),
    ("optimize", Kind::Optimize, &["flags"]),
    ("prepare", Kind::Prepare, &[]),
    ("spirv", Kind::Spirv, &["flags", "backend"]),
    ("archive", Kind::Archive, &[]),
    ("alias", Kind::Alias, &["names", "copy"]),
    ("check", Kind::Check, &[]),
    ("copy", Kind::Copy, &[]),
    ("embed", Kind::Embed, &["symbol", "form", "names"]),
    ("index", Kind::Index, &["symbol"]),
    ("amalgamate", Kind::Amalgamate, &["licence", "guard"]),
    ("template", Kind::Template, &["values"]),
    ("write", Kind::Write, &["lines"]),
    (
        "command",
        Kind::Command,
        &["run", "stdout", "each", "depfile"],
    ),
];

const OF_EVERY_STEP: [&str; 6] = ["step", "when", "unless", "name", "output", "inputs"];

const OF_A_LIBRARY: [&str; 14] = [
    "when",
    "unless",
    "per-device",
    "matrix",
    "sources",
    "layers",
    "same-file",
    "flags",
    "steps",
    "output",
    "install",
    "components",
    "link",
    "environment",
];

const TRUTHS: [&str; 8] = [
    "internalize",
    "only-needed",
    "backend",
    "copy",
    "stdout",
    "each",
    "depfile",
    "per-device",
];

/// The keys that are tables of values.
const TABLES: [&str; 3] = ["matrix", "values", "environment"];

/// A library or a step: a condition, and some values by key.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub place: Place,
    pub condition: Condition,
    values: Vec<(String, Words)>,
    /// The libraries that it mentions outside `sources`, and so must follow.
    pub mentions: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Library {
    pub name: String,
    pub settings: Settings,
    pub steps: Vec<(Kind, Settings)>,
    /// The libraries that it mentions anywhere.
    pub needs: Vec<(String, Place)>,
}

fn libraries_in(uses: &[(String, Place)]) -> impl Iterator<Item = (String, Place)> {
    uses.iter().filter_map(|(name, place)| {
        Some((name.strip_prefix("library.")?.to_owned(), place.clone()))
    })
}

impl Settings {
    fn parse(table: &Node, uses: &mut Uses) -> Result<Self> {
        let (mut values, mut mentions) = (Vec::new(), Vec::new());
        for (key, node) in table.entries().unwrap_or_default() {
            let before = uses.len();
            match &**key {
                "step" | "steps" | "when" | "unless" => {}
                _ if TRUTHS.contains(&&**key) => {
                    values.push((key.clone(), Words::parse_truth(node, uses)?))
                }
                _ if TABLES.contains(&&**key) => {
                    for (name, node) in node.entries()? {
                        values.push((format!("{key}.{name}"), Words::parse_any(node, uses)?));
                    }
                }
                _ => values.push((key.clone(), Words::parse(node, uses)?)),
            }
            mentions.extend(
                libraries_in(&uses[before..])
                    .filter(|_| key != "sources")
                    .map(|(name, _)| name),
            );
        }
        Ok(Self {
            place: table.place.clone(),
            condition: Condition::of(table, uses)?,
            values,
            mentions,
        })
    }

    pub fn get(&self, key: &str) -> Option<&Words> {
        self.values
            .iter()
            .find(|(other, _)| other == key)
            .map(|(_, words)| words)
    }

    pub fn required(&self, key: &str) -> Result<&Words> {
        self.get(key)
            .ok_or_else(|| self.place.error(format!("this step needs `{key}`; add it")))
    }

    pub fn table<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (&'a str, &'a Words)> {
        self.values.iter().filter_map(move |(name, words)| {
            Some((name.strip_prefix(key)?.strip_prefix('.')?, words))
        })
    }
}

impl Library {
    pub fn has_output(&self) -> bool {
        self.settings.get("output").is_some()
            || self
                .steps
                .iter()
                .any(|(kind, step)| *kind == Kind::Alias || step.get("output").is_some())
    }

    pub fn parse(name: &str, table: &Node, uses: &mut Uses) -> Result<Self> {
        if name.is_empty()
            || !name
                .chars()
                .all(|letter| letter.is_alphanumeric() || "-_".contains(letter))
        {
            return Err(table.place.error(format!(
                "`{name}` cannot name a library; use letters, digits, `-` and `_`"
            )));
        }
        let before = uses.len();
        let settings = Settings::parse(table.with_keys("a library", &OF_A_LIBRARY)?, uses)?;
        let steps = table
            .get("steps")
            .map_or(&[][..], Node::items)
            .iter()
            .map(|step| parse_step(step, uses))
            .collect::<Result<Vec<_>>>()?;
        Ok(Self {
            name: name.to_owned(),
            settings,
            steps,
            needs: libraries_in(&uses[before..]).collect(),
        })
    }
}

/// A name alone, or a table with the name under `step`.
fn parse_step(node: &Node, uses: &mut Uses) -> Result<(Kind, Settings)> {
    let is_table = matches!(node.value, Value::Table(_));
    let name = if is_table {
        node.get("step").ok_or_else(|| {
            node.place
                .error("this step has no name; add step = \"...\"")
        })?
    } else {
        node
    };
    let wanted = name.text()?;
    let found = STEPS.iter().find(|(name, ..)| *name == wanted);
    let (_, kind, keys) = found.ok_or_else(|| {
        name.place
            .error(unknown("a step", wanted, STEPS.map(|(name, ..)| name)))
    })?;
    if is_table {
        node.with_keys(
            &format!("the step `{wanted}`"),
            &[keys, &OF_EVERY_STEP[..]].concat(),
        )?;
    }
    Ok((*kind, Settings::parse(node, uses)?))
}
