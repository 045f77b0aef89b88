//! The linked library as a graph. Its names and linkages come from the linked skeleton, and all else
//! from the summaries.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::ir::{Global, Kind, Linkage, Module};
use crate::layout::tag_of;
use crate::obstacle::Obstacle;
use crate::skeleton::{KEEPER, origin_in};
use crate::summary::{Reference, Summary, Symbol};

/// A position among the linked skeleton's globals.
pub(super) type NodeId = usize;

/// One file that goes into the chain of links.
pub(crate) struct Input<'a> {
    pub path: &'a str,
    pub summary: Summary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The library does not define it.
    Undefined,
    /// The library has it for others, whether it uses it or not.
    Exported,
    /// `opt` drops it where it is unused, as it does an inline function. Each piece that uses it has
    /// a copy, and the last link keeps one.
    Discardable,
    Internal,
    /// One input's part of a list such as `llvm.used`.
    List,
}

/// A position among the inputs, and one in that input's summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Origin {
    pub input: usize,
    pub symbol: usize,
}

pub(super) struct Node<'a> {
    pub linked: &'a Global<'a>,
    pub role: Role,
    pub origin: Option<Origin>,
    /// What its definition refers to.
    pub edges: Vec<(NodeId, Reference)>,
    /// The next member of its comdat, if that is kept or dropped as a whole.
    pub comdat_mate: Option<NodeId>,
}

impl Node<'_> {
    /// All that must be there if it is.
    pub fn needs(&self) -> impl Iterator<Item = NodeId> {
        self.edges
            .iter()
            .map(|(target, _)| *target)
            .chain(self.comdat_mate)
    }
}

pub(super) struct Library<'a> {
    pub inputs: &'a [Input<'a>],
    pub nodes: Vec<Node<'a>>,
    /// The parts of lists, in link order.
    pub lists: Vec<NodeId>,
    pub has_typed_pointers: bool,
    pub is_for_gpu: bool,
}

