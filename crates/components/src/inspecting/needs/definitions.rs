//! Goes through the symbols of all of an LLVM's libraries.

use super::symbol_names::undecorated;
use crate::inspecting::index;
use crate::linking::{files, missing};
use crate::names::graph::Id;
use crate::{Components, Error, ErrorKind, Llvm, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    GoOn,
    /// The current library is finished, and no other is read.
    Enough,
}

/// Visits each symbol of each installed library, from the bottom of the graph up. If it gets to the
/// end, it returns the components that are not installed.
pub(super) fn each_definition(
    llvm: &Llvm,
    mut visit: impl FnMut(Id, &[u8]) -> Progress,
) -> Result<Vec<Id>> {
    let lib_dir = llvm.installation()?.lib_dir();
    let graph = &llvm.components.graph;
    let linkage = llvm.components.linkage();
    let mut not_installed = Vec::new();
    let mut installed = 0;
    for id in bottom_up(&llvm.components)? {
        let file = files::file_of(llvm, id, linkage)?.filter(|file| file.linkage == linkage);
        let Some(path) = file.and_then(|file| file.path) else {
            if graph[id].is_component() || graph[id].name() == "Polly" {
                not_installed.push(id);
            }
            continue;
        };
        let mut progress = Progress::GoOn;
        index::defined_in(&path, linkage, |name| {
            progress = visit(id, undecorated(name));
        })?;
        if progress == Progress::Enough {
            return Ok(Vec::new());
        }
        installed += 1;
    }
    if not_installed.len() > installed {
        let problem = format!(
            "{} lacks the component libraries, which tell what defines a symbol",
            lib_dir.display()
        );
        let install = missing::package_advice(llvm, &graph.libraries(&not_installed));
        return Err(Error::new(ErrorKind::MissingLibrary, problem)
            .advise_below(format!("link with --link-shared, or {install}")));
    }
    Ok(not_installed)
}

/// The libraries that have a name to ask for. Components come first, by the length of their longest
/// chain of dependencies.
fn bottom_up(components: &Components) -> Result<Vec<Id>> {
    let graph = &components.graph;
    let mut order = graph.link_order(&Vec::from_iter(graph.ids()))?;
    let mut heights = vec![0; graph.len()];
    for &id in order.iter().rev() {
        for below in graph.dependencies(id) {
            heights[id.index()] = heights[id.index()].max(heights[below.index()] + 1);
        }
    }
    // `LTO` and `Remarks` repeat what components define, under names that those have too.
    order.retain(|&id| components.library(&graph[id].component()) == Some(id));
    order.sort_by_cached_key(|&id| (!graph[id].is_component(), heights[id.index()], id));
    Ok(order)
}
