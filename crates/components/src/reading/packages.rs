//! Adds the packages that a question needs to an LLVM's graph, and no others.
//!
//! A name usually tells its package: `clangAST` is looked for in the folder `clang`. The other
//! packages are read only for a name that is still unknown after that.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::cmake::{self, GraphSource, PackageConfig, WantedVersion};
use super::known_build_type;
use crate::finding::packages::{PackageFolder, folders, library_folders};
use crate::linking::files;
use crate::names::family::{self, Project, seems_of_package};
use crate::names::graph::{Id, LibraryKind};
use crate::names::groups;
use crate::{Error, ErrorKind, Installation, Linkage, Llvm, Package, Result, Setting};

/// `llvm` with the packages that have these names. A name that no package has is left to the
/// caller, unless it is `required` and its package is known to be missing.
pub(crate) fn for_names<'a>(
    llvm: &'a Llvm,
    required: &[String],
    optional: &[String],
) -> Result<Cow<'a, Llvm>> {
    llvm.check(&[Setting::Libraries])?;
    let mut loader = Loader::new(llvm);
    for name in required.iter().chain(optional) {
        loader.load_owner_of(name)?;
    }
    for name in required {
        if !loader.llvm.components.knows(name)
            && let Some(project) = Project::of_component(name)
            && loader.llvm.package(project.name).is_none()
        {
            return Err(not_installed(llvm, project.name, &format!("`{name}`")));
        }
    }
    Ok(loader.llvm)
}

/// `llvm` with the packages whose lower-case names are wanted, and the error of each that cannot be
/// read.
pub(crate) fn those(llvm: &Llvm, is_wanted: impl Fn(&str) -> bool) -> (Cow<'_, Llvm>, Vec<Error>) {
    let mut loader = Loader::new(llvm);
    let mut errors = Vec::new();
    let mut names = loader.package_names().unwrap_or_else(|error| {
        errors.push(error);
        Vec::new()
    });
    names.retain(|name| is_wanted(name));
    for name in names {
        errors.extend(loader.load(&name).err());
    }
    (loader.llvm, errors)
}

/// The error for `subject`, which is a part of a package that was not found.
pub(crate) fn not_installed(llvm: &Llvm, package: &str, subject: &str) -> Error {
    let version = llvm.version();
    let error = |problem: String| Error::new(ErrorKind::MissingPackage, problem);
    let Some(installation) = &llvm.installation else {
        let problem =
            format!("{subject} needs {package}, which the catalog of LLVM {version} lacks");
        return error(problem).advise("ask an installation that has it, or a catalog of one");
    };
    let prefix = installation.prefix().display();
    let mut install = family::install_advice(package, version.major());
    if let Some(tree) = installation.build_tree() {
        let project = package.to_ascii_lowercase();
        install = format!(
            "add {project} to LLVM_ENABLE_PROJECTS in {}",
            tree.display()
        );
    } else if !installation.has_cmake_files() {
        return error(format!(
            "{subject} needs the CMake files of {package}, and LLVM {version} in {prefix} has none"
        ))
        .advise_below("install its lib/cmake, or choose another LLVM");
    }
    error(format!(
        "{subject} needs {package}, which is not installed with LLVM {version} in {prefix}"
    ))
    .advise_below(format!(
        "{install}, name its prefix with --package-prefix, or choose an LLVM that has it"
    ))
}

struct Loader<'a> {
    llvm: Cow<'a, Llvm>,
    /// They are listed when the first is needed.
    folders: Option<Vec<PackageFolder>>,
}

impl<'a> Loader<'a> {
    fn new(llvm: &'a Llvm) -> Self {
        Self {
            llvm: Cow::Borrowed(llvm),
            folders: None,
        }
    }

    fn folders(&mut self) -> Result<&[PackageFolder]> {
        if self.folders.is_none()
            && let Some(installation) = &self.llvm.installation
        {
            self.folders = Some(folders(installation, &self.llvm.search_paths)?);
        }
        Ok(self.folders.as_deref().unwrap_or_default())
    }

    /// The names, in lower case, of what may be packages and have not been read.
    fn package_names(&mut self) -> Result<Vec<String>> {
        let mut names = crate::names::distinct(self.folders()?.iter().map(PackageFolder::name));
        names.retain(|name| self.llvm.package(name).is_none());
        Ok(names)
    }

    fn load_owner_of(&mut self, component: &str) -> Result<()> {
        if self.llvm.components.knows(component) {
            return Ok(());
        }
        self.load_likely_owner_of(component)?;
        if !self.llvm.components.may_be_of_package(component) {
            return Ok(());
        }
        for package in self.package_names()? {
            // What is wrong with a package that the name does not point to is not its concern.
            if let Ok(Some(extended)) = self.read(&package)
                && extended.components.knows(component)
            {
                return self.take(extended);
            }
        }
        Ok(())
    }

    fn load_likely_owner_of(&mut self, component: &str) -> Result<()> {
        let project = Project::of_component(component);
        for package in self.package_names()? {
            if project.is_some_and(|project| project.name.eq_ignore_ascii_case(&package)) {
                self.load(&package)?;
            }
        }
        if project.is_some() {
            return Ok(());
        }
        for package in self.package_names()? {
            if seems_of_package(component, &package) {
                self.load(&package)?;
            }
        }
        Ok(())
    }

    fn load(&mut self, package: &str) -> Result<()> {
        if self.llvm.package(package).is_none()
            && let Some(extended) = self.read(package)?
        {
            self.take(extended)?;
        }
        Ok(())
    }

