//! Writes items of several modules into one, with all that they name.
//!
//! Attributes and metadata are numbered anew in the order of their first use. So the text does not
//! change when another part of a source module does.

use std::collections::VecDeque;
use std::fmt::Write;
use std::io::Result;

use foldhash::{HashMap, HashSet};

use super::item::{DebugRole, Hole, Item, ItemId, Template};
use super::words::with_suffix;

/// The items of one module.
pub(crate) trait Items {
    fn get(&mut self, id: ItemId) -> Result<Item>;
}

impl Items for &[Item] {
    fn get(&mut self, id: ItemId) -> Result<Item> {
        Ok(self[id as usize].clone())
    }
}

/// What one of a source module's globals is called in the new module.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Binding {
    pub name: String,
    /// The type by which the source module knows it.
    pub pointer_type: ItemId,
}

/// A module that items are taken from, and what has been taken.
pub(crate) struct Source<'a, I> {
    items: I,
    /// A global that is not among these becomes `null`. Only debug information names such a one.
    pub bindings: HashMap<u32, &'a Binding>,
    /// Whether its compile units keep their lists. One piece of each file has those.
    pub has_unit_lists: bool,
    /// The new text for each type, intrinsic, group of attributes and metadata node so far.
    written: HashMap<ItemId, String>,
    pending_metadata: VecDeque<ItemId>,
    /// The compile units so far, each with its line but for the end.
    units: Vec<(ItemId, String)>,
    variables_of_unit: HashMap<ItemId, Vec<String>>,
}

impl<I> Source<'_, I> {
    pub fn new(items: I) -> Self {
        Self {
            items,
            bindings: HashMap::default(),
            has_unit_lists: false,
            written: HashMap::default(),
            pending_metadata: VecDeque::new(),
            units: Vec::new(),
            variables_of_unit: HashMap::default(),
        }
    }
}

/// The text for the holes in a global's own first line.
#[derive(Default)]
pub(crate) struct Fill<'a> {
    pub prefix: &'a str,
    pub name: &'a str,
    pub unnamed_addr: &'a str,
    pub comdat: Option<&'a str>,
    pub count: u32,
    pub elements: &'a str,
}

#[derive(Default)]
pub(crate) struct Writer {
    /// The number of the next metadata node.
    pub next_metadata: u32,
    /// With typed pointers, the type of each global. A use by another type needs a cast.
    pub pointer_types: HashMap<String, String>,
    /// LLVM's parser must have seen a type before it can tell its size.
    type_lines: String,
    other_lines: String,
    type_by_shape: HashMap<String, String>,
    type_names: HashSet<String>,
    attributes: HashMap<String, usize>,
    intrinsics: HashSet<String>,
}

impl Writer {
    /// The text of an item. Call [`Self::finish`] after a source's last.
    pub fn text_of(
        &mut self,
        source: &mut Source<impl Items>,
        id: ItemId,
        fill: &Fill,
    ) -> Result<String> {
        let template = source.items.get(id)?.template;
        self.filled(source, &template, fill)
    }

    fn filled(
        &mut self,
        source: &mut Source<impl Items>,
        template: &Template,
        fill: &Fill,
    ) -> Result<String> {
        let mut text = String::with_capacity(template.text.len() + 8 * template.holes.len());
        let mut copied = 0;
        for &(offset, hole) in &template.holes {
            text += &template.text[copied..offset];
            copied = offset;
            match hole {
                Hole::Global(global) => text += &self.global(source, global)?,
                Hole::Intrinsic(id) => text += &self.intrinsic(source, id)?,
                Hole::Type(id) => text += &self.named_type(source, id)?,
                Hole::Attributes(id) => text += &self.attributes(source, id)?,
                Hole::Metadata(id) => text += &self.metadata(source, id),
                Hole::Prefix => text += fill.prefix,
                Hole::Name => text += &format!("@{}", fill.name),
                Hole::UnnamedAddr => text += &format!(" {}", fill.unnamed_addr),
                Hole::Comdat => {
                    let separator = if template.text.starts_with("define") {
                        ""
                    } else {
                        ","
                    };
                    if let Some(comdat) = fill.comdat {
                        text += &format!("{separator} comdat(${comdat})");
                    }
                }
                Hole::Count => text += &fill.count.to_string(),
                Hole::Elements => text += fill.elements,
            }
        }
        Ok(text + &template.text[copied..])
    }

    fn global(&mut self, source: &mut Source<impl Items>, global: u32) -> Result<String> {
        let Some(&Binding { name, pointer_type }) = source.bindings.get(&global).as_ref() else {
            return Ok("null".into());
        };
        if let Some(real) = self.pointer_types.get(name).cloned() {
            let wanted = self.text_of(source, *pointer_type, &Fill::default())?;
            if wanted != real {
                return Ok(format!("bitcast ({real} @{name} to {wanted})"));
            }
        }
        Ok(format!("@{name}"))
    }

    fn intrinsic(&mut self, source: &mut Source<impl Items>, id: ItemId) -> Result<String> {
        if let Some(text) = source.written.get(&id) {
            return Ok(text.clone());
        }
        let item = source.items.get(id)?;
        let text = format!("@{}", item.name);
        source.written.insert(id, text.clone());
        if self.intrinsics.insert(item.name) {
            let line = self.filled(source, &item.template, &Fill::default())?;
            _ = writeln!(self.other_lines, "{line}");
        }
        Ok(text)
    }

