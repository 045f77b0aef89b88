//! Which file each library has.

use std::path::PathBuf;

use crate::graph::{Id, LIBLLVM, LibraryKind};
use crate::{Installation, Library, Linkage, Llvm, Platform, Result};

/// One of LLVM's libraries on a link line, or one of a package's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LibraryFile {
    /// Its name without the platform's affixes, such as `LLVMCore` or `LLVM-19`.
    pub name: String,
    /// The name of its file.
    pub file_name: String,
    /// Its file. `None` in a catalog.
    pub path: Option<PathBuf>,
    /// Its kind.
    pub linkage: Linkage,
    /// Whether a linker finds it by `name` in LLVM's library folder. If not, it needs `path`.
    pub found_by_name: bool,
}

impl Llvm {
    /// libLLVM, the shared library of all components, if it is installed.
    pub fn libllvm(&self) -> Result<Option<LibraryFile>> {
        if self.is_catalog() && !self.components.libraries().any(Library::is_libllvm) {
            return Ok(None);
        }
        let folder = LibraryDir::of_llvm(self);
        for name in libllvm_names(self) {
            if let Some(file) = folder.existing(&name, Linkage::Shared) {
                return Ok(Some(file));
            }
        }
        folder.as_recorded(LIBLLVM, Linkage::Shared)
    }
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
        return llvm.libllvm();
    }
    let linkage = match library.kind {
        LibraryKind::Static => Linkage::Static,
        LibraryKind::Shared if wanted == Linkage::Shared || !library.is_component() => {
            Linkage::Shared
        }
        LibraryKind::Shared | LibraryKind::Interface | LibraryKind::Unexported => return Ok(None),
    };
    match under_usual_name(llvm, id, linkage) {
        Some(file) => Ok(Some(file)),
        None => LibraryDir::of(llvm, library).as_recorded(library.name(), linkage),
    }
}

/// The path of that file. There is none in a catalog.
pub(crate) fn path_of(llvm: &Llvm, id: Id, wanted: Linkage) -> Result<Option<PathBuf>> {
    Ok(file_of(llvm, id, wanted)?.and_then(|file| file.path))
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

/// The file that a library would have by the platform's convention.
pub(crate) fn usual_file(llvm: &Llvm, library: &Library, linkage: Linkage) -> LibraryFile {
    LibraryDir::of(llvm, library).usual(link_name(llvm, library), linkage)
}

/// That file, if it exists. In a catalog every file is taken to.
pub(crate) fn under_usual_name(llvm: &Llvm, id: Id, linkage: Linkage) -> Option<LibraryFile> {
    let library = &llvm.components.graph[id];
    LibraryDir::of(llvm, library).existing(link_name(llvm, library), linkage)
}

/// The target `libclang` is the library `clang`, except to Microsoft's linker.
fn link_name<'a>(llvm: &Llvm, library: &'a Library) -> &'a str {
    match library.name().strip_prefix("lib") {
        Some(rest) if library.package.is_some() && llvm.settings.platform != Platform::Msvc => rest,
        _ => library.name(),
    }
}

/// The folder that a library belongs in: LLVM's or a package's.
struct LibraryDir<'a> {
    llvm: &'a Llvm,
    /// `None` in a catalog.
    installation: Option<&'a Installation>,
    /// Whether its libraries are in LLVM's library folder, which the linker is told to search.
    is_searched: bool,
}

impl<'a> LibraryDir<'a> {
    fn of_llvm(llvm: &'a Llvm) -> Self {
        Self {
            llvm,
            installation: llvm.installation.as_ref(),
            is_searched: true,
        }
    }

    fn of(llvm: &'a Llvm, library: &Library) -> Self {
        if library.package.is_none() {
            return Self::of_llvm(llvm);
        }
        let installation = llvm.installation_of(library);
        let of_llvm = llvm.installation.as_ref().map(Installation::lib_dir);
        Self {
            llvm,
            installation,
            is_searched: installation.map(Installation::lib_dir) == of_llvm,
        }
    }

    fn usual(&self, name: &str, linkage: Linkage) -> LibraryFile {
        let file_name = self.llvm.settings.platform.file_name(name, linkage);
        LibraryFile {
            name: name.to_owned(),
            path: self.installation.map(|one| one.lib_dir().join(&file_name)),
            file_name,
            linkage,
            found_by_name: self.is_searched,
        }
    }

    fn existing(&self, name: &str, linkage: Linkage) -> Option<LibraryFile> {
        let mut file = self.usual(name, linkage);
        if let Some(installation) = self.installation
            && let Some(usual) = &file.path
        {
            let path = installation.root.reach(usual)?;
            file.found_by_name &= path.as_os_str() == usual.as_os_str();
            file.path = Some(path);
        }
        Some(file)
    }

    /// The file that the CMake package records for a library, if it exists.
    fn as_recorded(&self, name: &str, linkage: Linkage) -> Result<Option<LibraryFile>> {
        let Some(installation) = self.installation else {
            return Ok(None);
        };
        let Some(path) = installation.exported_file(name, &self.llvm.settings.build_type)? else {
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
}
