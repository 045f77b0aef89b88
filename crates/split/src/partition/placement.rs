//! Gives each definition that exists once a piece as its home.
//!
//! An exported definition lives in a piece of its own file. An internal one lives with its users if
//! those are all in one piece, where it stays internal. Any other is *shared*: it lives in a piece
//! apart, and is visible to the others until the last link.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::library::{Library, NodeId, Role};
use super::traits::Traits;
use crate::contents::Side;
use crate::ir::Kind;
use crate::layout::stable_hash;
use crate::obstacle::Obstacle;

/// A file with more work than this is divided. A smaller piece would cost more in its own start than
/// it saves after an edit.
const PIECE_WORK: u64 = 12_000;

/// A function with at least this part of that work gets a piece to itself.
const LARGE_PART: u64 = 2;

/// A callee with at least this part of a function's work decides where that function goes.
const CORE_PART: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Home {
    /// The piece with the constructors, the assembly and the named metadata.
    Module,
    Of {
        input: usize,
        side: Side,
        bucket: u64,
    },
}

impl Home {
    pub fn side(self) -> Side {
        match self {
            Self::Module => Side::Exported,
            Self::Of { side, .. } => side,
        }
    }
}

/// The pieces that may have some code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    None,
    One(Home),
    Many,
}

impl Reach {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, reach) | (reach, Self::None) => reach,
            _ if self == other => self,
            _ => Self::Many,
        }
    }
}

pub(super) struct Placement {
    /// What each piece owns.
    pub pieces: BTreeMap<Home, Vec<NodeId>>,
    pub is_shared: Vec<bool>,
}

impl Placement {
    pub fn of(library: &Library, traits: &Traits, capacity: usize) -> Result<Self, Obstacle> {
        let mut piece_work = PIECE_WORK;
        loop {
            let placement = Self::with_homes(
                library,
                traits,
                &homes_in_files(library, traits, piece_work),
            )?;
            if placement.pieces.len() <= capacity {
                return Ok(placement);
            }
            piece_work = piece_work
                .checked_mul(2)
                .ok_or_else(|| Obstacle::new("it has too many pieces"))?;
        }
    }

    fn with_homes(library: &Library, traits: &Traits, in_file: &[Home]) -> Result<Self, Obstacle> {
        // Where each node is referred to. It only grows, so only a cycle takes a node twice.
        let mut users = vec![Reach::None; library.nodes.len()];
        for (reach, own) in users.iter_mut().zip(&traits.of) {
            if own.is_library_call {
                *reach = Reach::Many;
            }
        }
        let mut is_visited = vec![false; library.nodes.len()];
        for &first in &traits.order {
            let mut pending = vec![first];
            while let Some(id) = pending.pop() {
                is_visited[id] = true;
                let own = &traits.of[id];
                let reach = match library.nodes[id].role {
                    Role::Discardable => Reach::Many,
                    Role::Internal if own.is_copied || users[id] != Reach::Many => users[id],
                    _ if own.is_importable => Reach::Many,
                    _ => Reach::One(in_file[id]),
                };
                for target in library.nodes[id].needs() {
                    let grown = users[target].and(reach);
                    if grown != users[target] && is_visited[target] {
                        pending.push(target);
                    }
                    users[target] = grown;
                }
            }
        }

        let mut placement = Self {
            pieces: BTreeMap::from([(Home::Module, Vec::new())]),
            is_shared: vec![false; library.nodes.len()],
        };
        for &id in &traits.order {
            let home = match (library.nodes[id].role, users[id]) {
                _ if traits.of[id].is_copied => continue,
                (Role::Discardable, _) => continue,
                (Role::Internal, Reach::One(home)) => home,
                (Role::Internal, _) if traits.of[id].is_anchored => {
                    let name = &library.symbol(id).name;
                    return Err(Obstacle(format!(
                        "several pieces need {name}, which must stay local"
                    )));
                }
                // Whole, it would be a constant, and the code that it turns off would be gone.
                (Role::Internal, _)
                    if library.symbol(id).kind == Kind::Variable
                        && !traits.of[id].may_be_written =>
                {
                    let name = &library.symbol(id).name;
                    return Err(Obstacle(format!(
                        "several pieces read {name}, which is never written; declare it const"
                    )));
                }
                (Role::Internal, _) => {
                    placement.is_shared[id] = true;
                    in_file[id]
                }
                _ => in_file[id],
            };
            placement.pieces.entry(home).or_default().push(id);
        }
        for owned in placement.pieces.values_mut() {
            owned.sort_by_key(|&id| library.origin(id));
        }
        Ok(placement)
    }
}

/// For each node, the piece of its own file that it would go to. That depends on a name, so that
/// adding a function moves no other.
fn homes_in_files(library: &Library, traits: &Traits, piece_work: u64) -> Vec<Home> {
    let side_of = |id: NodeId| match library.nodes[id].role {
        Role::Internal => Side::Shared,
        _ => Side::Exported,
    };
    let is_large = |id: NodeId| traits.of[id].work >= piece_work / LARGE_PART;
    let mut small_work: HashMap<(usize, Side), u64> = HashMap::default();
    let mut stays_together = vec![false; library.inputs.len()];
    for &id in &traits.order {
        let (input, own) = (library.origin(id).input, &traits.of[id]);
        stays_together[input] |= own.is_tied || own.is_anchored;
        if !own.is_copied && !is_large(id) && library.nodes[id].role != Role::Discardable {
            *small_work.entry((input, side_of(id))).or_default() += own.work;
        }
    }

    let cores = cores_of(library, traits);
    let mut homes = vec![Home::Module; library.nodes.len()];
    for &id in &traits.order {
        let (input, side, symbol) = (library.origin(id).input, side_of(id), library.symbol(id));
        // The order of constructors matters, and only one piece can keep it.
        if library.nodes[id].role == Role::List && !symbol.name.ends_with(".used") {
            continue;
        }
        let mut bucket = 0;
        if symbol.kind == Kind::Function
            && library.nodes[id].linked.comdat.is_none()
            && !stays_together[input]
        {
            if is_large(id) {
                bucket = stable_hash(&symbol.name);
            } else {
                let work = small_work.get(&(input, side)).copied().unwrap_or_default();
                let count = work.div_ceil(piece_work).next_power_of_two();
                bucket = stable_hash(&library.symbol(cores[id]).name) % count;
            }
        }
        homes[id] = Home::Of {
            input,
            side,
            bucket,
        };
    }
    homes
}

/// For each node, the function that does much of its work once inlined, or else the node itself.
/// Overloads that wrap one function then share a piece, which optimises that function only once.
fn cores_of(library: &Library, traits: &Traits) -> Vec<NodeId> {
    let mut cores: Vec<NodeId> = (0..library.nodes.len()).collect();
    for &id in traits.order.iter().rev() {
        let mut most_work = traits.of[id].work / CORE_PART;
        for &(callee, reference) in &library.nodes[id].edges {
            let of_callee = &traits.of[callee];
            let is_seen = of_callee.is_copied || of_callee.is_importable;
            if reference.calls > 0 && is_seen && of_callee.work > most_work {
                most_work = of_callee.work;
                cores[id] = cores[callee];
            }
        }
    }
    cores
}
