//! What one piece has: what it owns, and what that needs or may inline.

use std::collections::{BTreeMap, VecDeque};

use super::library::{Library, NodeId, Origin, Role};
use super::traits::Traits;
use crate::contents::Side;
use crate::ir::{Kind, Linkage};
use crate::obstacle::Obstacle;
use crate::summary::{Inlining, Reference};

/// As in ThinLTO, the limit of size shrinks to this many percent with each import on the way. So a
/// long chain of calls is followed only for a few steps.
const DECAY: u64 = 70;

/// A piece may import this many times its own work, and this many times the limit of size.
const BUDGET: u64 = 4;

/// Code always sees a constant of this size. NVPTX's passes crash on a string that they cannot read.
const SMALL_CONSTANT: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    /// This piece is its home.
    Owned,
    /// It is defined here, and maybe in other pieces too.
    Copied,
    /// It is `available_externally`.
    Imported,
    /// It is declared, as this symbol of an input has it.
    Declared(Origin),
}

pub(super) struct View {
    pub nodes: BTreeMap<NodeId, Presence>,
    pub work: u64,
    /// The size of the definitions from elsewhere that it could not do without.
    pub copies: u64,
}

impl View {
    pub fn of(
        library: &Library,
        traits: &Traits,
        side: Side,
        owned: &[NodeId],
    ) -> Result<Self, Obstacle> {
        let mut view = Self {
            nodes: owned.iter().map(|&id| (id, Presence::Owned)).collect(),
            work: owned.iter().map(|&id| traits.of[id].work).sum(),
            copies: 0,
        };
        let mut budget = BUDGET * (view.work + traits.import_limit);
        // Each comes with the limit for what it imports. The nearest come first.
        let mut pending: VecDeque<(NodeId, u64)> =
            owned.iter().map(|&id| (id, traits.import_limit)).collect();
        while let Some((id, limit)) = pending.pop_front() {
            let node = &library.nodes[id];
            let mate = node.comdat_mate.map(|mate| (mate, Reference::default()));
            for (target, reference) in node.edges.iter().copied().chain(mate) {
                let present = view.nodes.get(&target).copied();
                if reference.is_tied
                    && (present, view.nodes[&id]) != (Some(Presence::Owned), Presence::Owned)
                {
                    let (name, other) = (node.linked.name, library.nodes[target].linked.name);
                    return Err(Obstacle(format!(
                        "{name} and {other} cannot be kept in one piece"
                    )));
                }
                if !matches!(present, None | Some(Presence::Declared(_))) {
                    continue;
                }
                let role = library.nodes[target].role;
                if role == Role::Undefined {
                    let input = library.origin(id).input;
                    let origin = Origin {
                        input,
                        symbol: reference.symbol as usize,
                    };
                    view.nodes
                        .entry(target)
                        .or_insert(Presence::Declared(origin));
                    continue;
                }

                let symbol = library.symbol(target);
                let own = &traits.of[target];
                let must_be_inlined = symbol.inlining == Inlining::Always && reference.calls > 0;
                let is_near = own.weight <= limit || (symbol.kind == Kind::Constant && limit > 0);
                let presence = if own.is_copied || role == Role::Discardable {
                    check_may_be_copied(library, traits, side, target)?;
                    view.copies += symbol.size;
                    pending.push_front((target, limit));
                    Presence::Copied
                } else if own.is_importable && must_be_inlined {
                    view.copies += symbol.size;
                    pending.push_front((target, limit));
                    Presence::Imported
                } else if own.is_importable && is_near && own.weight <= budget {
                    budget -= own.weight;
                    pending.push_back((target, limit * DECAY / 100));
                    Presence::Imported
                } else if own.is_importable
                    && symbol.kind == Kind::Constant
                    && own.weight <= SMALL_CONSTANT
                    && library.symbol(id).kind == Kind::Function
                {
                    pending.push_back((target, 0));
                    Presence::Imported
                } else if must_be_inlined {
                    return Err(Obstacle(format!(
                        "{} must be inlined, and cannot leave its piece",
                        symbol.name
                    )));
                } else {
                    Presence::Declared(library.origin(target))
                };
                view.nodes.insert(target, presence);
            }
        }
        view.check_aliases(library, traits)?;
        Ok(view)
    }

    /// LLVM takes two declarations for two things, with two addresses.
    fn check_aliases(&self, library: &Library, traits: &Traits) -> Result<(), Obstacle> {
        let mut first_names = BTreeMap::new();
        for (&id, presence) in &self.nodes {
            if let Presence::Declared(_) = presence {
                continue;
            }
            for &(target, reference) in &library.nodes[id].edges {
                if let Some(aliased) = traits.of[target].aliased
                    && reference.takes_address
                    && self.nodes[&target] != Presence::Owned
                    && *first_names.entry(aliased).or_insert(target) != target
                {
                    let name = library.nodes[aliased].linked.name;
                    return Err(Obstacle(format!(
                        "another file uses {name} under two names"
                    )));
                }
            }
        }
        Ok(())
    }
}

fn check_may_be_copied(
    library: &Library,
    traits: &Traits,
    side: Side,
    id: NodeId,
) -> Result<(), Obstacle> {
    let (node, symbol) = (&library.nodes[id], library.symbol(id));
    let linkage = node.linked.linkage;
    if node.role != Role::Discardable || linkage == Linkage::AvailableExternally {
        return Ok(());
    }
    if !symbol.annotations.is_empty() {
        return Err(Obstacle(format!(
            "{} has metadata, and each piece would have a copy",
            symbol.name
        )));
    }
    // The last link makes internal all that it takes from a shared piece. Only a function that is
    // merely called means the same after that.
    let has_identity = symbol.kind != Kind::Function
        || traits.of[id].has_address_taken
        || linkage.is_interposable();
    if side == Side::Shared && has_identity {
        return Err(Obstacle(format!(
            "internal code of several pieces needs {}, which other libraries may share",
            symbol.name
        )));
    }
    Ok(())
}
