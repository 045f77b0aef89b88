//! Replaces an archive's dependency on an umbrella by the archives that it really uses, so that it
//! can be linked statically.

use crate::names::distinct;
use crate::names::graph::{Graph, Id};
use crate::{ErrorKind, Llvm, Result};

/// `llvm` with that done for `roots` and all that they need. `None` if there is nothing to replace,
/// or if it is a catalog that does not record it.
pub(crate) fn unfolded(llvm: &Llvm, roots: &[Id]) -> Result<Option<Llvm>> {
    let mut result: Option<Llvm> = None;
    // What an archive turns out to use may be built against an umbrella in its turn.
    loop {
        let current = result.as_ref().unwrap_or(llvm);
        let graph = &current.components.graph;
        let mut folded = graph.link_order(roots)?;
        folded.retain(|&id| graph.is_built_against_umbrella(id));
        folded.retain(|&id| graph[id].uses.is_some() || !llvm.is_catalog());
        if folded.is_empty() {
            return Ok(result);
        }
        // The answer for each archive must not depend on which others were unfolded before it.
        let uses = uses_of(llvm, &folded)?;
        let graph = &mut result.get_or_insert_with(|| llvm.clone()).components.graph;
        for (id, used) in folded.into_iter().zip(uses) {
            replace_umbrellas(graph, id, &used);
        }
    }
}

/// `llvm` with the dependencies of those archives for which the files list none, as for
/// `MLIRTableGen`. `None` if `roots` need no such archive.
pub(super) fn completed(llvm: &Llvm, roots: &[Id]) -> Result<Option<Llvm>> {
    let graph = &llvm.components.graph;
    let mut silent = graph.link_order(roots)?;
    silent.retain(|&id| graph.states_nothing(id));
    if silent.is_empty() {
        return Ok(None);
    }
    let uses = match uses_of(llvm, &silent) {
        // Without the feature that reads symbols, the files are taken at their word.
        Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(None),
        uses => uses?,
    };
    let mut completed = llvm.clone();
    for (id, used) in silent.into_iter().zip(uses) {
        replace_umbrellas(&mut completed.components.graph, id, &used);
    }
    Ok(Some(completed))
}

fn uses_of(llvm: &Llvm, ids: &[Id]) -> Result<Vec<Vec<Id>>> {
    let graph = &llvm.components.graph;
    if let Some(recorded) = ids.iter().map(|&id| graph[id].uses.clone()).collect() {
        return Ok(recorded);
    }
    #[cfg(feature = "symbols")]
    return crate::inspecting::read_uses(llvm, ids);
    #[cfg(not(feature = "symbols"))]
    return Err(super::missing::symbols_feature(&graph[ids[0]]));
}

fn replace_umbrellas(graph: &mut Graph, library: Id, used: &[Id]) {
    let mut dependencies = graph.dependencies(library);
    dependencies.retain(|&id| !graph[id].is_umbrella());
    graph.set_dependencies(library, &dependencies);
    add_uses(graph, library, used);
}

/// Makes `library` depend on the libraries whose symbols it uses.
pub(crate) fn add_uses(graph: &mut Graph, library: Id, used: &[Id]) {
    let mut dependencies = graph.dependencies(library);
    for &other in used {
        // A use of a library that itself needs this one has no place in a link order.
        if graph.shortest_chain(&[other], |id| id == library).is_none() {
            dependencies.push(other);
        }
    }
    graph.set_dependencies(library, &distinct(dependencies));
}

/// Records in the graph all that links would otherwise read from symbols, for a catalog.
#[cfg(all(feature = "catalog", feature = "symbols"))]
pub(crate) fn record_all(llvm: &mut Llvm) -> Result<()> {
    use crate::linking::files;
    use crate::names::graph::LibraryKind;

    let graph = &llvm.components.graph;
    let mut archives = graph.link_order(&Vec::from_iter(graph.ids()))?;
    archives.retain(|&id| graph[id].kind != LibraryKind::Shared);
    let mut folded = Vec::new();
    for &id in &archives {
        let has_no_file = graph[id].kind == LibraryKind::Interface;
        if (graph.is_built_against_umbrella(id) || graph.states_nothing(id))
            && (has_no_file || files::file_of(llvm, id, crate::Linkage::Static)?.is_some())
        {
            folded.push(id);
        }
    }
    let uses = crate::inspecting::read_uses(llvm, &folded)?;
    let mut held = Vec::new();
    for package in &llvm.packages {
        if let Some(umbrella) = graph.umbrella_of(package.name()) {
            let mut own = archives.clone();
            own.retain(|&id| graph[id].package() == Some(package.name()));
            held.extend(crate::inspecting::held_by(llvm, umbrella, &own)?);
        }
    }

    let graph = &mut llvm.components.graph;
    for (id, used) in folded.into_iter().zip(uses) {
        graph[id].uses = Some(used);
    }
    for id in held {
        graph[id].is_held = true;
    }
    Ok(())
}
