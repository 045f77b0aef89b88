//! Writes down a piece's view: the name, the linkage and the item of each global.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::library::{Library, NodeId, Origin, Role};
use super::placement::{Home, Placement};
use super::traits::Traits;
use super::view::{Presence, View};
use crate::contents::{Contents, Entry, ListPart, Part};
use crate::ir::{Binding, Kind, Linkage, Module, with_suffix};
use crate::layout::{stem_of, tag_of};
use crate::obstacle::Obstacle;
use crate::skeleton::named_metadata_of;

/// The named metadata that passes read. Only one piece has the rest.
const READ_BY_PASSES: [&str; 2] = ["llvm.module.flags", "llvm.errno.tbaa"];

pub(super) struct Describer<'a> {
    linked: &'a Module<'a>,
    library: &'a Library<'a>,
    traits: &'a Traits,
    placement: &'a Placement,
    stems: Vec<String>,
    tags: Vec<String>,
    all_metadata: (String, u32),
    metadata_for_passes: (String, u32),
    /// Those of the internal globals that assembly may name. The last link must not change them.
    used_names: HashSet<&'a str>,
    /// Whether a piece of each input has been described.
    has_piece: Vec<bool>,
}

/// What a piece has of one input, by position in its summary.
#[derive(Default)]
struct Draft {
    globals: BTreeMap<(usize, String), Entry>,
    lists: Vec<ListPart>,
    bindings: BTreeMap<usize, NodeId>,
}

impl<'a> Describer<'a> {
    pub fn new(
        linked: &'a Module<'a>,
        library: &'a Library<'a>,
        traits: &'a Traits,
        placement: &'a Placement,
    ) -> Result<Self, Obstacle> {
        let mut seen = HashSet::default();
        let for_passes =
            |name: &str, operand| READ_BY_PASSES.contains(&name) && seen.insert(operand);
        let obstacle = |error: std::io::Error| Obstacle(error.to_string());
        let paths = library.inputs.iter().map(|input| input.path);
        let mut used_names = HashSet::default();
        for (node, own) in library.nodes.iter().zip(&traits.of) {
            if node.role == Role::Internal && own.is_used {
                used_names.insert(node.linked.name);
            }
        }
        Ok(Self {
            linked,
            library,
            traits,
            placement,
            stems: paths.clone().map(stem_of).collect(),
            tags: paths.map(tag_of).collect(),
            all_metadata: named_metadata_of(linked, |_, _| true).map_err(obstacle)?,
            metadata_for_passes: named_metadata_of(linked, for_passes).map_err(obstacle)?,
            used_names,
            has_piece: vec![false; library.inputs.len()],
        })
    }

    /// Also returns the positions of the inputs that the contents are from.
    pub fn contents_of(
        &mut self,
        home: Home,
        view: &View,
    ) -> Result<(Contents, Vec<usize>), Obstacle> {
        let library = self.library;
        let mut contents = Contents {
            target: self.linked.target.clone(),
            has_typed_pointers: library.has_typed_pointers,
            ..Contents::default()
        };
        let mut metadata = &self.metadata_for_passes;
        let mut first_piece_of = None;
        match home {
            Home::Module => {
                contents.target += &self.linked.assembly;
                metadata = &self.all_metadata;
            }
            Home::Of { input, .. } if !self.has_piece[input] => {
                self.has_piece[input] = true;
                first_piece_of = Some(input);
            }
            Home::Of { .. } => {}
        }
        (contents.metadata, contents.metadata_count) = metadata.clone();

        let names = self.names_in(view);
        let mut inputs = Vec::new();
        for (input, draft) in self.drafts_of(home, view, &names)? {
            let mut bindings = Vec::new();
            for (symbol, node) in draft.bindings {
                let binding = Binding {
                    name: names[&node].clone(),
                    pointer_type: library
                        .symbol_at(Origin { input, symbol })
                        .items
                        .pointer_type,
                };
                bindings.push((symbol as u32, binding));
            }
            inputs.push(input);
            contents.parts.push(Part {
                stem: self.stems[input].clone(),
                has_unit_lists: first_piece_of == Some(input),
                globals: draft.globals.into_values().collect(),
                lists: draft.lists,
                bindings,
            });
        }
        Ok((contents, inputs))
    }