    /// Keeps an LLVM that has gained a package, and loads the packages that this one builds on.
    fn take(&mut self, extended: Llvm) -> Result<()> {
        let graph = &extended.components.graph;
        let mut foreign = Vec::new();
        for id in graph.ids().skip(self.llvm.components.graph.len()) {
            if graph[id].kind == LibraryKind::Unexported {
                foreign.push(graph[id].name().to_owned());
            }
        }
        self.llvm = Cow::Owned(extended);
        for name in foreign {
            self.load_owner_of(&name)?;
        }
        Ok(())
    }

    /// This LLVM with the first package of that name that is built on it. If all are for other
    /// versions, that is an error.
    fn read(&mut self, package: &str) -> Result<Option<Llvm>> {
        let mut candidates = self.folders()?.to_vec();
        candidates.retain(|folder| folder.name() == package);
        let root = &self.llvm.installation()?.root;
        let mut mismatch = None;
        for folder in candidates {
            let Some((name, file)) = folder.config_file(root) else {
                continue;
            };
            match with_package(&self.llvm, &name, &file) {
                Ok(None) => {}
                Err(error) if error.kind() == ErrorKind::VersionMismatch => {
                    mismatch.get_or_insert(error);
                }
                result => return result,
            }
        }
        mismatch.map_or(Ok(None), Err)
    }
}

/// `llvm` with the package whose `NAMEConfig.cmake` is `file`. `None` if that is not built on LLVM.
fn with_package(llvm: &Llvm, name: &str, file: &Path) -> Result<Option<Llvm>> {
    // Most CMake packages have nothing to do with LLVM, and what is wrong with those does not
    // matter.
    if Project::named(name).is_none() && !PackageConfig::might_be_built_on_llvm(file) {
        return Ok(None);
    }
    let root = &llvm.installation()?.root;
    let triple = &llvm.settings.host_triple;
    let Some(config) = PackageConfig::read(name, file, triple, root)? else {
        return Ok(None);
    };
    check_version(llvm, name, file, &config)?;
    let installation = Installation::of_package(&config, file, root.clone())?;
    let source = GraphSource {
        installation: &installation,
        triple,
        build_type: known_build_type(&llvm.settings, &llvm.components.doubts),
        changed_targets: config.changed_targets(),
    };

    let mut llvm = llvm.clone();
    let graph = &mut llvm.components.graph;
    cmake::extend_graph(graph, name, &source)?;
    // A shared library does not list libLLVM, though it loads it.
    if llvm.settings.prefers_libllvm
        && let Some(libllvm) = graph.libllvm()
    {
        for id in Vec::from_iter(graph.ids_of(name)) {
            if graph[id].kind == LibraryKind::Shared {
                graph.depend(id, libllvm);
            }
        }
    }

    let mut groups = groups::by_name(graph, name);
    llvm.components.index_package(name);
    for (group, names) in config.groups() {
        // A list may have libraries that were built and not installed.
        let find = |name: &&str| llvm.components.library(&name.to_ascii_lowercase());
        let members: Vec<Id> = names.iter().filter_map(find).collect();
        groups.push((group, members));
    }
    llvm.components.add_groups(name, groups);
    // MLIR's file does not say what its tools link, but its archives then depend on the umbrella.
    let graph = &llvm.components.graph;
    let mut users = graph
        .umbrella_of(name)
        .into_iter()
        .flat_map(|id| graph.dependents(id));
    let archives_use_umbrella = users.any(|id| graph[id].kind == LibraryKind::Static);
    drop(users);
    llvm.packages.push(Package {
        name: name.to_owned(),
        prefers_umbrella: config.prefers_umbrella()? || archives_use_umbrella,
        version: config.wanted_version()?.map(|wanted| wanted.version),
        installation: Some(installation),
    });
    if let Some(folder) = split_off_lib_dir(&llvm, name)?
        && let Some(package) = llvm.packages.last_mut()
        && let Some(installation) = &mut package.installation
    {
        installation.set_lib_dir(folder);
    }
    Ok(Some(llvm))
}

/// The folder with a package's libraries, if none of them is where its files say.
fn split_off_lib_dir(llvm: &Llvm, package: &str) -> Result<Option<PathBuf>> {
    let root = &llvm.installation()?.root;
    let folders = library_folders(package, root, &llvm.search_paths);
    if folders.is_empty() {
        return Ok(None);
    }
    let graph = &llvm.components.graph;
    let mut file_names = Vec::new();
    for id in graph.ids_of(package) {
        if files::file_of(llvm, id, Linkage::Shared)?.is_some() {
            return Ok(None);
        }
        let linkage = match graph[id].kind {
            LibraryKind::Shared => Linkage::Shared,
            _ => Linkage::Static,
        };
        file_names.push(files::usual_file(llvm, &graph[id], linkage).file_name);
    }
    let has_any = |folder: &PathBuf| {
        let present = root.list(folder, "");
        file_names
            .iter()
            .any(|name| present.binary_search(name).is_ok())
    };
    Ok(folders.into_iter().find(has_any))
}

fn check_version(llvm: &Llvm, name: &str, file: &Path, config: &PackageConfig) -> Result<()> {
    let Some(WantedVersion {
        version: wanted,
        is_exact,
    }) = config.wanted_version()?
    else {
        return Ok(());
    };
    let version = llvm.version();
    let fits = if is_exact {
        wanted.has_numbers_of(version)
    } else {
        wanted.major() == version.major()
    };
    if fits {
        return Ok(());
    }
    let prefix = llvm.installation()?.prefix().display();
    let problem = format!(
        "the {name} of {} is built on LLVM {wanted}, but the LLVM in {prefix} is {version}",
        file.display()
    );
    let error = Error::new(ErrorKind::VersionMismatch, problem).about(file);
    Err(error.advise_below(format!(
        "install the {name} of {version}, or choose LLVM {wanted}"
    )))
}
