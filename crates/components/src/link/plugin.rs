//! The line for a plugin, which must use the LLVM of the program that loads it.
//!
//! It has only the shared libraries that LLVM's own tools load too. Every other symbol stays
//! undefined, and the loader finds it in the host.

use super::roots::Roots;
use crate::graph::{Id, LibraryKind};
use crate::link::system::line::SystemLine;
use crate::model::{library_files, missing};
use crate::{
    ConfigValue, Library, LibraryFile, LinkLine, LinkMode, Linkage, Llvm, Platform, Request, Result,
};

pub(super) fn line(llvm: &Llvm, request: &Request) -> Result<LinkLine> {
    llvm.check(&[ConfigValue::Libllvm])?;
    let roots = Roots::of(request, &llvm.components, |_| Ok(true))?;
    let order = llvm.components.graph.link_order(&roots.all)?;
    let libraries = shared_with_host(llvm, &order, request.mode)?;
    let mut line = LinkLine::new(llvm, Linkage::Shared, &order);
    line.warnings = warnings(llvm, &libraries);
    line.search_dirs = SystemLine::default().search_dirs(llvm);
    line.libraries = libraries;
    line.skipped = roots.skipped;
    Ok(line)
}

/// [`LinkMode::Shared`] says that the host loads libLLVM and the umbrellas, whatever LLVM's own
/// tools do.
fn shared_with_host(llvm: &Llvm, order: &[Id], mode: LinkMode) -> Result<Vec<LibraryFile>> {
    let graph = &llvm.components.graph;
    let mut ids = order.to_vec();
    // No host has MLIR's C interface, which only wraps the rest and has no state of its own.
    let is_wrapper =
        |library: &Library| library.package.is_some() && library.name().contains("CAPI");
    ids.retain(|&id| {
        let library = &graph[id];
        (library.kind == LibraryKind::Shared && !library.is_umbrella()) || is_wrapper(library)
    });
    for package in llvm.packages_of(order) {
        if package.prefers_umbrella || mode == LinkMode::Shared {
            ids.extend(graph.umbrella_of(package.name()));
        }
    }
    let mut libraries = Vec::new();
    for id in ids {
        libraries.extend(library_files::file_of(llvm, id, Linkage::Shared)?);
    }
    if llvm.components.linkage() == Linkage::Static {
        if mode == LinkMode::Shared {
            libraries.push(missing::required_libllvm(llvm)?);
        } else if llvm.settings.prefers_libllvm {
            libraries.extend(llvm.libllvm()?);
        }
    }
    Ok(libraries)
}

fn warnings(llvm: &Llvm, libraries: &[LibraryFile]) -> Vec<String> {
    let mut warnings = Vec::new();
    if !llvm.settings.plugins {
        warnings.push(format!(
            "the tools of this LLVM {} cannot load plugins, as it was built with \
             LLVM_ENABLE_PLUGINS off; use another build as the host",
            llvm.version()
        ));
    }
    if libraries.is_empty() && matches!(llvm.settings.platform, Platform::Msvc | Platform::MinGw) {
        let warning = "a DLL cannot leave symbols to its host; \
                       link the import library of the program that loads it, such as opt.lib";
        warnings.push(warning.to_owned());
    }
    warnings
}
