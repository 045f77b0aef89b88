//! Decides which packages are linked through their umbrellas, `clang-cpp` and `MLIR`.
//!
//! An umbrella and an archive that it holds must never be on one line, since the program would then
//! have that archive's global state twice.

use foldhash::HashSet;

use crate::graph::{Id, LibraryKind};
use crate::model::library_files;
use crate::{LinkMode, Linkage, Llvm, Result};

#[derive(Default)]
pub(super) struct Umbrellas {
    /// Those that the line needs.
    pub ids: Vec<Id>,
    /// The libraries whose code is in them.
    pub contents: HashSet<Id>,
}

impl Umbrellas {
    /// `order` has the libraries that a request needs.
    pub fn choose(llvm: &Llvm, order: &[Id], mode: LinkMode) -> Result<Self> {
        let graph = &llvm.components.graph;
        let mut chosen = Self::default();
        for package in llvm.packages_of(order) {
            let Some(umbrella) = graph.umbrella_of(package.name()) else {
                continue;
            };
            let mut archives = order.to_vec();
            archives.retain(|&id| graph[id].package() == Some(package.name()));
            archives.retain(|&id| graph[id].kind == LibraryKind::Static);
            if !order.contains(&umbrella) && !is_preferred(llvm, umbrella, &archives, mode)? {
                continue;
            }
            let contents = contents_of(llvm, umbrella, &archives)?;
            if !contents.is_empty() {
                chosen.ids.push(umbrella);
                chosen.contents.extend(contents);
            }
        }
        Ok(chosen)
    }
}

/// Whether to take an umbrella that nothing on the line asks for.
fn is_preferred(llvm: &Llvm, umbrella: Id, archives: &[Id], mode: LinkMode) -> Result<bool> {
    // An umbrella that does not load libLLVM has a copy of LLVM inside.
    if mode == LinkMode::Static || !llvm.settings.prefers_libllvm {
        return Ok(false);
    }
    if mode == LinkMode::Shared {
        return Ok(library_files::file_of(llvm, umbrella, Linkage::Shared)?.is_some());
    }
    // As for LLVM, the umbrella stands in where no archives are shipped. It then has its usual
    // name, which only a development package gives it.
    for &id in archives {
        if library_files::file_of(llvm, id, Linkage::Static)?.is_some() {
            return Ok(false);
        }
    }
    Ok(library_files::under_usual_name(llvm, umbrella, Linkage::Shared).is_some())
}

/// Those of `archives` that the umbrella holds.
fn contents_of(llvm: &Llvm, umbrella: Id, archives: &[Id]) -> Result<Vec<Id>> {
    if archives.is_empty() || llvm.is_catalog() {
        let mut contents = archives.to_vec();
        contents.retain(|&id| llvm.components.graph[id].is_in_umbrella);
        return Ok(contents);
    }
    #[cfg(feature = "symbols")]
    return crate::symbols::umbrella_contents::archives_in(llvm, umbrella, archives);
    #[cfg(not(feature = "symbols"))]
    return Err(crate::model::missing::symbols_feature(
        &llvm.components.graph[umbrella],
    ));
}
