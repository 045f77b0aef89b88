//! Reads the symbols of an installation's own libraries.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use llvm_components_symbols::{self as symbols, Reader};
use memchr::memmem;

use super::qualified_name::qualified_name;
use crate::graph::{Graph, Id, LibraryKind, Project};
use crate::model::library_files;
use crate::{Error, ErrorKind, Linkage, Llvm, Result};

/// Visits the symbols that a library defines. Of an archive only the index is read.
pub(crate) fn defined_in(path: &Path, visit: impl FnMut(&[u8])) -> Result<()> {
    symbols::definitions(path, visit).map_err(installed_error)
}

/// The symbols that an archive needs from other libraries of LLVM or of a project on it.
pub(crate) fn undefined_in(path: &Path) -> Result<HashSet<Vec<u8>>> {
    let mut names = HashSet::default();
    let mut reader = Reader::open(path).map_err(installed_error)?;
    while let Some(module) = reader.next_module().map_err(installed_error)? {
        for symbol in &module.symbols {
            // A weak use links without a definition.
            let is_needed = !symbol.is_defined && !symbol.is_weak;
            if is_needed && !names.contains(symbol.name) && might_be_llvm_symbol(symbol.name) {
                names.insert(symbol.name.to_vec());
            }
        }
    }
    defined_in(path, |name| _ = names.remove(name))?;
    Ok(names)
}

/// The symbols that a library needs from the system.
#[cfg(feature = "catalog")]
pub(crate) fn foreign_symbols(path: &Path) -> Result<HashSet<String>> {
    let mut names = HashSet::default();
    let mut reader = Reader::open(path).map_err(installed_error)?;
    while let Some(module) = reader.next_module().map_err(installed_error)? {
        for symbol in &module.symbols {
            if !symbol.is_defined && !mentions_llvm(symbol.name) {
                names.insert(String::from_utf8_lossy(undecorated(symbol.name)).into_owned());
            }
        }
    }
    Ok(names)
}

/// Whether a symbol may come from LLVM or a project on it, and not from the C or C++ library.
/// Their archives also hold copies of inline functions from `std`, which must not call for them.
pub(crate) fn might_be_llvm_symbol(name: &[u8]) -> bool {
    if mentions_llvm(name) {
        return true;
    }
    // Another project may use any C++ namespace.
    let name = String::from_utf8_lossy(undecorated(name));
    if !name.starts_with("_Z") && !name.starts_with('?') && !name.contains("::") {
        return false;
    }
    let outermost = qualified_name(&name).first().copied();
    outermost.is_some_and(|part| part != "std" && !part.starts_with("__"))
}

pub(crate) fn mentions_llvm(name: &[u8]) -> bool {
    const MARKS: [&str; 6] = ["llvm", "LLVM", "clang", "mlir", "polly", "Polly"];
    let name = undecorated(name);
    MARKS
        .iter()
        .any(|mark| memmem::find(name, mark.as_bytes()).is_some())
        || name.starts_with(b"isl_")
        || name.starts_with(b"__jit_debug")
        || str::from_utf8(name).is_ok_and(|name| Project::of_c_symbol(name).is_some())
}

/// A name without what Mach-O, 32-bit COFF and DLL imports put before it.
pub(crate) fn undecorated(name: &[u8]) -> &[u8] {
    const STARTS: [&str; 10] = [
        "_Z",
        "_Fortran",
        "CFI_",
        "circt",
        "LLVM",
        "llvm",
        "clang_",
        "mlir",
        "isl_",
        "__jit_debug",
    ];
    let name = name.strip_prefix(b"__imp_").unwrap_or(name);
    // The format is not known here, so an underscore is dropped only before one of those.
    match name.strip_prefix(b"_") {
        Some(rest)
            if STARTS
                .iter()
                .any(|start| rest.starts_with(start.as_bytes())) =>
        {
            rest
        }
        _ => name,
    }
}

/// A library's archive, if it has one and that is installed.
pub(crate) fn archive_of(llvm: &Llvm, id: Id) -> Result<Option<PathBuf>> {
    if llvm.components.graph[id].kind != LibraryKind::Static {
        return Ok(None);
    }
    library_files::path_of(llvm, id, Linkage::Static)
}

/// All libraries. Components come first, by the length of their longest chain of dependencies.
pub(crate) fn bottom_up(graph: &Graph) -> Result<Vec<Id>> {
    let mut order = graph.link_order(&Vec::from_iter(graph.ids()))?;
    let mut heights = vec![0; graph.len()];
    for &id in order.iter().rev() {
        for below in graph.dependencies(id) {
            heights[id.index()] = heights[id.index()].max(heights[below.index()] + 1);
        }
    }
    order.sort_by_cached_key(|&id| {
        let library = &graph[id];
        let is_shared = library.kind == LibraryKind::Shared;
        (!library.is_component(), is_shared, heights[id.index()], id)
    });
    Ok(order)
}

/// The reader's error, for a file that the user made.
pub(crate) fn error_of(cause: symbols::Error) -> Error {
    reworded(&cause, cause.problem(), cause.advice()).caused_by(cause)
}

/// The reader's error, for a file that was installed.
pub(super) fn installed_error(cause: symbols::Error) -> Error {
    use symbols::ErrorKind::{Damaged, UnknownFormat};
    match (cause.kind(), cause.file()) {
        (Damaged | UnknownFormat, Some(file)) => {
            let problem = format!("{} is damaged", file.display());
            reworded(&cause, &problem, Some("install this LLVM again"))
        }
        _ => error_of(cause),
    }
}

pub(crate) fn reworded(cause: &symbols::Error, problem: &str, advice: Option<&str>) -> Error {
    let mut error = match cause.kind() {
        symbols::ErrorKind::Io => Error::new(ErrorKind::Io, problem),
        _ => Error::malformed(problem),
    };
    if let Some(file) = cause.file() {
        error = error.about(file);
    }
    if let Some(advice) = advice {
        error = error.advise(advice);
    }
    error
}
