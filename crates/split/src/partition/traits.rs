//! Which definitions may be seen outside their own piece, and how much work each is.

use super::library::{Library, NodeId, Role};
use super::library_calls::may_be_called_by_opt;
use crate::ir::Kind;
use crate::summary::Inlining;

/// The most instructions of a function that another piece sees. LLVM hardly ever inlines a larger one
/// that has several callers. Its threshold is eleven times as high for a GPU.
const IMPORT_LIMIT: u64 = 200;
const IMPORT_LIMIT_FOR_GPU: u64 = 600;

/// The same for the value of a constant, from which a load may be folded.
const CONSTANT_LIMIT: u64 = 1000;

#[derive(Clone, Copy, Default)]
pub(super) struct Trait {
    pub has_address_taken: bool,
    pub may_be_written: bool,
    /// Whether it is internal, and `opt` may add a call of it to any piece.
    pub is_library_call: bool,
    /// For an alias and for its target, the definition that both stand for.
    pub aliased: Option<NodeId>,
    /// How many calls of it there are.
    pub calls: u64,
    /// Whether it is a member of `llvm.used` or `llvm.compiler.used`. Assembly may then name it.
    pub is_used: bool,
    /// Whether it must be defined beside another global or some metadata.
    pub is_tied: bool,
    /// Whether it is internal, and could not be made so again after it has been shared.
    pub is_anchored: bool,
    /// Whether it is an internal function that is sure to be inlined. Each piece that needs it has a
    /// copy.
    pub is_copied: bool,
    /// Whether another piece may see it as `available_externally`.
    pub is_importable: bool,
    /// Its size once all is inlined that is sure to be.
    pub weight: u64,
    /// Its size once all is inlined that may be.
    pub work: u64,
}

pub(super) struct Traits {
    /// The definitions that the library needs. Apart from cycles, each comes before all that it needs.
    pub order: Vec<NodeId>,
    pub of: Vec<Trait>,
    pub import_limit: u64,
}

impl Traits {
    pub fn of(library: &Library) -> Self {
        let mut traits = Self {
            order: needed_in_order(library),
            of: vec![Trait::default(); library.nodes.len()],
            import_limit: if library.is_for_gpu {
                IMPORT_LIMIT_FOR_GPU
            } else {
                IMPORT_LIMIT
            },
        };
        traits.count_uses(library);
        traits.follow_aliases(library);
        traits.choose_copies(library);
        traits.choose_imports(library);
        traits
    }

    fn count_uses(&mut self, library: &Library) {
        for &id in &self.order {
            let symbol = library.symbol(id);
            self.of[id].is_tied |= !symbol.annotations.is_empty();
            for &(target, reference) in &library.nodes[id].edges {
                self.of[id].is_tied |= reference.is_tied;
                let of_target = &mut self.of[target];
                of_target.is_tied |= reference.is_tied;
                of_target.has_address_taken |= reference.takes_address;
                of_target.may_be_written |= reference.may_write;
                of_target.calls += u64::from(reference.calls);
                of_target.is_used |= matches!(&*symbol.name, "llvm.used" | "llvm.compiler.used");
                // `--internalize` would pass over it.
                of_target.is_anchored |= symbol.name == "llvm.used";
            }
        }
        for &id in &self.order {
            let (own, symbol) = (&mut self.of[id], library.symbol(id));
            own.is_anchored |= own.is_tied || symbol.is_externally_initialized;
            own.is_library_call = library.nodes[id].role == Role::Internal
                && !symbol.is_local
                && may_be_called_by_opt(&symbol.name);
        }
        for (own, node) in self.of.iter_mut().zip(&library.nodes) {
            own.is_anchored &= node.role == Role::Internal;
        }
    }

    fn follow_aliases(&mut self, library: &Library) {
        for &id in self.order.iter().rev() {
            if library.symbol(id).kind == Kind::Alias {
                let (target, _) = library.nodes[id].edges[0];
                self.of[id].aliased = Some(*self.of[target].aliased.get_or_insert(target));
            }
        }
    }

