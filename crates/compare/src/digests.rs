//! Gives each part of a module a digest, in which a reference counts by what it stands for.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::code::{Code, Definition, Digest};
use crate::module::Module;
use crate::outline::Reference;

/// Metadata and constants may refer to each other in circles, so references are followed only so
/// far.
const MAX_DEPTH: u8 = 8;

/// Whether the attributes of functions and of calls count in a digest.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Attributes {
    Counted,
    Ignored,
}

type Known = HashMap<(Reference, u8, Attributes), Digest>;

impl Module {
    pub fn finish(mut self) -> Code {
        let mut first_of_name = HashMap::default();
        for global in self.globals.iter().filter(|global| global.is_internal) {
            if global.instructions.is_none() {
                self.internal_variables.insert(global.name);
                continue;
            }
            self.internal_functions.insert(global.name);
            if let Some(other) = first_of_name.insert(self.name_of(global.name), global.name) {
                self.by_both.extend([other, global.name]);
            }
        }
        let known = &mut Known::default();
        self.code.definitions = self.definitions(known);
        for &name in &self.declared {
            let digest = self.digest_of(name, MAX_DEPTH, Attributes::Counted, known);
            self.code.declarations.insert(self.name_of(name), digest);
        }
        for name in std::mem::take(&mut self.settings) {
            self.add_setting(name, known);
        }
        if self.assembly.count() > 0 {
            self.set(
                "the module's assembly",
                *self.assembly.finalize().as_bytes(),
            );
        }
        self.code
    }

    fn definitions(&self, known: &mut Known) -> BTreeMap<String, Definition> {
        let mut definitions: BTreeMap<String, Definition> = BTreeMap::new();
        for global in &self.globals {
            // A change to an internal variable shows in whatever uses it.
            if self.internal_variables.contains(&global.name) {
                continue;
            }
            let definition = definitions.entry(self.name_of(global.name)).or_default();
            for (digests, attributes) in [
                (&mut definition.digests, Attributes::Counted),
                (&mut definition.without_attributes, Attributes::Ignored),
            ] {
                digests.push(self.digest_of(global.name, MAX_DEPTH, attributes, known));
                digests.sort_unstable();
            }
            definition.is_internal = global.is_internal;
            if let Some(count) = global.instructions {
                *definition.instructions.get_or_insert(0) += count;
            }
        }
        definitions
    }

    fn add_setting(&mut self, name: Reference, known: &mut Known) {
        let mut title = String::from_utf8_lossy(self.names.text(name)).into_owned();
        let mut items = vec![name];
        if title.starts_with('%') {
            title = "a type without a name".into();
        } else if title.starts_with('!') {
            // A link repeats the items of such a list, so they count as a set.
            items = self.outlines[&name].references.to_vec();
            items.retain(|item| !self.of_debugging.contains(item));
        }
        for item in items {
            self.set(
                &title,
                self.digest_of(item, MAX_DEPTH, Attributes::Counted, known),
            );
        }
    }

    /// A global's name as a linker has it, without a number that a link has added.
    fn name_of(&self, global: Reference) -> String {
        let name = unescaped(&self.names.text(global)[1..]);
        if self.internal_functions.contains(&global) || self.internal_variables.contains(&global) {
            let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
            if stem.is_empty() {
                return "(unnamed)".into();
            }
            if let Some(stem) = stem.strip_suffix('.') {
                return stem.to_owned();
            }
        }
        name
    }

    /// The digest of what has this name, with that of each of its references.
    fn digest_of(
        &self,
        name: Reference,
        depth: u8,
        attributes: Attributes,
        known: &mut Known,
    ) -> Digest {
        if let Some(&digest) = known.get(&(name, depth, attributes)) {
            return digest;
        }
        let Some(outline) = self.outlines.get(&name) else {
            return Digest::default();
        };
        let mut bytes = outline.own_text.as_bytes().to_vec();
        for reference in &outline.references {
            let is_variable = self.internal_variables.contains(reference);
            let is_internal = is_variable || self.internal_functions.contains(reference);
            let by_both = is_internal && self.by_both.contains(reference);
            let (by_name, by_content) = match self.names.text(*reference)[0] {
                b'@' => (!is_variable || by_both, is_variable || by_both),
                b'#' => (false, attributes == Attributes::Counted),
                _ => (false, !self.of_debugging.contains(reference)),
            };
            if by_name {
                bytes.extend(self.name_of(*reference).as_bytes());
                bytes.push(0);
            }
            if by_content && depth > 0 {
                bytes.extend(self.digest_of(*reference, depth - 1, attributes, known));
            }
        }
        let digest = *blake3::hash(&bytes).as_bytes();
        known.insert((name, depth, attributes), digest);
        digest
    }
}

/// A name without its quotes, and with the byte for each `\XX`.
fn unescaped(name: &[u8]) -> String {
    let mut rest = name
        .strip_prefix(b"\"")
        .and_then(|inner| inner.strip_suffix(b"\""))
        .unwrap_or(name);
    let mut bytes = Vec::new();
    while let Some((&first, after)) = rest.split_first() {
        rest = after;
        if first == b'\\'
            && let Some((digits, later)) = rest.split_at_checked(2)
            && let Ok(byte) = u8::from_str_radix(&String::from_utf8_lossy(digits), 16)
        {
            bytes.push(byte);
            rest = later;
        } else {
            bytes.push(first);
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
