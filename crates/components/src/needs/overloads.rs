//! LLVM's symbols that share a qualified name: a function's overloads, or a template's instances.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use foldhash::HashMap;
use llvm_components_symbols::demangle;

use super::definitions::each_definition;
use super::symbol_names::{full_name, signature, without_library_abi};
use crate::graph::Id;
use crate::{Llvm, Result};

/// The overloads of some qualified names, and of the classes that those lie in.
#[derive(Default)]
pub(super) struct OverloadTable {
    by_name: HashMap<String, Overloads>,
    none: Overloads,
}

impl OverloadTable {
    pub fn new(llvm: &Llvm, qualified_names: Vec<String>) -> Result<Self> {
        let mut table = Self::default();
        if qualified_names.is_empty() {
            return Ok(table);
        }
        for name in qualified_names {
            if let Some(class) = class_around(&name) {
                table.by_name.entry(class.to_owned()).or_default();
            }
            table.by_name.entry(name).or_default();
        }
        each_definition(llvm, |id, symbol| {
            table.note(&String::from_utf8_lossy(symbol), id);
            false
        })?;
        Ok(table)
    }

    fn note(&mut self, symbol: &str, library: Id) {
        let name = full_name(symbol);
        for (end, _) in name.match_indices("::") {
            if let Some(outer) = self.by_name.get_mut(&name[..end]) {
                outer.lowest_library.get_or_insert(library);
            }
        }
        if let Some(overloads) = self.by_name.get_mut(&name) {
            overloads.add(symbol, library);
        }
    }

    pub fn get(&self, qualified_name: &str) -> &Overloads {
        self.by_name.get(qualified_name).unwrap_or(&self.none)
    }

    pub fn library_of_class_around(&self, qualified_name: &str) -> Option<Id> {
        self.get(class_around(qualified_name)?).lowest_library
    }
}

/// LLVM's classes start with a capital, and most of its namespaces do not.
fn class_around(qualified_name: &str) -> Option<&str> {
    let (outer, _) = qualified_name.rsplit_once("::")?;
    let last = outer.rsplit("::").next()?;
    if !last.starts_with(char::is_uppercase) {
        return None;
    }
    Some(outer)
}

#[derive(Default)]
pub(super) struct Overloads {
    by_signature: BTreeMap<String, Overload>,
    /// The demangled name for each signature without the marks of a C++ library.
    by_plain_signature: HashMap<String, String>,
    /// The libraries that define any of them, from the bottom of the graph up.
    pub definers: Vec<Id>,
    /// The lowest library with anything in or under this name. A class is implemented there.
    pub lowest_library: Option<Id>,
    /// Demanglers of Microsoft's names differ more than others, so a loose match must do for them.
    pub are_microsofts: bool,
}

struct Overload {
    demangled: String,
    definers: Vec<Id>,
}

impl Overloads {
    fn add(&mut self, symbol: &str, library: Id) {
        let demangled = demangle(symbol).into_owned();
        let signature = signature(&demangled);
        self.by_plain_signature
            .insert(without_library_abi(&signature), demangled.clone());
        let overload = self.by_signature.entry(signature).or_insert(Overload {
            demangled,
            definers: Vec::new(),
        });
        overload.definers.push(library);
        if self.definers.last() != Some(&library) {
            self.definers.push(library);
        }
        self.lowest_library.get_or_insert(library);
        self.are_microsofts |= symbol.starts_with('?');
    }

    pub fn definers_of(&self, demangled: &str) -> Option<&[Id]> {
        let overload = self.by_signature.get(&signature(demangled))?;
        Some(&overload.definers)
    }

    /// The one that differs from `demangled` only in the C++ library's ABI.
    pub fn in_other_abi(&self, demangled: &str) -> Option<&String> {
        let plain = without_library_abi(&signature(demangled));
        self.by_plain_signature.get(&plain)
    }

    /// The function whose parameters start most like those of `demangled`. In sorted order, that is
    /// one of its two neighbours.
    pub fn closest(&self, demangled: &str) -> Option<&str> {
        if !demangled.contains('(') {
            return None;
        }
        let wanted = signature(demangled);
        let mut before = self.by_signature.range::<String, _>(..&wanted);
        let later = (Excluded(&wanted), Unbounded);
        let mut after = self.by_signature.range::<String, _>(later);
        let neighbours = [before.next_back(), after.next()].into_iter().flatten();
        let functions = neighbours.filter(|(_, overload)| overload.demangled.contains('('));
        let (_, best) = functions.max_by_key(|(other, _)| common_start(other, &wanted))?;
        Some(&best.demangled)
    }
}

fn common_start(one: &str, other: &str) -> usize {
    let pairs = one.bytes().zip(other.bytes());
    pairs.take_while(|(left, right)| left == right).count()
}