    /// LLVM inlines an internal function into its only caller, however large it is.
    fn choose_copies(&mut self, library: &Library) {
        // Whether a function's caller is always inlined in several places, and its call with it.
        let mut has_repeated_call = vec![false; library.nodes.len()];
        for &id in &self.order {
            let (node, symbol, own) = (&library.nodes[id], library.symbol(id), &mut self.of[id]);
            let has_one_use =
                own.calls + u64::from(node.role != Role::Internal) <= 1 && !has_repeated_call[id];
            let is_sure_to_be_inlined = match symbol.inlining {
                Inlining::Always => true,
                Inlining::Maybe => has_one_use,
                Inlining::Never => false,
            };
            own.is_copied = node.role == Role::Internal
                && symbol.kind == Kind::Function
                && is_sure_to_be_inlined
                && !own.has_address_taken
                && !own.is_library_call
                && !own.is_anchored;
            if symbol.inlining == Inlining::Always && !has_one_use {
                for target in node.needs() {
                    has_repeated_call[target] = true;
                }
            }
        }
    }

    fn choose_imports(&mut self, library: &Library) {
        // Whether a definition needs something that only its own piece can have.
        let mut stays_home = vec![false; library.nodes.len()];
        for &id in self.order.iter().rev() {
            let node = &library.nodes[id];
            let symbol = library.symbol(id);
            let mut weight = symbol.size;
            let mut work = symbol.size;
            stays_home[id] = self.of[id].is_tied || self.of[id].is_anchored;
            for &(target, reference) in &node.edges {
                let role = library.nodes[target].role;
                if role == Role::Undefined {
                    continue;
                }
                let of_target = self.of[target];
                let calls = u64::from(reference.calls);
                stays_home[id] |=
                    of_target.is_anchored || (of_target.is_copied && stays_home[target]);
                // Another piece would take an alias and its target for two things.
                stays_home[id] |= reference.takes_address && of_target.aliased.is_some();
                if of_target.is_copied || library.symbol(target).inlining == Inlining::Always {
                    weight = weight.saturating_add(of_target.weight.saturating_mul(calls));
                    work = work.saturating_add(of_target.work.saturating_mul(calls));
                } else if of_target.is_importable || role == Role::Discardable {
                    work = work.saturating_add(of_target.work.min(self.import_limit) * calls);
                }
            }
            let is_worth_seeing = match (symbol.kind, symbol.inlining) {
                (Kind::Function, Inlining::Always) => true,
                (Kind::Function, Inlining::Maybe) => weight <= self.import_limit,
                (Kind::Constant, _) => {
                    weight <= CONSTANT_LIMIT && !symbol.is_externally_initialized
                }
                _ => false,
            };
            let own = &mut self.of[id];
            own.weight = weight.min(u32::MAX.into());
            own.work = work.min(u32::MAX.into());
            own.is_importable = is_worth_seeing
                && matches!(node.role, Role::Exported | Role::Internal)
                && !own.is_copied
                && !stays_home[id]
                && (symbol.inlining == Inlining::Always || !node.linked.linkage.is_interposable());
        }
    }
}

/// This is the reverse postorder from all that the library must keep.
fn needed_in_order(library: &Library) -> Vec<NodeId> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; library.nodes.len()];
    for (root, node) in library.nodes.iter().enumerate() {
        if !matches!(node.role, Role::Exported | Role::List) || is_seen[root] {
            continue;
        }
        is_seen[root] = true;
        let mut path = vec![(root, node.needs())];
        while let Some((id, needs)) = path.last_mut() {
            match needs
                .find(|&target| !is_seen[target] && library.nodes[target].role != Role::Undefined)
            {
                Some(target) => {
                    is_seen[target] = true;
                    path.push((target, library.nodes[target].needs()));
                }
                None => {
                    order.push(*id);
                    path.pop();
                }
            }
        }
    }
    order.reverse();
    order
}
