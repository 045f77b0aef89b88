//! Adds the packages that a question needs to an LLVM's graph, and no others.
//!
//! A name usually tells its package: `clangAST` is looked for in the folder `clang`. The other
//! packages are read only for a name that is still unknown after that.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::config_file::PackageConfig;
use super::search::{PackageFolder, library_folders, package_folders};
use crate::distinct::distinct;
use crate::graph::{Id, LibraryKind, Project, groups, seems_of_package};
use crate::model::{library_files, missing};
use crate::read::dependencies::{GraphInput, extend_graph};
use crate::read::open::known_build_type;
use crate::{ConfigValue, Error, ErrorKind, Linkage, Llvm, Package, Result, split_names};

/// Clang, LLD, MLIR and other packages that are built on it.
///
/// A question that takes names reads the packages of those names by itself. These methods are for a
/// caller that looks at the [`Components`](crate::Components), which have only what has been read.
impl Llvm {
    /// This LLVM with the packages that have these names.
    ///
    /// ```no_run
    /// # use llvm_components_resolver::Search;
    /// # let llvm = Search::new(|name| std::env::var_os(name)).find()?;
    /// let with_lld = llvm.with_packages_for(["lldELF"])?;
    /// let closure = with_lld.components().closure(["lldELF"])?;
    /// assert!(closure.iter().any(|library| library.name() == "lldCommon"));
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn with_packages_for(
        &self,
        components: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Cow<'_, Self>> {
        load_packages_for(self, &split_names(components), &[])
    }

    /// Reads every package that can be found, and returns the error of each that cannot be read.
    pub fn read_all_packages(&mut self) -> Vec<Error> {
        let (extended, errors) = load_packages(self, |_| true);
        *self = extended.into_owned();
        errors
    }
}

/// `llvm` with the packages that have these names. A name that no package has is left to the
/// caller, unless it is `required` and its package is known to be missing.
pub(crate) fn load_packages_for<'a>(
    llvm: &'a Llvm,
    required: &[String],
    optional: &[String],
) -> Result<Cow<'a, Llvm>> {
    llvm.check(&[ConfigValue::Libraries])?;
    let mut loader = Loader::new(llvm);
    for name in required.iter().chain(optional) {
        loader.load_owner_of(name)?;
    }
    for name in required {
        if !loader.llvm.components.knows(name)
            && let Some(project) = Project::of_component(name)
            && loader.llvm.package(project.name).is_none()
        {
            return Err(missing::package(llvm, project.name, &format!("`{name}`")));
        }
    }
    Ok(loader.llvm)
}

/// `llvm` with the packages whose lower-case names are wanted, and the error of each that cannot be
/// read.
pub(crate) fn load_packages(
    llvm: &Llvm,
    is_wanted: impl Fn(&str) -> bool,
) -> (Cow<'_, Llvm>, Vec<Error>) {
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
            self.folders = Some(package_folders(installation, &self.llvm.search_paths)?);
        }
        Ok(self.folders.as_deref().unwrap_or_default())
    }

    /// The names, in lower case, of what may be packages and have not been read.
    fn package_names(&mut self) -> Result<Vec<String>> {
        let mut names = distinct(self.folders()?.iter().map(PackageFolder::name));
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
            let is_likely = match project {
                Some(project) => project.name.eq_ignore_ascii_case(&package),
                None => seems_of_package(component, &package),
            };
            if is_likely {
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
    let installation = config.installation(root.clone())?;
    let input = GraphInput {
        installation: &installation,
        triple,
        build_type: known_build_type(&llvm.settings, &llvm.components.unknowns),
        changed_targets: &config.interpreter.changed_targets,
    };

    let mut llvm = llvm.clone();
    let graph = &mut llvm.components.graph;
    extend_graph(graph, name, &input)?;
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
    let archives_use_umbrella = graph.umbrella_of(name).is_some_and(|umbrella| {
        let mut users = graph.dependents(umbrella);
        users.any(|id| graph[id].kind == LibraryKind::Static)
    });
    llvm.packages.push(Package {
        name: name.to_owned(),
        prefers_umbrella: config.prefers_umbrella()? || archives_use_umbrella,
        installation: Some(installation),
    });
    if let Some(folder) = split_off_lib_dir(&llvm, name)?
        && let Some(package) = llvm.packages.last_mut()
        && let Some(installation) = &mut package.installation
    {
        installation.lib_dir = folder;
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
        if library_files::file_of(llvm, id, Linkage::Shared)?.is_some() {
            return Ok(None);
        }
        let linkage = match graph[id].kind {
            LibraryKind::Shared => Linkage::Shared,
            _ => Linkage::Static,
        };
        file_names.push(library_files::usual_file(llvm, &graph[id], linkage).file_name);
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
    let version = llvm.version();
    let Some(wanted) = config.mismatched_version(version)? else {
        return Ok(());
    };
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
