//! Which file each library has, and what to say when it has none.

use std::path::PathBuf;

use crate::error::abridged;
use crate::graph::{Id, Kind, LIBLLVM};
use crate::{Error, ErrorKind, Library, LibraryFile, Linkage, Llvm, Result};

impl Llvm {
    /// libLLVM, the shared library of all components, if it is installed.
    pub fn libllvm(&self) -> Result<Option<LibraryFile>> {
        if self.is_catalog()
            && !self
                .components
                .libraries()
                .any(|library| library.name == LIBLLVM)
        {
            return Ok(None);
        }
        match self
            .libllvm_names()
            .iter()
            .find_map(|name| self.file_named(name, Linkage::Shared))
        {
            None => self.exported_file(LIBLLVM, Linkage::Shared),
            found => Ok(found),
        }
    }

    /// The names that libLLVM goes by, the most specific first.
    pub(crate) fn libllvm_names(&self) -> [String; 3] {
        let (major, suffix) = (self.version().major(), self.version().suffix());
        [
            format!("{LIBLLVM}-{major}"),
            format!("{LIBLLVM}-{major}{suffix}"),
            LIBLLVM.to_owned(),
        ]
    }

    /// A library's file, if it is installed. A component's must be of the kind `wanted`.
    pub(crate) fn file(&self, id: Id, wanted: Linkage) -> Result<Option<LibraryFile>> {
        let library = &self.components.graph[id];
        let linkage = match library.kind {
            _ if library.name == LIBLLVM => return self.libllvm(),
            Kind::Static => Linkage::Static,
            Kind::Shared if wanted == Linkage::Shared || !library.is_component() => Linkage::Shared,
            Kind::Shared | Kind::Interface | Kind::Unexported => return Ok(None),
        };
        match self.file_named(&library.name, linkage) {
            None => self.exported_file(&library.name, linkage),
            found => Ok(found),
        }
    }

    /// Whether most components are installed as libraries of this kind.
    pub(crate) fn ships(&self, linkage: Linkage) -> Result<bool> {
        let graph = &self.components.graph;
        let files = graph
            .ids()
            .filter(|&id| graph[id].is_component())
            .map(|id| self.file(id, linkage));
        let files = files.collect::<Result<Vec<_>>>()?;
        Ok(2 * files.iter().flatten().count() > files.len())
    }

    /// The file that the library `name` would have by the platform's convention.
    pub(crate) fn usual_file(&self, name: &str, linkage: Linkage) -> LibraryFile {
        let file_name = self.settings.platform.file_name(name, linkage);
        let path = self
            .installation
            .as_ref()
            .map(|installation| installation.lib_dir().join(&file_name));
        LibraryFile {
            name: name.to_owned(),
            file_name,
            path,
            linkage,
            found_by_name: true,
        }
    }

    fn file_named(&self, name: &str, linkage: Linkage) -> Option<LibraryFile> {
        let mut file = self.usual_file(name, linkage);
        if let (Some(installation), Some(usual)) = (&self.installation, &mut file.path) {
            let path = installation.root.reach(usual)?;
            file.found_by_name = path.as_os_str() == usual.as_os_str();
            *usual = path;
        }
        Some(file)
    }

    fn exported_file(&self, name: &str, linkage: Linkage) -> Result<Option<LibraryFile>> {
        let file = |path: PathBuf| {
            let file_name = path.file_name()?.to_string_lossy().into_owned();
            Some(LibraryFile {
                name: name.to_owned(),
                file_name,
                path: Some(path),
                linkage,
                found_by_name: false,
            })
        };
        Ok(self
            .installation()?
            .exported_file(name, &self.settings.build_type)?
            .and_then(file))
    }

    fn library_place(&self) -> String {
        self.installation
            .as_ref()
            .map_or("this catalog".into(), |found| {
                found.lib_dir().display().to_string()
            })
    }

    pub(crate) fn missing(&self, missing: &[Id], linkage: Linkage, shared_works: bool) -> Error {
        let libraries: Vec<&Library> = missing
            .iter()
            .map(|&id| &self.components.graph[id])
            .collect();
        let files: Vec<String> = libraries
            .iter()
            .map(|library| self.settings.platform.file_name(&library.name, linkage))
            .collect();
        let (folder, files, advice) = (
            self.library_place(),
            abridged(&files, ", ", 3),
            self.package_advice(&libraries),
        );
        let other_mode = if shared_works {
            "use --link-shared, or "
        } else {
            ""
        };
        Error::new(
            ErrorKind::MissingLibrary,
            format!("missing from {folder}: {files}\n{other_mode}{advice}"),
        )
    }

    /// What to install to get these libraries.
    pub(crate) fn package_advice(&self, libraries: &[&Library]) -> String {
        let major = self.version().major();
        if libraries
            .iter()
            .all(|library| library.name.starts_with("Polly"))
        {
            format!(
                "install Polly's development package (libpolly-{major}-dev on Debian and Ubuntu)"
            )
        } else if libraries.iter().any(|library| library.is_component())
            && !self.components.are_shared()
        {
            format!(
                "install LLVM's component libraries (llvm-{major}-dev on Debian and Ubuntu, llvm-static on Fedora)"
            )
        } else {
            "choose an LLVM that has them".to_owned()
        }
    }

    pub(crate) fn missing_libllvm(&self) -> Error {
        let file = self
            .settings
            .platform
            .file_name(&self.libllvm_names()[0], Linkage::Shared);
        let folder = self.library_place();
        let other_mode = if self.ships(Linkage::Static).unwrap_or(false) {
            "use --link-static, or "
        } else {
            ""
        };
        Error::new(
            ErrorKind::MissingLibrary,
            format!("missing from {folder}: {file}\n{other_mode}install LLVM's shared library"),
        )
    }
}
