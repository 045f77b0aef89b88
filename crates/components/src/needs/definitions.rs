//! Goes through the symbols of all of an LLVM's libraries.

use crate::graph::{Id, LibraryKind};
use crate::model::{library_files, missing};
use crate::symbols::libraries::{bottom_up, defined_in, undecorated};
use crate::symbols::umbrella_contents::has_archives;
use crate::{Error, ErrorKind, Llvm, Result};

/// Visits each symbol of each installed library, from the bottom of the graph up. If it gets to the
/// end, it returns the libraries that are not installed.
///
/// `visit` returns whether it has seen enough. The current library is then the last.
pub(super) fn each_definition(
    llvm: &Llvm,
    mut visit: impl FnMut(Id, &[u8]) -> bool,
) -> Result<Vec<Id>> {
    let lib_dir = llvm.installation()?.lib_dir();
    let graph = &llvm.components.graph;
    let linkage = llvm.components.linkage();
    let mut not_installed = Vec::new();
    let mut installed = 0;
    for id in libraries_to_read(llvm)? {
        let library = &graph[id];
        // A package may have a shared library beside its archives, as Clang has for its C
        // interface.
        let file = library_files::file_of(llvm, id, linkage)?;
        let file = file.filter(|file| file.linkage == linkage || library.package.is_some());
        let Some(path) = file.and_then(|file| file.path) else {
            let is_archive_of_package =
                library.package.is_some() && library.kind == LibraryKind::Static;
            if library.is_component() || library.name() == "Polly" || is_archive_of_package {
                not_installed.push(id);
            }
            continue;
        };
        let mut is_enough = false;
        defined_in(&path, |name| is_enough = visit(id, undecorated(name)))?;
        if is_enough {
            return Ok(Vec::new());
        }
        installed += usize::from(library.package.is_none());
    }
    let of_llvm = not_installed
        .iter()
        .filter(|&&id| graph[id].package.is_none());
    if of_llvm.count() > installed {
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

/// The libraries that have a name to ask for, from the bottom of the graph up.
fn libraries_to_read(llvm: &Llvm) -> Result<Vec<Id>> {
    let components = &llvm.components;
    let graph = &components.graph;
    let mut order = bottom_up(graph)?;
    // `LTO` and `Remarks` repeat what components define, under names that those have too.
    order.retain(|&id| components.library(&graph[id].component().to_ascii_lowercase()) == Some(id));
    // So does an umbrella, which is the answer only where a package has no archives.
    for package in llvm.packages() {
        if let Some(umbrella) = graph.umbrella_of(package.name())
            && has_archives(llvm, umbrella)?
        {
            order.retain(|&id| id != umbrella);
        }
    }
    Ok(order)
}
