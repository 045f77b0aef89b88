//! One entry of a library's `steps`.
//!
//! A new step needs a [`StepKind`] and a row of [`STEPS`] here, and a function in
//! `planning/steps/` that makes its action. `mod.rs` there says which files it gets, and one that
//! needs no program has its code in `builtins/`. A key of its that takes a truth or a table goes in
//! a list in `settings.rs` too, and a tool of LLVM's that it runs in the list in `host.rs`.

use super::Settings;
use crate::Result;
use crate::error::unknown;
use crate::language::{Mention, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepKind {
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

/// Each step's name, and the keys that it has besides [`OF_EVERY_STEP`].
#[rustfmt::skip]
pub(super) const STEPS: [(&str, StepKind, &[&str]); 16] = [
    ("compile", StepKind::Compile, &["flags", "triple", "emit"]),
    ("assemble", StepKind::Assemble, &[]),
    ("link", StepKind::Link, &[
        "flags", "with", "first", "override-except", "internalize", "only-needed",
    ]),
    ("optimize", StepKind::Optimize, &["flags"]),
    ("prepare", StepKind::Prepare, &[]),
    ("spirv", StepKind::Spirv, &["flags", "backend"]),
    ("archive", StepKind::Archive, &[]),
    ("alias", StepKind::Alias, &["names", "copy"]),
    ("check", StepKind::Check, &["external"]),
    ("copy", StepKind::Copy, &[]),
    ("embed", StepKind::Embed, &["symbol", "form", "names"]),
    ("index", StepKind::Index, &["symbol"]),
    ("amalgamate", StepKind::Amalgamate, &["licence", "guard"]),
    ("template", StepKind::Template, &["values"]),
    ("write", StepKind::Write, &["lines"]),
    ("command", StepKind::Command, &["run", "stdout", "each", "depfile", "pure"]),
];

pub(super) const OF_EVERY_STEP: [&str; 6] = ["step", "when", "unless", "name", "output", "inputs"];

#[derive(Clone, Debug)]
pub(crate) struct RecipeStep {
    pub kind: StepKind,
    pub settings: Settings,
}

impl RecipeStep {
    /// `node` is a name alone, or a table with the name under `step`.
    pub(super) fn parse(node: &Node, mentions: &mut Vec<Mention>) -> Result<Self> {
        let name_node = match node.get("step") {
            Some(name) => name,
            None if node.is_table() => {
                return Err(node
                    .place
                    .error("this step has no name; add step = \"...\""));
            }
            None => node,
        };
        let name = name_node.text()?;
        let Some(&(_, kind, own_keys)) = STEPS.iter().find(|(known, ..)| *known == name) else {
            let known = STEPS.map(|(known, ..)| known);
            return Err(name_node.place.error(unknown("a step", name, known)));
        };
        if node.is_table() {
            let keys = [own_keys, &OF_EVERY_STEP].concat();
            node.check_keys(&format!("the step `{name}`"), &keys)?;
        }
        Ok(Self {
            kind,
            settings: Settings::parse(node, mentions)?,
        })
    }
}
