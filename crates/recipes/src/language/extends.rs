//! `extends`: merges a recipe's TOML into that of its base recipe.

use foldhash::HashMap;

use super::document::{Node, Toml};
use crate::Result;
use crate::error::unknown;

/// In a list, this stands for the list of the recipe that is extended.
const INHERITED: &str = "...";

/// The keys by which a step says where it goes among the inherited ones.
const BEFORE: &str = "before";
const AFTER: &str = "after";

pub(crate) const REMOVE: &str = "remove";

/// The tables whose entries can be removed.
const WITH_REMOVAL: [(&str, &str); 2] = [("targets", "a target"), ("library", "a library")];

/// Whether a list's items may remove and place others.
#[derive(Clone, Copy, PartialEq)]
enum Edits {
    Applied,
    Ignored,
}

impl Node {
    /// Lays a whole recipe over `base`.
    pub fn extending(self, base: Option<Node>) -> Result<Self> {
        for (key, what) in WITH_REMOVAL {
            let old = match &base {
                Some(base) => base.entries_of(key)?,
                None => &[],
            };
            for (name, node) in self.entries_of(key)? {
                if is_removed(node)? && !old.iter().any(|(other, _)| other == name) {
                    let known = old.iter().map(|(other, _)| other.as_str());
                    let what = format!("{what} of the recipe that this extends");
                    return Err(node.place.error(unknown(&what, name, known)));
                }
            }
        }
        let mut document = self.over(base, Edits::Applied)?;
        for (key, _) in WITH_REMOVAL {
            if let Some(Toml::Table(entries)) = document.value_mut(key) {
                entries.retain(|(_, node)| !matches!(is_removed(node), Ok(true)));
            }
        }
        Ok(document)
    }

    /// Tables are merged key by key, and any other value replaces the old.
    fn over(self, base: Option<Node>, edits: Edits) -> Result<Self> {
        let value = match self.value {
            Toml::Table(entries) => Toml::Table(merged(entries, base, edits)?),
            Toml::List(items) => Toml::List(spliced(items, base, edits)?),
            value => value,
        };
        Ok(Self { value, ..self })
    }

    fn value_mut(&mut self, key: &str) -> Option<&mut Toml> {
        let Toml::Table(entries) = &mut self.value else {
            return None;
        };
        let (_, node) = entries.iter_mut().find(|(other, _)| other == key)?;
        Some(&mut node.value)
    }

    fn take(&mut self, key: &str) -> Option<Node> {
        let Toml::Table(entries) = &mut self.value else {
            return None;
        };
        let position = entries.iter().position(|(other, _)| other == key)?;
        Some(entries.remove(position).1)
    }

    /// Whether it is this word, or a step of this kind or with this `name`.
    fn is_called(&self, name: &str) -> bool {
        let names = [Some(self), self.get("step"), self.get("name")];
        let mut names = names.into_iter().flatten().filter_map(Node::scalar);
        names.any(|own| own == name)
    }
}

fn is_removed(table: &Node) -> Result<bool> {
    match table.get(REMOVE) {
        None => Ok(false),
        Some(node) if matches!(node.value, Toml::Bool(true)) => Ok(true),
        Some(node) => Err(node
            .place
            .error("here `remove` takes only `true`; or leave it out")),
    }
}

/// The old keys keep their order, and the new ones follow.
fn merged(
    entries: Vec<(String, Node)>,
    base: Option<Node>,
    edits: Edits,
) -> Result<Vec<(String, Node)>> {
    let mut merged = match base.map(|base| base.value) {
        Some(Toml::Table(old)) => old,
        _ => Vec::new(),
    };
    let old_keys = merged.iter().map(|(key, _)| key.clone());
    let index_of: HashMap<String, usize> = old_keys.zip(0..).collect();
    for (key, node) in entries {
        // A condition may test an option that is called `remove` or `after`.
        let inside = if key == "when" || key == "unless" {
            Edits::Ignored
        } else {
            edits
        };
        if let Some(&index) = index_of.get(&key) {
            let (_, old) = &mut merged[index];
            *old = node.over(Some(old.clone()), inside)?;
        } else {
            merged.push((key, node.over(None, inside)?));
        }
    }
    Ok(merged)
}

