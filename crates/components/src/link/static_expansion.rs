//! Replaces an archive's dependency on an umbrella by the archives whose symbols it uses, so that
//! it can be linked statically.

use crate::graph::{Graph, Id};
#[cfg(feature = "symbols")]
use crate::symbols::uses::{MissingArchive, read_uses};
use crate::{ErrorKind, Llvm, Result};

/// `llvm` with the umbrellas replaced for `roots` and all that they need. `None` if there is
/// nothing to replace, or if it is a catalog that does not record it.
pub(crate) fn expanded(llvm: &Llvm, roots: &[Id]) -> Result<Option<Llvm>> {
    let mut result: Option<Llvm> = None;
    // What an archive turns out to use may be built against an umbrella in its turn.
    loop {
        let current = result.as_ref().unwrap_or(llvm);
        let graph = &current.components.graph;
        let mut to_expand = graph.link_order(roots)?;
        to_expand.retain(|&id| graph.is_built_against_umbrella(id));
        to_expand.retain(|&id| graph[id].uses.is_some() || !llvm.is_catalog());
        if to_expand.is_empty() {
            return Ok(result);
        }
        // The answer for each archive must not depend on which others were expanded before it.
        let uses = uses_of(llvm, &to_expand)?;
        let graph = &mut result.get_or_insert_with(|| llvm.clone()).components.graph;
        for (id, used) in to_expand.into_iter().zip(uses) {
            replace_umbrellas(graph, id, &used);
        }
    }
}

/// `llvm` with the dependencies of those archives for which the files list none, as for
/// `MLIRTableGen`. `None` if `roots` need no such archive.
pub(super) fn with_unlisted_dependencies(llvm: &Llvm, roots: &[Id]) -> Result<Option<Llvm>> {
    let graph = &llvm.components.graph;
    let mut unlisted = graph.link_order(roots)?;
    unlisted.retain(|&id| graph.lists_no_dependencies(id));
    if unlisted.is_empty() {
        return Ok(None);
    }
    let uses = match uses_of(llvm, &unlisted) {
        // Without the feature that reads symbols, the files are taken at their word.
        Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(None),
        uses => uses?,
    };
    let mut completed = llvm.clone();
    for (id, used) in unlisted.into_iter().zip(uses) {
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
    return read_uses(llvm, ids, MissingArchive::IsAnError);
    #[cfg(not(feature = "symbols"))]
    return Err(crate::model::missing::symbols_feature(&graph[ids[0]]));
}

fn replace_umbrellas(graph: &mut Graph, library: Id, used: &[Id]) {
    let mut dependencies = graph.dependencies(library);
    dependencies.retain(|&id| !graph[id].is_umbrella());
    graph.set_dependencies(library, &dependencies);
    graph.add_uses(library, used);
}

#[cfg(all(feature = "catalog", feature = "symbols"))]
impl Llvm {
    /// Reads now what a static or a shared link of the packages would read from their symbols, so
    /// that [`Llvm::to_catalog`] records it.
    pub fn read_symbols(&mut self) -> Result<()> {
        use crate::Linkage;
        use crate::graph::libraries::LibraryKind;
        use crate::model::library_files;
        use crate::symbols::umbrella_contents::archives_in;

        if self.is_catalog() {
            return Ok(());
        }
        let graph = &self.components.graph;
        let mut archives = graph.link_order(&Vec::from_iter(graph.ids()))?;
        archives.retain(|&id| graph[id].kind != LibraryKind::Shared);
        let mut to_expand = Vec::new();
        for &id in &archives {
            let has_no_file = graph[id].kind == LibraryKind::Interface;
            if (graph.is_built_against_umbrella(id) || graph.lists_no_dependencies(id))
                && (has_no_file || library_files::file_of(self, id, Linkage::Static)?.is_some())
            {
                to_expand.push(id);
            }
        }
        let uses = read_uses(self, &to_expand, MissingArchive::IsAnError)?;
        let mut in_umbrellas = Vec::new();
        for package in &self.packages {
            if let Some(umbrella) = graph.umbrella_of(package.name()) {
                let mut own = archives.clone();
                own.retain(|&id| graph[id].package() == Some(package.name()));
                in_umbrellas.extend(archives_in(self, umbrella, &own)?);
            }
        }

        let graph = &mut self.components.graph;
        for (id, used) in to_expand.into_iter().zip(uses) {
            graph[id].uses = Some(used);
        }
        for id in in_umbrellas {
            graph[id].is_in_umbrella = true;
        }
        Ok(())
    }
}
