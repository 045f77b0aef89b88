//! A whole value: a list of templates and of choices between values.

use llvm_components_pipeline::Word;

use super::bindings::{Bindings, is_true};
use super::condition::Condition;
use super::document::{Node, Toml};
use super::mentions::Mentions;
use super::template::Template;
use crate::Result;
use crate::error::Place;

#[derive(Clone, Debug, Default)]
pub(crate) struct Words {
    pieces: Vec<Piece>,
    pub place: Place,
}

#[derive(Clone, Debug)]
enum Piece {
    Text(Template),
    Choice {
        condition: Condition,
        then: Words,
        otherwise: Words,
    },
}

/// What may be written besides text and choices.
#[derive(Clone, Copy, PartialEq)]
enum Allowed {
    OnlyText,
    AnyScalar,
}

/// Parsing.
impl Words {
    /// Text, choices and lists of those.
    pub fn parse(node: &Node, mentions: &mut Mentions) -> Result<Self> {
        Self::read(node, Allowed::OnlyText, mentions)
    }

    /// The same, where numbers and booleans are words too.
    pub fn parse_any(node: &Node, mentions: &mut Mentions) -> Result<Self> {
        Self::read(node, Allowed::AnyScalar, mentions)
    }

    /// `true`, `false` or a condition.
    pub fn parse_bool(node: &Node, mentions: &mut Mentions) -> Result<Self> {
        match node.value {
            Toml::Bool(_) | Toml::Table(_) => Self::parse_any(node, mentions),
            _ => Err(node.mismatch("true, false or { when = ... }")),
        }
    }

    pub fn literal(words: &[&str], place: &Place) -> Self {
        let templates = words.iter().map(|word| Template::literal(word, place));
        Self {
            pieces: templates.map(Piece::Text).collect(),
            place: place.clone(),
        }
    }

    fn read(node: &Node, allowed: Allowed, mentions: &mut Mentions) -> Result<Self> {
        let place = &node.place;
        let mut pieces = Vec::new();
        match &node.value {
            Toml::Text(text) => pieces.push(Piece::Text(mentions.parse_template(text, place)?)),
            Toml::List(items) => {
                for item in items {
                    pieces.extend(Self::read(item, allowed, mentions)?.pieces);
                }
            }
            Toml::Table(_) => pieces.push(Self::read_choice(node, allowed, mentions)?),
            Toml::Number(_) | Toml::Bool(_) => {
                if allowed == Allowed::OnlyText {
                    return Err(node.mismatch("text in quotes, or a list of it"));
                }
                let text = node.scalar().unwrap_or_default();
                pieces.push(Piece::Text(Template::literal(&text, place)));
            }
        }
        Ok(Self {
            pieces,
            place: place.clone(),
        })
    }

    fn read_choice(table: &Node, allowed: Allowed, mentions: &mut Mentions) -> Result<Piece> {
        table.check_keys("a choice", &["when", "unless", "then", "else"])?;
        let condition = mentions.parse_condition(table)?;
        // With only a condition, it gives `true` or `false`.
        if table.get("then").is_none() && table.get("else").is_none() {
            if allowed == Allowed::OnlyText {
                let problem = "this choice has no `then`; add the words that it gives";
                return Err(table.place.error(problem));
            }
            return Ok(Piece::Choice {
                condition,
                then: Self::literal(&["true"], &table.place),
                otherwise: Self::literal(&["false"], &table.place),
            });
        }
        let mut branch = |key: &str| match table.get(key) {
            Some(node) => Self::read(node, allowed, mentions),
            None => Ok(Self::default()),
        };
        Ok(Piece::Choice {
            condition,
            then: branch("then")?,
            otherwise: branch("else")?,
        })
    }

    /// The templates of all its branches.
    pub fn templates(&self) -> Vec<&Template> {
        let mut templates = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(template) => templates.push(template),
                Piece::Choice {
                    then, otherwise, ..
                } => {
                    templates.extend(then.templates());
                    templates.extend(otherwise.templates());
                }
            }
        }
        templates
    }

    /// Whether nothing is written in it.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }
}

/// Evaluation.
impl Words {
    /// Each word, with the template that it comes from.
    pub fn with_templates(&self, bindings: &dyn Bindings) -> Result<Vec<(Word, &Template)>> {
        let mut templates = Vec::new();
        self.choose(bindings, &mut templates)?;
        let mut words = Vec::new();
        let mut bytes = 0;
        for template in templates {
            for word in template.expand(bindings)? {
                bytes += word.len();
                words.push((word, template));
            }
            template.check_size(words.len(), bytes)?;
        }
        Ok(words)
    }

    /// Adds the templates that are left once every choice is made.
    fn choose<'a>(&'a self, bindings: &dyn Bindings, chosen: &mut Vec<&'a Template>) -> Result<()> {
        for piece in &self.pieces {
            match piece {
                Piece::Text(template) => chosen.push(template),
                Piece::Choice {
                    condition,
                    then,
                    otherwise,
                } => {
                    let holds = condition.holds(bindings)?;
                    let branch = if holds { then } else { otherwise };
                    branch.choose(bindings, chosen)?;
                }
            }
        }
        Ok(())
    }

    pub fn all(&self, bindings: &dyn Bindings) -> Result<Vec<Word>> {
        let words = self.with_templates(bindings)?;
        Ok(words.into_iter().map(|(word, _)| word).collect())
    }

    /// One word or none.
    pub fn optional(&self, bindings: &dyn Bindings) -> Result<Option<Word>> {
        let mut words = self.all(bindings)?;
        if let [first, second, ..] = &words[..] {
            let problem = format!("this must be one word, but is `{first}`, `{second}`");
            return Err(self.place.error(problem));
        }
        Ok(words.pop())
    }

    pub fn one(&self, bindings: &dyn Bindings) -> Result<Word> {
        self.optional(bindings)?.ok_or_else(|| {
            let problem = "this must be one word, but a placeholder in it is empty";
            let advice = "`{device}` is empty for a target without devices; use `{suffix}`";
            self.place.error(problem).advise_below(advice)
        })
    }

    pub fn is_true(&self, bindings: &dyn Bindings) -> Result<bool> {
        Ok(is_true(&self.all(bindings)?))
    }
}
