//! LLVM's symbols in one scope: a function's overloads, or a template's instances.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use foldhash::HashMap;

use super::names;
use crate::graph::Id;

#[derive(Default)]
pub(super) struct Namesakes {
    /// The demangled name and the definers for each signature.
    by_signature: BTreeMap<String, (String, Vec<Id>)>,
    by_plain_signature: HashMap<String, String>,
    /// The libraries that define any of them, from the bottom of the graph up.
    pub holders: Vec<Id>,
    /// The lowest library with anything inside this scope. For a class, that is where it is implemented.
    pub home: Option<Id>,
    /// Microsoft's names are not demangled, so only their scope can be compared.
    pub are_microsofts: bool,
}

impl Namesakes {
    pub fn add(&mut self, name: &str, library: Id) {
        let demangled = names::demangled(name).into_owned();
        let signature = names::signature(&demangled);
        self.by_plain_signature
            .insert(names::without_library_abi(&signature), demangled.clone());
        self.by_signature
            .entry(signature)
            .or_insert((demangled, Vec::new()))
            .1
            .push(library);
        self.holders
            .extend((self.holders.last() != Some(&library)).then_some(library));
        self.are_microsofts |= name.starts_with('?');
    }

    pub fn definers_of(&self, demangled: &str) -> Option<&[Id]> {
        self.by_signature
            .get(&names::signature(demangled))
            .map(|(_, definers)| &definers[..])
    }

    /// The one that differs from `demangled` only in the C++ library's ABI.
    pub fn in_other_abi(&self, demangled: &str) -> Option<&String> {
        self.by_plain_signature
            .get(&names::without_library_abi(&names::signature(demangled)))
    }

    /// The function whose parameters start most like those of `demangled`.
    pub fn closest(&self, demangled: &str) -> Option<&str> {
        let wanted = names::signature(demangled);
        let before = self.by_signature.range::<String, _>(..&wanted).next_back();
        let after = self
            .by_signature
            .range::<String, _>((Excluded(&wanted), Unbounded))
            .next();
        let functions = before
            .into_iter()
            .chain(after)
            .filter(|(_, (name, _))| name.contains('(') && demangled.contains('('));
        let likeness = |other: &str| {
            other
                .bytes()
                .zip(wanted.bytes())
                .take_while(|(one, other)| one == other)
                .count()
        };
        functions
            .max_by_key(|(signature, _)| likeness(signature))
            .map(|(_, (name, _))| &**name)
    }
}
