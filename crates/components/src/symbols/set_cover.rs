//! Picks few libraries that between them bring in a definer of every symbol.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::Result;
use crate::graph::{Graph, Id, LibraryKind};

/// Each of `choices` lists the definers of one symbol. No library of the result could be left out.
///
/// The choice is greedy. A symbol with one definer leaves no choice and often settles the others,
/// so those with the fewest definers go first.
pub(crate) fn fewest<'a>(
    graph: &Graph,
    choices: impl Iterator<Item = &'a [Id]>,
) -> Result<Vec<Id>> {
    let choices: BTreeSet<&[Id]> = choices.collect();
    let mut choices = Vec::from_iter(choices);
    choices.sort_by_key(|definers| definers.len());

    let mut chosen = Vec::new();
    let mut covered = HashSet::default();
    for definers in &choices {
        if !has_any(&covered, definers) {
            chosen.extend(cheapest(graph, definers, &covered)?);
            covered = closure(graph, &chosen)?;
        }
    }
    // A later choice may have made an earlier one needless.
    for id in chosen.clone() {
        let mut others = chosen.clone();
        others.retain(|&other| other != id);
        let covered = closure(graph, &others)?;
        if choices.iter().all(|definers| has_any(&covered, definers)) {
            chosen = others;
        }
    }
    Ok(chosen)
}

/// A component if there is one, or else an archive, and among those the one that adds the fewest
/// libraries.
fn cheapest(graph: &Graph, definers: &[Id], covered: &HashSet<Id>) -> Result<Option<Id>> {
    let mut ranked = Vec::new();
    for &id in definers {
        let added = closure(graph, &[id])?.difference(covered).count();
        let is_shared = graph[id].kind == LibraryKind::Shared;
        ranked.push((!graph[id].is_component(), is_shared, added, id));
    }
    Ok(ranked.into_iter().min().map(|(.., id)| id))
}

fn closure(graph: &Graph, ids: &[Id]) -> Result<HashSet<Id>> {
    Ok(graph.link_order(ids)?.into_iter().collect())
}

fn has_any(covered: &HashSet<Id>, definers: &[Id]) -> bool {
    definers.iter().any(|id| covered.contains(id))
}
