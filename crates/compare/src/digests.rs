//! Gives each part of a module a digest, in which a reference counts by what it stands for.

use std::collections::BTreeMap;
use std::io::{self, BufRead};

use foldhash::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::code::{Code, Definition, Digest};
use crate::outline::{Reference, unescaped};
use crate::parse::Module;

/// Whether the attributes of functions and of calls count in a digest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Attributes {
    Counted,
    Ignored,
}

/// The digest of each part that has an outline.
pub(crate) type Digests = HashMap<Reference, Digest>;

impl Code {
    /// Reads what `llvm-dis` prints.
    pub fn read(mut text: impl BufRead) -> io::Result<Self> {
        let mut module = Module::default();
        let mut line = Vec::new();
        while text.read_until(b'\n', &mut line)? > 0 {
            module.add(line.trim_ascii_end());
            line.clear();
        }
        Ok(module.finish())
    }
}

impl Module {
    fn finish(mut self) -> Code {
        let mut first_of_name = HashMap::default();
        for global in self.globals.iter().filter(|global| global.is_internal) {
            if global.instructions.is_none() {
                self.internal_variables.insert(global.name);
                continue;
            }
            self.internal_functions.insert(global.name);
            if let Some(other) = first_of_name.insert(self.name_of(global.name), global.name) {
                self.by_name_and_content.extend([other, global.name]);
            }
        }
        let known = &self.digests(Attributes::Counted);
        self.code.definitions = self.definitions(known, &self.digests(Attributes::Ignored));
        self.code.whole = self.whole_digest(known);
        for &name in &self.declared {
            self.code
                .declarations
                .insert(self.name_of(name), known[&name]);
        }
        for name in std::mem::take(&mut self.settings) {
            self.add_setting(name, known);
        }
        if self.assembly.count() > 0 {
            let digest = *self.assembly.finalize().as_bytes();
            self.set("the module's assembly", digest);
        }
        self.code
    }

    fn definitions(
        &self,
        known: &Digests,
        without_attributes: &Digests,
    ) -> BTreeMap<String, Definition> {
        let mut definitions: BTreeMap<String, Definition> = BTreeMap::new();
        for global in &self.globals {
            // A change to an internal variable shows in whatever uses it.
            if self.internal_variables.contains(&global.name) {
                continue;
            }
            let definition = definitions.entry(self.name_of(global.name)).or_default();
            for (digests, of_all) in [
                (&mut definition.digests, known),
                (&mut definition.without_attributes, without_attributes),
            ] {
                digests.push(of_all[&global.name]);
                digests.sort_unstable();
            }
            definition.is_internal = global.is_internal;
            if let Some(count) = global.instructions {
                *definition.instructions.get_or_insert(0) += count;
            }
        }
        definitions
    }

    fn add_setting(&mut self, name: Reference, known: &Digests) {
        let mut title = String::from_utf8_lossy(self.names.text(name)).into_owned();
        let members = self.outlines[&name].references.clone();
        if title.starts_with('!') || title.ends_with(".used") {
            // A link repeats the items of such a list or reorders them, so they count as a set.
            for member in members {
                let mut hasher = blake3::Hasher::new();
                if self.debug_info.contains(&member) {
                    continue;
                }
                if self.names.text(member)[0] == b'@' {
                    hasher.update(self.name_of(member).as_bytes());
                }
                if self.counts_by_content(member, Attributes::Counted) {
                    hasher.update(&known.get(&member).copied().unwrap_or_default());
                }
                self.set(&title, *hasher.finalize().as_bytes());
            }
            return;
        }
        if title.starts_with('%') {
            title = "a type without a name".into();
        }
        self.set(&title, known[&name]);
    }

