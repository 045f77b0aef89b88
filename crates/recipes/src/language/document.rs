//! TOML as a tree in which every value knows its line, even after one recipe has been laid over
//! another.

use llvm_components_pipeline::Word;
use toml::de::{DeTable, DeValue};

use crate::error::{Place, unknown};
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Toml,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum Toml {
    Text(String),
    Number(i64),
    Bool(bool),
    List(Vec<Node>),
    /// The entries are in written order.
    Table(Vec<(String, Node)>),
}

impl Node {
    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let lines = Lines {
            file: file.into(),
            ends: text.match_indices('\n').map(|(at, _)| at).collect(),
        };
        match DeTable::parse(text) {
            Ok(table) => lines.node(&DeValue::Table(table.into_inner()), 0),
            Err(cause) => {
                let place = lines.place(cause.span().map_or(0, |span| span.start));
                let problem = format!("this is not TOML: {}", cause.message());
                Err(place.error_of(ErrorKind::Syntax, problem))
            }
        }
    }

    pub fn mismatch(&self, wanted: &str) -> Error {
        let found = match self.value {
            Toml::Text(_) => "text",
            Toml::Number(_) => "a number",
            Toml::Bool(_) => "true or false",
            Toml::List(_) => "a list",
            Toml::Table(_) => "a table",
        };
        self.place.error(format!("expected {wanted}, not {found}"))
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Toml::Table(_))
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Toml::Text(text) => Ok(text),
            _ => Err(self.mismatch("text in quotes")),
        }
    }

    /// Text, a number or a boolean, as text.
    pub fn scalar(&self) -> Option<String> {
        match &self.value {
            Toml::Text(text) => Some(text.clone()),
            Toml::Number(number) => Some(number.to_string()),
            Toml::Bool(value) => Some(value.to_string()),
            Toml::List(_) | Toml::Table(_) => None,
        }
    }

    /// A list's items, or else this alone.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Toml::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> Result<&[(String, Node)]> {
        match &self.value {
            Toml::Table(entries) => Ok(entries),
            _ => Err(self.mismatch("a table")),
        }
    }

    /// Checks that this is a table with none but these keys. `of` says what kind of table it is.
    pub fn check_keys(&self, of: &str, keys: &[&str]) -> Result<()> {
        for (key, node) in self.entries()? {
            if !keys.contains(&key.as_str()) {
                let problem = unknown(&format!("a key of {of}"), key, keys.iter().copied());
                return Err(node.place.error(problem));
            }
        }
        Ok(())
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Toml::Table(entries) = &self.value else {
            return None;
        };
        let (_, node) = entries.iter().find(|(other, _)| other == key)?;
        Some(node)
    }

    /// The entries of the table at `key`. There are none if the key is absent.
    pub fn entries_of(&self, key: &str) -> Result<&[(String, Node)]> {
        self.get(key).map_or(Ok(&[]), Node::entries)
    }

    /// The [items](Self::items) at `key`. There are none if the key is absent.
    pub fn items_of(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }
}

/// Turns the parser's offsets into lines.
struct Lines {
    file: Word,
    /// The offset of each line break.
    ends: Vec<usize>,
}

impl Lines {
    fn place(&self, offset: usize) -> Place {
        Place {
            file: self.file.clone(),
            line: 1 + self.ends.partition_point(|&end| end < offset) as u32,
        }
    }

    fn node(&self, value: &DeValue, offset: usize) -> Result<Node> {
        let place = self.place(offset);
        let value = match value {
            DeValue::String(text) if text.contains('\0') => {
                return Err(place.error("text cannot have a NUL; remove it"));
            }
            DeValue::String(text) => Toml::Text(text.to_string()),
            DeValue::Boolean(value) => Toml::Bool(*value),
            DeValue::Integer(digits) => {
                let number = i64::from_str_radix(digits.as_str(), digits.radix());
                Toml::Number(number.map_err(|cause| place.error(cause))?)
            }
            DeValue::Array(items) => {
                let mut nodes = Vec::new();
                for item in items {
                    nodes.push(self.node(item.get_ref(), item.span().start)?);
                }
                Toml::List(nodes)
            }
            DeValue::Table(table) => {
                let mut entries = Vec::new();
                for (key, value) in table {
                    let node = self.node(value.get_ref(), key.span().start)?;
                    entries.push((key.get_ref().to_string(), node));
                }
                Toml::Table(entries)
            }
            DeValue::Float(_) | DeValue::Datetime(_) => {
                return Err(place.error("no key takes a fraction or a date; put it in quotes"));
            }
        };
        Ok(Node { value, place })
    }
}