/// Puts the old items in place of the first [`INHERITED`], and drops any other. The items that
/// remove or place something change those old items.
fn spliced(items: Vec<Node>, base: Option<Node>, edits: Edits) -> Result<Vec<Node>> {
    let is_mark = |item: &Node| matches!(&item.value, Toml::Text(text) if text == INHERITED);
    let mut inherited = Vec::new();
    if items.iter().any(is_mark) {
        inherited = base.map_or(Vec::new(), |base| base.items().to_vec());
    }
    let mut plain = Vec::new();
    for mut item in items {
        if edits == Edits::Ignored {
            plain.push(item);
        } else if let Some(names) = item.get(REMOVE) {
            item.check_keys("a removal", &[REMOVE])?;
            for name in names.items() {
                if !remove(&mut inherited, &name_in(name)?) {
                    return Err(not_inherited(name, &inherited));
                }
            }
        } else if let Some(anchor) = item.take(BEFORE) {
            let name = name_in(&anchor)?;
            let first = inherited.iter().position(|old| old.is_called(&name));
            let position = first.ok_or_else(|| not_inherited(&anchor, &inherited))?;
            inherited.insert(position, item);
        } else if let Some(anchor) = item.take(AFTER) {
            let name = name_in(&anchor)?;
            let last = inherited.iter().rposition(|old| old.is_called(&name));
            let mut position = 1 + last.ok_or_else(|| not_inherited(&anchor, &inherited))?;
            // Several steps after the same one keep their written order.
            while inherited
                .get(position)
                .is_some_and(|next| next.place.file == item.place.file)
            {
                position += 1;
            }
            inherited.insert(position, item);
        } else {
            plain.push(item);
        }
    }
    let mut spliced = Vec::new();
    for item in plain {
        if is_mark(&item) {
            spliced.append(&mut inherited);
        } else {
            spliced.push(item);
        }
    }
    Ok(spliced)
}

fn name_in(node: &Node) -> Result<String> {
    node.scalar().ok_or_else(|| node.mismatch("text in quotes"))
}

/// Removes every item of this name, also from the branches of choices. `false` if there is none.
fn remove(items: &mut Vec<Node>, name: &str) -> bool {
    let count = items.len();
    items.retain(|item| !item.is_called(name));
    let mut has_removed = items.len() < count;
    for item in items {
        if let Toml::List(inner) = &mut item.value {
            has_removed |= remove(inner, name);
        }
        for key in ["then", "else"] {
            let Some(mut branch) = item.get(key).map(|branch| branch.items().to_vec()) else {
                continue;
            };
            if remove(&mut branch, name)
                && let Some(value) = item.value_mut(key)
            {
                *value = Toml::List(branch);
                has_removed = true;
            }
        }
    }
    has_removed
}

fn not_inherited(name: &Node, inherited: &[Node]) -> crate::Error {
    let place = &name.place;
    if inherited.is_empty() {
        let advice = "start the list with \"...\", in a recipe that extends one with this key";
        return place.error(format!("this list inherits nothing to change; {advice}"));
    }
    let name_of = |item: &Node| item.get("step").unwrap_or(item).scalar();
    let known: Vec<String> = inherited.iter().filter_map(name_of).collect();
    let wanted = name.scalar().unwrap_or_default();
    let known_names = known.iter().map(String::as_str);
    let error = place.error(unknown("in the inherited list", &wanted, known_names));
    if known.iter().any(|word| word.starts_with('{')) {
        return error
            .advise_below("a word that comes from a variable is removed from that variable");
    }
    error
}
