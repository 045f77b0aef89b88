//! Which file each library has.

use crate::names::graph::{Id, LIBLLVM, LibraryKind};
use crate::{Library, LibraryFile, Linkage, Llvm, Result};

pub(crate) fn libllvm(llvm: &Llvm) -> Result<Option<LibraryFile>> {
    if llvm.is_catalog() && !llvm.components.libraries().any(Library::is_libllvm) {
        return Ok(None);
    }
    for name in libllvm_names(llvm) {
        if let Some(file) = under_usual_name(llvm, &name, Linkage::Shared) {
            return Ok(Some(file));
        }
    }
    as_recorded(llvm, LIBLLVM, Linkage::Shared)
}

/// The names that libLLVM goes by, the most specific first.
pub(crate) fn libllvm_names(llvm: &Llvm) -> [String; 3] {
    let major = llvm.version().major();
    let suffix = llvm.version().suffix();
    [
        format!("{LIBLLVM}-{major}"),
        format!("{LIBLLVM}-{major}{suffix}"),
        LIBLLVM.to_owned(),
    ]
}

/// A library's file, if it is installed. An archive serves any link, but a component's shared
/// library only one for which shared libraries are `wanted`.
pub(crate) fn file_of(llvm: &Llvm, id: Id, wanted: Linkage) -> Result<Option<LibraryFile>> {
    let library = &llvm.components.graph[id];
    if library.is_libllvm() {
        return libllvm(llvm);
    }
    let linkage = match library.kind {
        LibraryKind::Static => Linkage::Static,
        LibraryKind::Shared if wanted == Linkage::Shared || !library.is_component() => {
            Linkage::Shared
        }
        LibraryKind::Shared | LibraryKind::Interface | LibraryKind::Unexported => return Ok(None),
    };
    match under_usual_name(llvm, library.name(), linkage) {
        Some(file) => Ok(Some(file)),
        None => as_recorded(llvm, library.name(), linkage),
    }
}

/// Whether most components are installed as libraries of this kind.
pub(crate) fn ships(llvm: &Llvm, linkage: Linkage) -> Result<bool> {
    let graph = &llvm.components.graph;
    let mut installed = 0;
    let mut missing = 0;
    for id in graph.ids().filter(|&id| graph[id].is_component()) {
        match file_of(llvm, id, linkage)? {
            Some(_) => installed += 1,
            None => missing += 1,
        }
    }
    Ok(installed > missing)
}

/// The file that the library `name` would have by the platform's convention.
pub(super) fn usual_file(llvm: &Llvm, name: &str, linkage: Linkage) -> LibraryFile {
    let file_name = llvm.settings.platform.file_name(name, linkage);
    let installation = llvm.installation.as_ref();
    LibraryFile {
        name: name.to_owned(),
        path: installation.map(|installation| installation.lib_dir().join(&file_name)),
        file_name,
        linkage,
        found_by_name: true,
    }
}

/// The usual file, if it exists. In a catalog every file is taken to.
fn under_usual_name(llvm: &Llvm, name: &str, linkage: Linkage) -> Option<LibraryFile> {
    let mut file = usual_file(llvm, name, linkage);
    if let Some(installation) = &llvm.installation
        && let Some(usual) = &file.path
    {
        let path = installation.root.reach(usual)?;
        file.found_by_name = path.as_os_str() == usual.as_os_str();
        file.path = Some(path);
    }
    Some(file)
}

/// The file that the CMake package records for a library, if it exists.
fn as_recorded(llvm: &Llvm, name: &str, linkage: Linkage) -> Result<Option<LibraryFile>> {
    let installation = llvm.installation()?;
    let Some(path) = installation.exported_file(name, &llvm.settings.build_type)? else {
        return Ok(None);
    };
    let Some(file_name) = path.file_name() else {
        return Ok(None);
    };
    Ok(Some(LibraryFile {
        name: name.to_owned(),
        file_name: file_name.to_string_lossy().into_owned(),
        path: Some(path),
        linkage,
        found_by_name: false,
    }))
}
