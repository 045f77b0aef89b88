//! One symbol that a program uses, and how a name that is written out is matched to an overload.

use super::input::Spelling;
use super::overloads::OverloadTable;
use super::symbol_names::{full_name, initializes_many, is_mangled};
use crate::graph::Id;

pub(super) struct UsedSymbol<'a> {
    pub name: &'a str,
    pub spelling: Spelling,
    /// The libraries that define it. An inline function or a template is in many.
    pub definers: Vec<Id>,
}

impl UsedSymbol<'_> {
    pub fn is_found(&self) -> bool {
        !self.definers.is_empty()
    }

    /// What it may be called in full. People leave out the namespace.
    pub fn qualified_names(&self, namespaces: &[&str]) -> Vec<String> {
        let name = full_name(self.name);
        if name.is_empty() {
            return Vec::new();
        }
        let mut names = vec![name.clone()];
        if self.spelling == Spelling::Typed {
            for namespace in namespaces {
                names.push(format!("{namespace}::{name}"));
            }
        }
        names
    }

    /// The first of its [qualified names](Self::qualified_names) that LLVM has anything under.
    pub fn known_name(&self, namespaces: &[&str], table: &OverloadTable) -> Option<String> {
        let mut names = self.qualified_names(namespaces).into_iter();
        names.find(|name| table.get(name).lowest_library.is_some())
    }

    /// The definers of a name that is written out, whose qualified name LLVM knows.
    pub fn definers_among_overloads(&self, qualified: &str, table: &OverloadTable) -> Vec<Id> {
        let is_namespace = self.name.trim_end_matches(':') == "llvm";
        if is_mangled(self.name) || is_namespace || initializes_many(self.name).is_some() {
            return Vec::new();
        }
        let overloads = table.get(qualified);
        if let Some(definers) = overloads.definers_of(self.name) {
            return definers.to_vec();
        }
        if !self.may_be_loose() && !overloads.are_microsofts {
            return Vec::new();
        }
        // A function that many libraries hold, such as `Twine::concat`, is inline. A caller gets a
        // copy of its own, and needs only the library that implements the class.
        if overloads.definers.len() > 1
            && let Some(of_class) = table.library_of_class_around(qualified)
        {
            return vec![of_class];
        }
        Vec::from_iter(overloads.lowest_library)
    }

    /// People do not spell types as a compiler does. But a name with one of these parts was pasted
    /// from a tool, and its details matter.
    fn may_be_loose(&self) -> bool {
        self.spelling == Spelling::Typed
            && !self.name.contains("typeinfo")
            && !self.name.contains("std::__")
    }
}
