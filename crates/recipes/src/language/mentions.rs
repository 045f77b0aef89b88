//! Collects the names that a recipe uses while it is parsed, so that each can be checked even if no
//! build evaluates it.

use super::{Alternative, Condition, Node, Template};
use crate::Result;
use crate::error::Place;

/// A name in a placeholder or a condition.
#[derive(Clone, Debug)]
pub(crate) struct Mention {
    pub name: String,
    pub place: Place,
}

impl Mention {
    /// The `NAME` of `library.NAME`.
    pub fn library(&self) -> Option<&str> {
        self.name.strip_prefix("library.")
    }
}

#[derive(Default)]
pub(crate) struct Mentions {
    pub names: Vec<Mention>,
    /// Every table of every condition.
    pub alternatives: Vec<Alternative>,
}

impl Mentions {
    pub fn parse_template(&mut self, text: &str, place: &Place) -> Result<Template> {
        let template = Template::parse(text, place)?;
        for name in template.placeholders() {
            self.add(name, place);
        }
        Ok(template)
    }

    /// The `when` and `unless` among a table's keys.
    pub fn parse_condition(&mut self, table: &Node) -> Result<Condition> {
        let condition = Condition::parse(table)?;
        for alternative in condition.alternatives() {
            for test in &alternative.tests {
                self.add(&test.name, &test.place);
            }
            self.alternatives.push(alternative.clone());
        }
        Ok(condition)
    }

    fn add(&mut self, name: &str, place: &Place) {
        self.names.push(Mention {
            name: name.to_owned(),
            place: place.clone(),
        });
    }
}
