//! TOML as a tree in which every value knows its line, even after one recipe has been laid over another.

use toml::de::{DeTable, DeValue};

use crate::Result;
use crate::error::{Place, unknown};

/// In a list, this stands for the list of the recipe that is extended.
const INHERITED: &str = "...";

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Value,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Text(String),
    Number(i64),
    Truth(bool),
    List(Vec<Node>),
    /// In written order.
    Table(Vec<(String, Node)>),
}

struct Lines<'a> {
    file: Place,
    ends: &'a [usize],
}

impl Lines<'_> {
    fn at(&self, offset: usize) -> Place {
        Place {
            line: 1 + self.ends.partition_point(|&end| end < offset) as u32,
            ..self.file.clone()
        }
    }

    fn node(&self, value: &DeValue, offset: usize) -> Result<Node> {
        let place = self.at(offset);
        let value = match value {
            DeValue::String(text) if text.contains('\0') => {
                return Err(place.error("text cannot have a NUL; remove it"));
            }
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Boolean(truth) => Value::Truth(*truth),
            DeValue::Integer(number) => Value::Number(
                i64::from_str_radix(number.as_str(), number.radix())
                    .map_err(|cause| place.error(cause))?,
            ),
            DeValue::Array(items) => Value::List(
                items
                    .iter()
                    .map(|item| self.node(item.get_ref(), item.span().start))
                    .collect::<Result<_>>()?,
            ),
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, value)| {
                    Ok((
                        key.get_ref().to_string(),
                        self.node(value.get_ref(), key.span().start)?,
                    ))
                });
                Value::Table(entries.collect::<Result<_>>()?)
            }
            DeValue::Float(_) | DeValue::Datetime(_) => {
                return Err(place.error("no key takes a fraction or a date; put it in quotes"));
            }
        };
        Ok(Node { value, place })
    }
}

impl Node {
    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let lines = Lines {
            file: Place {
                file: file.into(),
                line: 1,
            },
            ends: &ends,
        };
        let table = DeTable::parse(text).map_err(|error| {
            lines
                .at(error.span().map_or(0, |span| span.start))
                .error(format!("this is not TOML: {}", error.message()))
        })?;
        lines.node(&DeValue::Table(table.into_inner()), 0)
    }

    /// This, with what `base` has and it does not.
    pub fn over(self, base: Option<Node>) -> Self {
        let value = match (self.value, base.map(|base| (base.value, base.place))) {
            (Value::Table(entries), Some((Value::Table(merged), _))) => {
                let places: foldhash::HashMap<String, usize> =
                    merged.iter().map(|(key, _)| key.clone()).zip(0..).collect();
                entries
                    .into_iter()
                    .fold(merged, |mut merged, (key, node)| {
                        match places.get(&key) {
                            Some(&index) => {
                                merged[index].1 = node.over(Some(merged[index].1.clone()))
                            }
                            None => merged.push((key, node.over(None))),
                        }
                        merged
                    })
                    .into()
            }
            (Value::Table(entries), _) => entries
                .into_iter()
                .map(|(key, node)| (key, node.over(None)))
                .collect::<Vec<_>>()
                .into(),
            (Value::List(items), base) => {
                let mut inherited = match base {
                    Some((Value::List(items), _)) => items,
                    other => other
                        .map(|(value, place)| Node { value, place })
                        .into_iter()
                        .collect(),
                };
                let spliced = |item: Node| {
                    if item.text().is_ok_and(|text| text == INHERITED) {
                        std::mem::take(&mut inherited)
                    } else {
                        vec![item]
                    }
                };
                Value::List(items.into_iter().flat_map(spliced).collect())
            }
            (value, _) => value,
        };
        Self {
            value,
            place: self.place,
        }
    }

    pub fn mismatch(&self, wanted: &str) -> crate::Error {
        let found = match self.value {
            Value::Text(_) => "text",
            Value::Number(_) => "a number",
            Value::Truth(_) => "true or false",
            Value::List(_) => "a list",
            Value::Table(_) => "a table",
        };
        self.place.error(format!("expected {wanted}, not {found}"))
    }

    pub fn text(&self) -> Result<&str> {
        if let Value::Text(text) = &self.value {
            Ok(text)
        } else {
            Err(self.mismatch("text in quotes"))
        }
    }

    /// Text, a number or a truth, as text.
    pub fn scalar(&self) -> Option<String> {
        match &self.value {
            Value::Text(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            Value::Truth(truth) => Some(truth.to_string()),
            Value::List(_) | Value::Table(_) => None,
        }
    }

    /// A list's items, or else this alone.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value {
            items
        } else {
            std::slice::from_ref(self)
        }
    }

    pub fn entries(&self) -> Result<&[(String, Node)]> {
        if let Value::Table(entries) = &self.value {
            Ok(entries)
        } else {
            Err(self.mismatch("a table"))
        }
    }

    /// Checks that this is a table with none but these keys.
    pub fn with_keys(&self, of: &str, keys: &[&str]) -> Result<&Self> {
        match self
            .entries()?
            .iter()
            .find(|(key, _)| !keys.contains(&&**key))
        {
            Some((key, node)) => Err(node.place.error(unknown(
                &format!("a key of {of}"),
                key,
                keys.iter().copied(),
            ))),
            None => Ok(self),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries()
            .ok()?
            .iter()
            .find(|(other, _)| other == key)
            .map(|(_, node)| node)
    }

    /// The entries of the table at `key`, if there is one.
    pub fn entries_of(&self, key: &str) -> Result<&[(String, Node)]> {
        self.get(key).map_or(Ok(&[]), Node::entries)
    }
}

impl From<Vec<(String, Node)>> for Value {
    fn from(entries: Vec<(String, Node)>) -> Self {
        Self::Table(entries)
    }
}