impl<'a> Library<'a> {
    pub fn new(linked: &'a Module<'a>, inputs: &'a [Input<'a>]) -> Result<Self, Obstacle> {
        let is_for = |arch: &str| linked.target.contains(&format!("triple = \"{arch}"));
        let mut library = Self {
            inputs,
            nodes: Vec::new(),
            lists: Vec::new(),
            has_typed_pointers: false,
            is_for_gpu: is_for("amdgcn") || is_for("r600") || is_for("nvptx"),
        };
        let mut by_tag = HashMap::default();
        for (position, input) in inputs.iter().enumerate() {
            by_tag.insert(tag_of(input.path), position);
        }
        let mut kept = Vec::new();
        for (global, items) in &linked.globals {
            let targets = linked
                .template(items.definition)
                .globals()
                .map(|target| target as NodeId);
            let mut node = Node {
                linked: global,
                role: Role::Undefined,
                origin: None,
                edges: Vec::new(),
                comdat_mate: None,
            };
            if global.name == KEEPER {
                kept = targets.collect();
                library.has_typed_pointers = linked.template(items.definition).text.contains('*');
            } else if let Some((tag, symbol)) = global.partition.and_then(origin_in)
                && global.is_defined
            {
                let input = *by_tag.get(tag).ok_or_else(out_of_step)?;
                let summary = inputs[input].summary.get(symbol).ok_or_else(out_of_step)?;
                node.role = role_of(global.linkage, summary.kind);
                node.origin = Some(Origin { input, symbol });
                node.edges = targets.zip(summary.references.iter().copied()).collect();
                if node.edges.len() != summary.references.len() {
                    return Err(out_of_step());
                }
            }
            library.nodes.push(node);
        }
        let mut edges = library.nodes.iter().flat_map(|node| &node.edges);
        if is_for("amdgcn")
            && edges.any(|(target, _)| library.nodes[*target].linked.name == "printf")
        {
            return Err(Obstacle::new(
                "opt numbers the formats of printf through the whole module",
            ));
        }
        kept.retain(|&node| library.nodes[node].role == Role::List);
        library.lists = kept;
        library.join_comdats()?;
        library.check_definitions()?;
        library.check_declarations()?;
        Ok(library)
    }

    /// For a node that is defined.
    pub fn origin(&self, node: NodeId) -> Origin {
        self.nodes[node].origin.expect("a definition has an origin")
    }

    pub fn symbol_at(&self, origin: Origin) -> &'a Symbol {
        &self.inputs[origin.input].summary[origin.symbol]
    }

    /// For a node that is defined.
    pub fn symbol(&self, node: NodeId) -> &'a Symbol {
        self.symbol_at(self.origin(node))
    }

    fn join_comdats(&mut self) -> Result<(), Obstacle> {
        let mut comdats: BTreeMap<&str, Vec<NodeId>> = BTreeMap::new();
        for (id, node) in self.nodes.iter().enumerate() {
            if let Some(comdat) = node.linked.comdat {
                comdats.entry(comdat).or_default().push(id);
            }
        }
        for (name, members) in comdats {
            let count = |role| {
                members
                    .iter()
                    .filter(|&&id| self.nodes[id].role == role)
                    .count()
            };
            // Such a comdat joins nothing across modules, and is left out.
            if count(Role::Internal) == members.len() {
                continue;
            }
            if count(Role::Internal) > 0 {
                return Err(Obstacle(format!(
                    "the comdat {name} has both local and exported members"
                )));
            }
            let is_kept = count(Role::Exported) > 0;
            for (position, &member) in members.iter().enumerate() {
                if is_kept {
                    self.nodes[member].role = Role::Exported;
                } else {
                    self.nodes[member].comdat_mate = Some(members[(position + 1) % members.len()]);
                }
            }
        }
        Ok(())
    }

    /// Looks for what a skeleton does not link as its file does.
    fn check_definitions(&self) -> Result<(), Obstacle> {
        let mut names = HashSet::default();
        let mut origins = HashSet::default();
        for node in &self.nodes {
            names.insert(node.linked.name);
            let Some(origin) = node.origin else {
                continue;
            };
            origins.insert((origin.input, origin.symbol));
            let symbol = self.symbol_at(origin);
            let is_spared = symbol.is_externally_initialized || symbol.kind == Kind::Ifunc;
            if is_spared && !symbol.is_local && node.role == Role::Internal {
                return Err(Obstacle(format!(
                    "--internalize meets {}, which gets its value from outside",
                    symbol.name
                )));
            }
        }
        // A link would move an annotation from a definition that loses to the one that wins.
        for (position, input) in self.inputs.iter().enumerate() {
            for (index, symbol) in input.summary.iter().enumerate() {
                if !symbol.annotations.is_empty()
                    && !symbol.is_local
                    && names.contains(&*symbol.name)
                    && !origins.contains(&(position, index))
                {
                    return Err(Obstacle(format!(
                        "{} has metadata, and another definition replaces it",
                        symbol.name
                    )));
                }
            }
        }
        Ok(())
    }

    /// A link merges the declarations of an undefined name, whereas a piece takes one of them.
    fn check_declarations(&self) -> Result<(), Obstacle> {
        let mut kinds = HashMap::default();
        for node in &self.nodes {
            let Some(origin) = node.origin else {
                continue;
            };
            for &(target, reference) in &node.edges {
                let declared = &self.inputs[origin.input].summary[reference.symbol as usize];
                if self.nodes[target].role == Role::Undefined
                    && *kinds.entry(target).or_insert(declared.kind) != declared.kind
                {
                    let name = &declared.name;
                    return Err(Obstacle(format!(
                        "its files declare {name} in different ways"
                    )));
                }
            }
        }
        Ok(())
    }
}

fn role_of(linkage: Linkage, kind: Kind) -> Role {
    match (linkage, kind) {
        (_, Kind::List(_)) => Role::List,
        (Linkage::Private | Linkage::Internal, _) => Role::Internal,
        (Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally, _) => {
            Role::Discardable
        }
        _ => Role::Exported,
    }
}

fn out_of_step() -> Obstacle {
    Obstacle::new("llvm-link has linked its skeletons in a way that is not understood")
}