    fn attributes(&mut self, source: &mut Source<impl Items>, id: ItemId) -> Result<String> {
        if let Some(text) = source.written.get(&id) {
            return Ok(text.clone());
        }
        let group = self.text_of(source, id, &Fill::default())?;
        let next = self.attributes.len();
        let number = *self.attributes.entry(group.clone()).or_insert(next);
        if number == next {
            _ = writeln!(self.other_lines, "attributes #{number} = {group}");
        }
        source.written.insert(id, format!("#{number}"));
        Ok(format!("#{number}"))
    }

    /// As in a link, types of the same shape become one, whatever their names.
    fn named_type(&mut self, source: &mut Source<impl Items>, id: ItemId) -> Result<String> {
        if let Some(text) = source.written.get(&id) {
            return Ok(text.clone());
        }
        // All that it leads to get their names first, since types may lead back to each other.
        let mut new = Vec::new();
        let mut pending = vec![id];
        while let Some(next) = pending.pop() {
            if source.written.contains_key(&next) {
                continue;
            }
            let shape = shape_of(&mut source.items, next)?;
            if !self.type_by_shape.contains_key(&shape) {
                let item = source.items.get(next)?;
                let name = self.unused_type_name(&item.name);
                self.type_by_shape.insert(shape.clone(), name.clone());
                pending.extend(types_in(&item.template));
                new.push((name, item.template));
            }
            source
                .written
                .insert(next, self.type_by_shape[&shape].clone());
        }
        for (name, template) in new {
            let body = self.filled(source, &template, &Fill::default())?;
            _ = writeln!(self.type_lines, "{name} = type {body}");
        }
        Ok(source.written[&id].clone())
    }

    fn unused_type_name(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = self.type_names.len();
        while !self.type_names.insert(name.clone()) {
            name = with_suffix(wanted, number);
            number += 1;
        }
        format!("%{name}")
    }

    /// The new name of a metadata node. Its line is written later, as the nodes may form long chains.
    pub fn metadata(&mut self, source: &mut Source<impl Items>, id: ItemId) -> String {
        let text = source.written.entry(id).or_insert_with(|| {
            source.pending_metadata.push_back(id);
            self.new_metadata_name()
        });
        text.clone()
    }

    fn new_metadata_name(&mut self) -> String {
        self.next_metadata += 1;
        format!("!{}", self.next_metadata - 1)
    }

    /// Writes the metadata that the source's items have named.
    pub fn finish(&mut self, mut source: Source<impl Items>) -> Result<()> {
        let source = &mut source;
        let fill = Fill::default();
        while let Some(id) = source.pending_metadata.pop_front() {
            let item = source.items.get(id)?;
            let name = source.written[&id].clone();
            let mut line = format!("{name} = {}", self.filled(source, &item.template, &fill)?);
            match item.debug_role {
                DebugRole::Unit {
                    lists,
                    lost_variables,
                } => {
                    if source.has_unit_lists {
                        line += &self.text_of(source, lists, &fill)?;
                        self.text_of(source, lost_variables, &fill)?;
                    }
                    source.units.push((id, line));
                    continue;
                }
                DebugRole::Variable { unit } => {
                    self.metadata(source, unit);
                    source.variables_of_unit.entry(unit).or_default().push(name);
                }
                DebugRole::None => {}
            }
            _ = writeln!(self.other_lines, "{line}");
        }
        for (id, mut line) in std::mem::take(&mut source.units) {
            if let Some(variables) = source.variables_of_unit.get(&id) {
                let list = self.new_metadata_name();
                _ = writeln!(self.other_lines, "{list} = !{{{}}}", variables.join(", "));
                line += &format!(", globals: {list}");
            }
            _ = writeln!(self.other_lines, "{line})");
            self.add_named_metadata("llvm.dbg.cu", &[source.written[&id].clone()]);
        }
        Ok(())
    }

    /// LLVM's parser joins several lines for one name.
    pub fn add_named_metadata(&mut self, name: &str, operands: &[String]) {
        _ = writeln!(self.other_lines, "!{name} = !{{{}}}", operands.join(", "));
    }

    /// The lines of some globals, with those of all that they name.
    pub fn into_text(self, globals: &str) -> String {
        self.type_lines + globals + &self.other_lines
    }
}

fn types_in(template: &Template) -> impl Iterator<Item = ItemId> {
    template.holes.iter().filter_map(|&(_, hole)| match hole {
        Hole::Type(id) => Some(id),
        _ => None,
    })
}

/// A type and all that it leads to, with numbers in the place of their names.
fn shape_of(items: &mut impl Items, id: ItemId) -> Result<String> {
    let mut shape = String::new();
    let mut numbers = HashMap::from_iter([(id, 0)]);
    let mut pending = VecDeque::from([id]);
    while let Some(next) = pending.pop_front() {
        let Item { name, template, .. } = items.get(next)?;
        shape += &template.text;
        if template.text == "opaque" {
            shape += &name;
        }
        for &(offset, hole) in &template.holes {
            if let Hole::Type(part) = hole {
                let unused = numbers.len();
                let number = *numbers.entry(part).or_insert(unused);
                if number == unused {
                    pending.push_back(part);
                }
                _ = write!(shape, " {offset}:{number}");
            }
        }
        shape.push('\n');
    }
    Ok(shape)
}