    fn drafts_of(
        &self,
        home: Home,
        view: &View,
        names: &HashMap<NodeId, String>,
    ) -> Result<BTreeMap<usize, Draft>, Obstacle> {
        let library = self.library;
        let mut drafts: BTreeMap<usize, Draft> = BTreeMap::new();
        let mut lists = Vec::new();
        for (&id, &presence) in &view.nodes {
            let origin = self.origin_of(id, presence);
            let draft = drafts.entry(origin.input).or_default();
            if library.nodes[id].role == Role::List {
                lists.push(id);
            } else {
                let entry = self.entry_of(id, presence, &names[&id])?;
                draft
                    .globals
                    .insert((origin.symbol, entry.name.clone()), entry);
            }
            if let Presence::Declared(_) = presence {
                continue;
            }
            for &(target, reference) in &library.nodes[id].edges {
                let symbol = reference.symbol as usize;
                let as_used = library.symbol_at(Origin { symbol, ..origin });
                let as_written = library.symbol_at(self.origin_of(target, view.nodes[&target]));
                let earlier = draft.bindings.insert(symbol, target);
                if earlier.is_some_and(|earlier| earlier != target)
                    || as_used.address_space != as_written.address_space
                {
                    return Err(Obstacle(format!(
                        "{} does not mean one thing everywhere",
                        as_used.name
                    )));
                }
            }
        }
        // Metadata may name a definition that no code of the piece does.
        for (&id, &presence) in &view.nodes {
            let origin = self.origin_of(id, presence);
            if library.nodes[id].role != Role::List {
                drafts
                    .entry(origin.input)
                    .or_default()
                    .bindings
                    .entry(origin.symbol)
                    .or_insert(id);
            }
        }

        if home == Home::Module {
            lists.clone_from(&library.lists);
            lists.retain(|id| view.nodes.contains_key(id));
        }
        for (rank, id) in lists.into_iter().enumerate() {
            let symbol = library.symbol(id);
            if let Kind::List(count @ 1..) = symbol.kind {
                drafts
                    .entry(library.origin(id).input)
                    .or_default()
                    .lists
                    .push(ListPart {
                        name: symbol.name.clone(),
                        rank,
                        count,
                        elements: symbol.items.definition,
                        frame: symbol.items.declaration,
                    });
            }
        }
        Ok(drafts)
    }

    /// The symbol whose text the piece has.
    fn origin_of(&self, id: NodeId, presence: Presence) -> Origin {
        match presence {
            Presence::Declared(origin) => origin,
            _ => self.library.origin(id),
        }
    }

    fn entry_of(&self, id: NodeId, presence: Presence, name: &str) -> Result<Entry, Obstacle> {
        let node = &self.library.nodes[id];
        let symbol = self.library.symbol_at(self.origin_of(id, presence));
        let (mut linkage, mut scope) = (node.linked.linkage, node.linked.scope.clone());
        if self.placement.is_shared[id] {
            (linkage, scope) = (Linkage::External, vec!["hidden"]);
        }
        let mut entry = Entry {
            item: symbol.items.definition,
            pointer_type: symbol.items.pointer_type,
            name: name.to_owned(),
            prefix: String::new(),
            unnamed_addr: node.linked.unnamed_addr.into(),
            comdat: None,
            annotations: Vec::new(),
        };
        let linkage_word = match presence {
            Presence::Owned | Presence::Copied => {
                entry.annotations.clone_from(&symbol.annotations);
                if node.role != Role::Internal {
                    entry.comdat = node.linked.comdat.map(String::from);
                }
                // With that word, a variable would have no value.
                if linkage == Linkage::External {
                    ""
                } else {
                    linkage.word()
                }
            }
            _ if linkage.is_local() => {
                return Err(Obstacle(format!("{name} is needed outside its own piece")));
            }
            Presence::Imported => {
                entry.item = symbol.items.import;
                scope.retain(|word| !word.starts_with("dll"));
                Linkage::AvailableExternally.word()
            }
            Presence::Declared(_) => {
                entry.item = symbol.items.declaration;
                if linkage == Linkage::ExternWeak {
                    linkage.word()
                } else {
                    Linkage::External.word()
                }
            }
        };
        entry.prefix = format!("{linkage_word} {}", scope.join(" "));
        Ok(entry)
    }

    /// The names that the link gives to local globals which clash change with every new file, so
    /// they are not used.
    fn names_in(&self, view: &View) -> HashMap<NodeId, String> {
        let library = self.library;
        let mut names = HashMap::default();
        let mut private = Vec::new();
        for &id in view.nodes.keys() {
            let node = &library.nodes[id];
            if node.role == Role::List {
                continue;
            }
            let mut name = node.linked.name.to_owned();
            if node.role == Role::Internal && !self.traits.of[id].is_used {
                let symbol = library.symbol(id);
                if !self.placement.is_shared[id] {
                    private.push(id);
                    continue;
                }
                if symbol.is_local || symbol.name != name {
                    name = with_suffix(&symbol.name, &self.tags[library.origin(id).input]);
                }
            }
            names.insert(id, name);
        }

        let mut taken: HashSet<String> = names.values().cloned().collect();
        private.sort_by_key(|&id| library.origin(id));
        for id in private {
            let mut name = library.symbol(id).name.clone();
            while self.used_names.contains(&*name) || !taken.insert(name.clone()) {
                name = with_suffix(&name, &self.tags[library.origin(id).input]);
            }
            names.insert(id, name);
        }
        names
    }
}
