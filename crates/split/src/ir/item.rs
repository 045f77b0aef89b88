//! A piece of a module's text, with holes where it names something else.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::words::{digits_at, name_at};
use crate::obstacle::Obstacle;

/// A position among the items of one module.
pub(crate) type ItemId = u32;

// These stand for the holes in a global's own first line, until that is parsed. LLVM prints no
// control character.
pub(super) const PREFIX: char = '\x01';
pub(super) const NAME: char = '\x02';
pub(super) const UNNAMED_ADDR: char = '\x03';
pub(super) const COMDAT: char = '\x04';
pub(super) const COUNT: char = '\x05';
pub(super) const ELEMENTS: char = '\x06';

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Hole {
    /// A position among the module's globals.
    Global(u32),
    Intrinsic(ItemId),
    Type(ItemId),
    Attributes(ItemId),
    Metadata(ItemId),
    /// The words from a global's linkage to its DLL storage class.
    Prefix,
    Name,
    UnnamedAddr,
    Comdat,
    /// The length of a list such as `llvm.used`.
    Count,
    Elements,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Template {
    pub text: String,
    /// Each has its offset in the text.
    pub holes: Vec<(usize, Hole)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Item {
    /// The name of a type or of an intrinsic.
    pub name: String,
    pub template: Template,
    pub debug_role: DebugRole,
}

/// A compile unit lists things that may end up in different pieces, so it is stored in parts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) enum DebugRole {
    #[default]
    None,
    /// A compile unit, whose text lacks its lists and its last bracket.
    Unit {
        /// Its fields for enums, imports and the like.
        lists: ItemId,
        /// This names the descriptions of those of its variables that the module no longer has.
        lost_variables: ItemId,
    },
    /// The description of a variable, which its unit must list.
    Variable { unit: ItemId },
}

/// What each name in one module's text stands for.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub globals: HashMap<&'a str, Hole>,
    pub types: HashMap<&'a str, ItemId>,
    pub attributes: HashMap<&'a str, ItemId>,
    pub metadata: HashMap<&'a str, ItemId>,
}

impl Names<'_> {
    /// Comments are left out.
    pub fn template_of(&self, text: &str) -> Result<Template, Obstacle> {
        let mut template = Template::default();
        template.text.reserve(text.len());
        let bytes = text.as_bytes();
        let (mut copied, mut position) = (0, 0);
        while let Some(distance) = bytes[position..].iter().position(|&byte| is_special(byte)) {
            let start = position + distance;
            let rest = &text[start + 1..];
            position = start + 1;
            match bytes[start] {
                b'"' => position += rest.find('"').map_or(rest.len(), |end| end + 1),
                b';' => {
                    template.text += text[copied..start].trim_end_matches(' ');
                    position += rest.find('\n').unwrap_or(rest.len());
                    copied = position;
                }
                sigil => {
                    if let Some((length, hole)) = self.hole_at(sigil.into(), rest)? {
                        template.text += &text[copied..start];
                        template.holes.push((template.text.len(), hole));
                        position += length;
                        copied = position;
                    }
                }
            }
        }
        template.text += &text[copied..];
        Ok(template)
    }

    /// The hole that starts with `sigil`, if it is one, and how much of `rest` belongs to it.
    fn hole_at(&self, sigil: char, rest: &str) -> Result<Option<(usize, Hole)>, Obstacle> {
        let is_number = rest.starts_with(|first: char| first.is_ascii_digit());
        let (name, hole) = match sigil {
            '@' => (name_at(rest), self.globals.get(name_at(rest)).copied()),
            '#' if is_number => {
                let number = digits_at(rest);
                (
                    number,
                    self.attributes.get(number).map(|&id| Hole::Attributes(id)),
                )
            }
            '!' if is_number => {
                let number = digits_at(rest);
                (
                    number,
                    self.metadata.get(number).map(|&id| Hole::Metadata(id)),
                )
            }
            // Any other such name is a value or a label.
            '%' if !is_number => match self.types.get(name_at(rest)) {
                Some(&id) => (name_at(rest), Some(Hole::Type(id))),
                None => return Ok(None),
            },
            PREFIX => ("", Some(Hole::Prefix)),
            NAME => ("", Some(Hole::Name)),
            UNNAMED_ADDR => ("", Some(Hole::UnnamedAddr)),
            COMDAT => ("", Some(Hole::Comdat)),
            COUNT => ("", Some(Hole::Count)),
            ELEMENTS => ("", Some(Hole::Elements)),
            _ => return Ok(None),
        };
        match hole {
            Some(hole) => Ok(Some((name.len(), hole))),
            None => Err(Obstacle::unknown_line(&format!("{sigil}{name}"))),
        }
    }
}

fn is_special(byte: u8) -> bool {
    matches!(byte, 1..=6 | b'"' | b';' | b'@' | b'%' | b'#' | b'!')
}

impl Template {
    /// The globals that it names, in order.
    pub fn globals(&self) -> impl Iterator<Item = u32> {
        self.holes.iter().filter_map(|&(_, hole)| match hole {
            Hole::Global(global) => Some(global),
            _ => None,
        })
    }

    /// The metadata that it names, in order.
    pub fn metadata(&self) -> impl Iterator<Item = ItemId> {
        self.holes.iter().filter_map(|&(_, hole)| match hole {
            Hole::Metadata(id) => Some(id),
            _ => None,
        })
    }
}
