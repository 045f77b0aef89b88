//! One symbol that a program uses, and how a name that is written out is matched.

use super::namesakes::{NamesakeTable, Namesakes};
use super::qualified::qualified_name;
use super::symbol_names::{initializes_many, is_mangled};
use super::symbols::Spelling;
use crate::names::graph::Id;

pub(super) struct Wanted<'a> {
    pub name: &'a str,
    pub spelling: Spelling,
    /// The libraries that define it. An inline function or a template is in many.
    pub definers: Vec<Id>,
}

impl<'a> Wanted<'a> {
    pub fn new(name: &'a str, spelling: Spelling) -> Self {
        Self {
            name,
            spelling,
            definers: Vec::new(),
        }
    }

    pub fn is_found(&self) -> bool {
        !self.definers.is_empty()
    }

    /// What it may be called in full. People leave out the namespace.
    pub fn qualified_names(&self) -> Vec<String> {
        let name = qualified_name(self.name).join("::");
        if self.spelling == Spelling::Typed && !name.is_empty() {
            return vec![name.clone(), format!("llvm::{name}")];
        }
        vec![name]
    }

    /// Takes its definers from `table`, if it is there. Returns the namesakes that were compared.
    pub fn match_namesakes<'t>(&mut self, table: &'t NamesakeTable) -> &'t Namesakes {
        let mut names = self.qualified_names().into_iter();
        let known = names.find(|name| table.get(name).home.is_some());
        let qualified = known.unwrap_or_default();
        let namesakes = table.get(&qualified);

        let is_namespace = self.name.trim_end_matches(':') == "llvm";
        if is_mangled(self.name) || is_namespace || initializes_many(self.name).is_some() {
            return namesakes;
        }
        if let Some(definers) = namesakes.definers_of(self.name) {
            self.definers = definers.to_vec();
        } else if self.may_be_loose() || namesakes.are_microsofts {
            // What many libraries hold is inline, and needs only its class.
            let is_inline = namesakes.holders.len() > 1;
            let home = match table.home_of_class_around(&qualified) {
                Some(of_class) if is_inline => Some(of_class),
                _ => namesakes.home,
            };
            self.definers.extend(home);
        }
        namesakes
    }

    /// People do not spell types as a compiler does. But a name with one of these parts was pasted
    /// from a tool, and its details matter.
    fn may_be_loose(&self) -> bool {
        self.spelling == Spelling::Typed
            && !self.name.contains("typeinfo")
            && !self.name.contains("std::__")
    }
}