    /// A global's name as a linker has it, without a number that a link has added.
    pub fn name_of(&self, global: Reference) -> String {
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

    pub fn is_internal(&self, name: Reference) -> bool {
        self.internal_variables.contains(&name) || self.internal_functions.contains(&name)
    }

    fn counts_by_both(&self, name: Reference) -> bool {
        self.is_internal(name) && self.by_name_and_content.contains(&name)
    }

    fn counts_by_name(&self, name: Reference) -> bool {
        self.names.text(name)[0] == b'@'
            && (!self.internal_variables.contains(&name) || self.counts_by_both(name))
    }

    fn counts_by_content(&self, name: Reference, attributes: Attributes) -> bool {
        match self.names.text(name)[0] {
            b'@' => self.internal_variables.contains(&name) || self.counts_by_both(name),
            b'#' => attributes == Attributes::Counted,
            _ => !self.debug_info.contains(&name),
        }
    }

    /// The digest of each part covers all that it leads to, however far. Parts may refer to each other in
    /// a circle. Each of those has the digest of its own text, and of the set of all in the circle.
    fn digests(&self, attributes: Attributes) -> Digests {
        let mut graph = DiGraphMap::<Reference, ()>::new();
        for (&name, outline) in &self.outlines {
            graph.add_node(name);
            for &reference in &outline.references {
                if self.counts_by_content(reference, attributes)
                    && self.outlines.contains_key(&reference)
                {
                    graph.add_edge(name, reference, ());
                }
            }
        }
        let mut known = Digests::default();
        // Each circle comes after all that it leads to.
        for circle in kosaraju_scc(&graph) {
            let own: Vec<Digest> = circle
                .iter()
                .map(|&name| self.digest_of(name, attributes, &known))
                .collect();
            let mut sorted = own.clone();
            sorted.sort_unstable();
            let of_circle = blake3::hash(sorted.as_flattened());
            for (name, own) in circle.into_iter().zip(own) {
                known.insert(
                    name,
                    *blake3::keyed_hash(of_circle.as_bytes(), &own).as_bytes(),
                );
            }
        }
        known
    }

    /// The digest of one part's text, with that of each reference that is `known`.
    fn digest_of(&self, name: Reference, attributes: Attributes, known: &Digests) -> Digest {
        let outline = &self.outlines[&name];
        let mut bytes = outline.own_text.as_bytes().to_vec();
        for &reference in &outline.references {
            if self.counts_by_name(reference) {
                bytes.extend(self.name_of(reference).as_bytes());
                bytes.push(0);
            }
            if self.counts_by_content(reference, attributes) {
                bytes.extend(known.get(&reference).copied().unwrap_or_default());
            }
        }
        *blake3::hash(&bytes).as_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = r#"%struct.S.1 = type { i32 }
@.str.1 = private constant [2 x i8] c"a;"
define i32 @"f\22"(ptr %p) #0 !dbg !3 {
entry:                                            ; preds = %other
  %x = load %struct.S.1, ptr @.str.1, !range !1, !dbg !3
    #dbg_value(i32 %x, !3)
  %y = call i32 @helper.7(), !llvm.loop !2
  br label %entry
}
define internal i32 @helper.7() {
  ret i32 1
}
attributes #0 = { nounwind "target-cpu"="gfx900" }
!1 = !{i32 0, i32 5}
!2 = distinct !{!2, !3}
!3 = !DILocation(line: 1)
"#;

    fn changed(old: &str, new: &str) -> Vec<String> {
        let before = Code::read(MODULE.as_bytes()).unwrap();
        assert!(MODULE.contains(old));
        let mut after = Code::read(MODULE.replace(old, new).as_bytes())
            .unwrap()
            .definitions;
        after.retain(|name, definition| before.definitions.get(name) != Some(definition));
        after.into_keys().collect()
    }

    #[test]
    fn numbers_local_names_and_positions_are_no_change() {
        for (old, new) in [
            ("!1", "!41"),
            ("#0", "#5"),
            ("S.1", "S.2"),
            (".str.1", ".str.9"),
            ("helper.7", "helper"),
            ("%x", "%renamed"),
            ("entry", "start"),
            ("line: 1", "line: 2"),
            (", !dbg !3", ""),
            ("gfx900", "gfx1030"),
            ("!2, !3}", "!2, !3, !3}"),
        ] {
            assert_eq!(changed(old, new), [""; 0], "{old}");
        }
    }

    #[test]
    fn two_variables_are_told_apart_and_the_rest_of_a_module_counts() {
        let module = "@a = internal global i32 0\n@b = internal global i32 0\nmodule asm \"one\"
define ptr @f() {\n  ret ptr @a\n}\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"abi\", i32 500}\n";
        let read = |old: &str, new: &str| Code::read(module.replace(old, new).as_bytes()).unwrap();
        let before = read("?", "");
        assert_ne!(read("ptr @a", "ptr @b").definitions, before.definitions);
        assert_ne!(read("one", "two").settings, before.settings);
        assert_ne!(read("500", "600").settings, before.settings);
        let debugging = "!{!0, !0, !1}\n!1 = !{i32 7, !\"Dwarf Version\", i32 5}";
        assert_eq!(read("!{!0}", debugging).settings, before.settings);
    }

    #[test]
    fn what_a_reference_stands_for_is_a_change() {
        for (old, new) in [
            ("i32 5", "i32 6"),
            ("nounwind", "cold"),
            ("{ i32 }", "{ i8 }"),
            ("a;", "a:"),
        ] {
            assert_eq!(changed(old, new), ["f\""], "{old}");
        }
        assert_eq!(changed("ret i32 1", "ret i32 2"), ["helper"]);
        let code = Code::read(MODULE.as_bytes()).unwrap();
        assert_eq!(code.definitions["f\""].instructions, Some(3));
    }
}
