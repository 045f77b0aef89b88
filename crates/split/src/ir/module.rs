//! Takes a module's text apart into items.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::global::{Forms, Global};
use super::item::{DebugRole, Hole, Item, ItemId, Names, Template};
use super::words::{digits_at, name_at, split_outside};
use crate::obstacle::Obstacle;

/// The fields of a compile unit that list what no code refers to.
const UNIT_LISTS: [&str; 4] = ["enums:", "retainedTypes:", "imports:", "macros:"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Usage {
    /// Pieces are cut from it, so each global needs all its items.
    #[default]
    Cutting,
    /// Only its definitions are looked at, which takes far less memory.
    Reading,
}

#[derive(Default)]
pub(crate) struct Module<'a> {
    usage: Usage,
    /// The lines with its data layout and its triple.
    pub target: String,
    /// The lines of its own assembly.
    pub assembly: String,
    /// All but its intrinsics.
    pub globals: Vec<(Global<'a>, GlobalItems)>,
    /// Each comdat's name and kind.
    pub comdats: Vec<(&'a str, &'a str)>,
    /// Each name with its operands, without the list of compile units.
    pub named_metadata: Vec<(&'a str, Vec<ItemId>)>,
    /// The items that are numbered metadata.
    pub metadata: Vec<ItemId>,
    pub items: Vec<Item>,
}

/// The items of one global. For a list, the definition is its elements, and the declaration the rest.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct GlobalItems {
    pub definition: ItemId,
    /// The definition for a module that only looks at it.
    pub import: ItemId,
    pub declaration: ItemId,
    /// The type of its address, as an LLVM with typed pointers writes it.
    pub pointer_type: ItemId,
}

/// What the first pass finds. A name may be used before its line.
#[derive(Default)]
struct Outline<'a> {
    names: Names<'a>,
    /// The name and the text of each of the first items.
    texts: Vec<(&'a str, &'a str)>,
    /// Each has its forms and a function's body.
    globals: Vec<(Global<'a>, Forms, &'a str)>,
    named_metadata: Vec<(&'a str, &'a str)>,
}

impl<'a> Module<'a> {
    pub fn parse(text: &'a str, usage: Usage) -> Result<Self, Obstacle> {
        let mut module = Self {
            usage,
            ..Self::default()
        };
        let mut outline = Outline::default();
        let mut rest = text;
        while let Some((line, after)) = rest.split_once('\n') {
            rest = after;
            let mut body = "";
            if line.starts_with("define ") {
                let end = memchr::memmem::find(rest.as_bytes(), b"\n}");
                (body, rest) = rest.split_at(end.ok_or_else(|| Obstacle::unknown_line(line))? + 2);
            }
            // A file that LLVM writes as text has the system's line ends.
            let line = line.trim_end_matches('\r');
            if module.add_line(line, body, &mut outline).is_none() {
                return Err(Obstacle::unknown_line(line));
            }
        }

        let names = &outline.names;
        for &(name, text) in &outline.texts {
            let id = module.add_item(names, text)?;
            module.items[id as usize].name = name.into();
        }
        for (mut global, forms, body) in outline.globals {
            let items = module.add_forms(names, &global, forms, body)?;
            if let Some(number) = global.attributes {
                global.attribute_item = names.attributes.get(number).copied();
            }
            module.globals.push((global, items));
        }
        for (name, operands) in outline.named_metadata {
            let template = names.template_of(operands)?;
            if template.text.contains(char::is_alphabetic) {
                return Err(Obstacle::unknown_line(operands));
            }
            if name == "llvm.dbg.cu" {
                for unit in template.metadata() {
                    module.take_unit_apart(names, unit, outline.texts[unit as usize].1)?;
                }
            } else {
                module
                    .named_metadata
                    .push((name, template.metadata().collect()));
            }
        }
        module.keep_lost_variables();
        Ok(module)
    }

    /// `None` if the line is not understood.
    fn add_line(&mut self, line: &'a str, body: &'a str, outline: &mut Outline<'a>) -> Option<()> {
        let next_item = outline.texts.len() as ItemId;
        let first_word = line.split(' ').next()?;
        if line.is_empty() || line.starts_with(';') || first_word == "source_filename" {
            return Some(());
        }
        if first_word == "target" {
            self.target += &format!("{line}\n");
        } else if line.starts_with("module asm \"") {
            self.assembly += &format!("{line}\n");
        } else if let Some(rest) = line.strip_prefix('$') {
            let name = name_at(rest);
            self.comdats
                .push((name, rest[name.len()..].strip_prefix(" = comdat ")?));
        } else if let Some(rest) = line.strip_prefix('%') {
            let name = name_at(rest);
            // A use of such a type could not be told from a use of a value.
            if !digits_at(name).is_empty() {
                return None;
            }
            outline.names.types.insert(name, next_item);
            outline
                .texts
                .push((name, rest[name.len()..].strip_prefix(" = type ")?));
        } else if let Some(rest) = line.strip_prefix("attributes #") {
            let (number, text) = rest.split_once(" = ")?;
            outline.names.attributes.insert(number, next_item);
            outline.texts.push(("", text));
        } else if let Some(rest) = line.strip_prefix('!') {
            let (name, text) = rest.split_once(" = ")?;
            if digits_at(name).is_empty() {
                outline.named_metadata.push((name, text));
            } else {
                outline.names.metadata.insert(name, next_item);
                outline.texts.push(("", text));
                self.metadata.push(next_item);
            }
        } else {
            let (global, mut forms) = match first_word {
                "define" | "declare" => Global::of_function(line)?,
                _ if line.starts_with('@') => Global::of_data(line)?,
                _ => return None,
            };
            // The other forms of every global would be held until the second pass.
            if self.usage == Usage::Reading {
                forms = Forms {
                    definition: forms.definition,
                    ..Forms::default()
                };
            }
            if first_word == "declare" && global.name.trim_start_matches('"').starts_with("llvm.") {
                outline
                    .names
                    .globals
                    .insert(global.name, Hole::Intrinsic(next_item));
                outline.texts.push((global.name, line));
            } else {
                let hole = Hole::Global(outline.globals.len() as u32);
                outline.names.globals.insert(global.name, hole);
                outline.globals.push((global, forms, body));
            }
        }
        Some(())
    }

