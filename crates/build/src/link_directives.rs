//! A link line as Cargo's directives.

use std::path::{Path, PathBuf};

use llvm_components_resolver::{Artifact, LibraryFile, LinkLine, Linkage, Platform, SystemLibrary};

use crate::Directive;

/// The folders and then the libraries of `line`, followed by the C++ `runtime`. That takes the
/// place of the `usual_runtime`, which the line may have.
pub(crate) fn directives(
    line: &LinkLine,
    usual_runtime: Option<SystemLibrary>,
    runtime: Option<SystemLibrary>,
) -> Vec<Directive> {
    let mut collector = Collector {
        folders: line.search_dirs.clone(),
        libraries: Vec::new(),
        platform: line.platform,
        is_all_static: line.artifact == Artifact::StaticExecutable
            && line.platform == Platform::Unix,
    };
    for library in &line.libraries {
        collector.add_own(library);
    }
    let mut system = line.system_libraries.clone();
    if matches!(
        line.artifact,
        Artifact::Library | Artifact::StaticExecutable
    ) {
        system.retain(|library| Some(library) != usual_runtime.as_ref());
    }
    for library in system.iter().chain(&runtime) {
        collector.add_system(library);
    }
    // rustc chooses the flags of a static program itself, and makes it position-independent.
    for flag in line.option_flags() {
        if flag != "-static" {
            collector.libraries.push(Directive::LinkArg(flag));
        }
    }
    let folders = collector.folders.into_iter().map(Directive::LinkSearch);
    folders.chain(collector.libraries).collect()
}

struct Collector {
    folders: Vec<PathBuf>,
    libraries: Vec<Directive>,
    platform: Platform,
    /// rustc asks for a shared system library unless it is told otherwise, even in a static
    /// program.
    is_all_static: bool,
}

// An archive is never bundled, since that would copy hundreds of megabytes into the rlib.
impl Collector {
    fn add_own(&mut self, library: &LibraryFile) {
        let name = &library.name;
        match (&library.path, library.linkage) {
            (Some(path), linkage) if !library.found_by_name => self.add_file(path, linkage),
            (_, Linkage::Static) => self.add(format!("static:-bundle={name}")),
            (_, Linkage::Shared) => self.add(format!("dylib={name}")),
        }
    }

    fn add_system(&mut self, library: &SystemLibrary) {
        match library {
            SystemLibrary::Name(name) if self.is_all_static => {
                self.add(format!("static:-bundle={name}"))
            }
            SystemLibrary::Name(name) => self.add(name.clone()),
            SystemLibrary::Framework(name) => self.add(format!("framework={name}")),
            SystemLibrary::File(path) if path.extension() == Some("a".as_ref()) => {
                self.add_file(path, Linkage::Static);
            }
            SystemLibrary::File(path) => self.add_file(path, Linkage::Shared),
            other => {
                let flags = other.flags(self.platform).into_iter();
                self.libraries.extend(flags.map(Directive::LinkArg));
            }
        }
    }

    /// rustc takes no path, but it can look for an exact file name.
    fn add_file(&mut self, path: &Path, linkage: Linkage) {
        if let Some(folder) = path.parent()
            && !self.folders.iter().any(|known| known == folder)
        {
            self.folders.push(folder.to_owned());
        }
        if self.platform == Platform::Apple {
            return self.add_apples_file(path, linkage);
        }
        let name = path.file_name().unwrap_or_default().display();
        match linkage {
            Linkage::Static => self.add(format!("static:-bundle,+verbatim={name}")),
            Linkage::Shared => self.add(format!("dylib:+verbatim={name}")),
        }
    }

    /// Apple's linker cannot look for an exact file name.
    fn add_apples_file(&mut self, path: &Path, linkage: Linkage) {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        match (stem.strip_prefix("lib"), linkage) {
            (Some(name), Linkage::Static) => self.add(format!("static:-bundle={name}")),
            (Some(name), Linkage::Shared) => self.add(format!("dylib={name}")),
            (None, _) => {
                let path = path.display().to_string();
                self.libraries.push(Directive::LinkArg(path));
            }
        }
    }

    fn add(&mut self, library: String) {
        self.libraries.push(Directive::LinkLib(library));
    }
}
