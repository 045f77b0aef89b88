//! A `[library.NAME]` table.

use super::{RecipeStep, Settings, StepKind};
use crate::Result;
use crate::language::{Mention, Node};

#[rustfmt::skip]
pub(super) const KEYS: [&str; 15] = [
    "when", "unless", "per-device", "matrix", "sources", "layers", "same-file", "flags", "steps",
    "output", "install", "components", "link", "environment", "launcher",
];

#[derive(Clone, Debug)]
pub(crate) struct Library {
    pub name: String,
    pub settings: Settings,
    pub steps: Vec<RecipeStep>,
    /// Each mention of another library, in its own keys or in those of a step.
    pub needs: Vec<Mention>,
}

impl Library {
    pub(super) fn parse(name: &str, table: &Node, mentions: &mut Vec<Mention>) -> Result<Self> {
        let is_allowed = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
        if name.is_empty() || !name.chars().all(is_allowed) {
            let problem =
                format!("`{name}` cannot name a library; use letters, digits, `-` and `_`");
            return Err(table.place.error(problem));
        }
        table.check_keys("a library", &KEYS)?;
        let earlier = mentions.len();
        let settings = Settings::parse(table, mentions)?;
        let mut steps = Vec::new();
        for node in table.items_of("steps") {
            steps.push(RecipeStep::parse(node, mentions)?);
        }
        let mut needs = mentions[earlier..].to_vec();
        needs.retain(|mention| mention.library().is_some());
        Ok(Self {
            name: name.to_owned(),
            settings,
            steps,
            needs,
        })
    }

    /// Whether it makes a finished file.
    pub(super) fn has_output(&self) -> bool {
        let finishes_file = |step: &RecipeStep| {
            step.kind == StepKind::Alias || step.settings.get("output").is_some()
        };
        self.settings.get("output").is_some() || self.steps.iter().any(finishes_file)
    }
}
