//! Finds out which archives an umbrella holds. No package file says so.
//!
//! An umbrella has all of an archive or none of it, so one symbol of the archive tells. It also has
//! all that such an archive depends on, so few archives need be opened.

use std::path::Path;

use foldhash::HashSet;
use llvm_components_symbols::{Exports, Reader};

use super::libraries::{archive_of, installed_error};
use crate::graph::Id;
use crate::model::library_files;
use crate::{Linkage, Llvm, Result};

/// Those of `archives` that the umbrella holds. They must be in link order.
pub(crate) fn archives_in(llvm: &Llvm, umbrella: Id, archives: &[Id]) -> Result<Vec<Id>> {
    let graph = &llvm.components.graph;
    let Some(path) = library_files::path_of(llvm, umbrella, Linkage::Shared)? else {
        return Ok(Vec::new());
    };
    let mut exports = Exports::open(path).map_err(installed_error)?;

    let mut contents = HashSet::default();
    for &id in archives {
        if contents.contains(&id) || graph.link_order(&[id])?.contains(&umbrella) {
            continue;
        }
        match archive_of(llvm, id)? {
            Some(archive) if is_in(&archive, &mut exports)? => {
                contents.extend(graph.link_order(&[id])?)
            }
            // Where a package ships no archives, the umbrella is the only way to link it.
            None if !has_archives(llvm, umbrella)? => contents.extend(archives),
            _ => {}
        }
    }
    let mut result = Vec::new();
    for &id in archives {
        if contents.contains(&id) && !graph.link_order(&[id])?.contains(&umbrella) {
            result.push(id);
        }
    }
    Ok(result)
}

/// Whether the package of this library has any archive installed.
pub(crate) fn has_archives(llvm: &Llvm, library: Id) -> Result<bool> {
    let graph = &llvm.components.graph;
    for id in graph.ids_of(graph[library].package().unwrap_or_default()) {
        if archive_of(llvm, id)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the first symbol that only this archive can define is among `exports`.
fn is_in(archive: &Path, exports: &mut Exports) -> Result<bool> {
    let mut reader = Reader::open(archive).map_err(installed_error)?;
    while let Some(module) = reader.next_module().map_err(installed_error)? {
        for symbol in &module.symbols {
            if symbol.is_defined && !symbol.is_weak && !symbol.is_hidden {
                return exports.contains(symbol.name).map_err(installed_error);
            }
        }
    }
    Ok(false)
}