    fn add_item(&mut self, names: &Names, text: &str) -> Result<ItemId, Obstacle> {
        self.items.push(Item {
            template: names.template_of(text)?,
            ..Item::default()
        });
        Ok(self.items.len() as ItemId - 1)
    }

    fn add_forms(
        &mut self,
        names: &Names,
        global: &Global,
        forms: Forms,
        body: &str,
    ) -> Result<GlobalItems, Obstacle> {
        let mut definition = forms.definition;
        if !body.is_empty() {
            check_local_names(names, global, body)?;
            definition.push('\n');
            definition += body;
        }
        let definition = self.add_item(names, &definition)?;
        if self.usage == Usage::Reading {
            return Ok(GlobalItems {
                definition,
                ..GlobalItems::default()
            });
        }
        let mut import = definition;
        if let Some(text) = forms.import {
            import = self.add_item(names, &text)?;
        }
        let pointer_type = format!("{} {}*", forms.value_type, global.address_space);
        Ok(GlobalItems {
            definition,
            import,
            declaration: self.add_item(names, &forms.declaration)?,
            pointer_type: self.add_item(names, &pointer_type)?,
        })
    }

    fn take_unit_apart(&mut self, names: &Names, unit: ItemId, text: &str) -> Result<(), Obstacle> {
        const START: &str = "distinct !DICompileUnit(";
        let fields = text
            .strip_prefix(START)
            .and_then(|rest| rest.strip_suffix(')'));
        let Some(fields) = fields else {
            return Err(Obstacle::unknown_line(text));
        };
        let mut own = Vec::new();
        let mut lists = String::new();
        let mut variables = Vec::new();
        for field in split_outside(fields, b',') {
            if field.starts_with("globals:") {
                for list in names.template_of(field)?.metadata() {
                    variables.extend(self.template(list).metadata());
                }
            } else if UNIT_LISTS.iter().any(|name| field.starts_with(name)) {
                lists += &format!(", {field}");
            } else {
                own.push(field);
            }
        }
        for &variable in &variables {
            self.items[variable as usize].debug_role = DebugRole::Variable { unit };
        }
        let lists = self.add_item(names, &lists)?;
        let lost_variables = self.add_item(names, "")?;
        let holes = &mut self.items[lost_variables as usize].template.holes;
        holes.extend(variables.into_iter().map(|id| (0, Hole::Metadata(id))));
        self.items[unit as usize] = Item {
            name: String::new(),
            template: names.template_of(&format!("{START}{}", own.join(", ")))?,
            debug_role: DebugRole::Unit {
                lists,
                lost_variables,
            },
        };
        Ok(())
    }

    /// Leaves only those among each unit's lost variables that no global of the module has.
    fn keep_lost_variables(&mut self) {
        let mut attached = HashSet::default();
        for (_, items) in &self.globals {
            attached.extend(self.template(items.definition).metadata());
        }
        for position in 0..self.items.len() {
            if let DebugRole::Unit { lost_variables, .. } = self.items[position].debug_role {
                let holes = &mut self.items[lost_variables as usize].template.holes;
                holes.retain(
                    |(_, hole)| !matches!(hole, Hole::Metadata(id) if attached.contains(id)),
                );
            }
        }
    }

    pub fn template(&self, id: ItemId) -> &Template {
        &self.items[id as usize].template
    }
}

/// A use of a value could not be told from that of a type with the same name.
fn check_local_names(names: &Names, function: &Global, body: &str) -> Result<(), Obstacle> {
    if names.types.is_empty() {
        return Ok(());
    }
    let mut locals = Vec::new();
    for parameter in split_outside(function.parameters, b',') {
        let last_word = split_outside(parameter, b' ').pop();
        locals.extend(last_word.and_then(|word| word.strip_prefix('%')));
    }
    // A line starts with the name of its value or of its label.
    for line in body.lines() {
        locals.push(name_at(line.strip_prefix("  %").unwrap_or(line)));
    }
    match locals.iter().find(|name| names.types.contains_key(*name)) {
        Some(name) => Err(Obstacle(format!("{name} is both a type and a value"))),
        None => Ok(()),
    }
}
