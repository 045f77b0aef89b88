//! One LLVM as a value. The folder that answers a question adds its method, such as `link`.

use std::path::PathBuf;

use super::search_paths::SearchPaths;
use crate::distinct::distinct;
use crate::graph::Id;
use crate::{
    Components, ConfigValue, Error, ErrorKind, Installation, Library, Package, Result, Settings,
    Version,
};

/// One LLVM: its settings, its components and, unless it comes from a catalog, its files.
#[derive(Clone, Debug)]
pub struct Llvm {
    pub(crate) settings: Settings,
    pub(crate) components: Components,
    pub(crate) installation: Option<Installation>,
    /// The packages whose libraries have joined the graph.
    pub(crate) packages: Vec<Package>,
    pub(crate) search_paths: SearchPaths,
}

impl Llvm {
    pub(crate) fn new(
        settings: Settings,
        components: Components,
        installation: Option<Installation>,
    ) -> Self {
        Self {
            settings,
            components,
            installation,
            packages: Vec::new(),
            search_paths: SearchPaths::default(),
        }
    }

    /// LLVM's version.
    pub fn version(&self) -> &Version {
        &self.settings.version
    }

    /// How it was configured.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Its names and its dependency graph.
    pub fn components(&self) -> &Components {
        &self.components
    }

    /// The same, for [`Components::add_alias`].
    pub fn components_mut(&mut self) -> &mut Components {
        &mut self.components
    }

    /// An error if one of these values is unknown, because a package file sets it in a way that
    /// only CMake can follow. A method that returns a `Result` checks what it needs by itself.
    pub fn check(&self, values: &[ConfigValue]) -> Result<()> {
        self.components.unknowns.check(values)
    }

    /// The error for each value that is unknown, and for each library whose dependencies are.
    pub fn unknown_values(&self) -> Vec<Error> {
        let graph = &self.components.graph;
        let of_values = self.components.unknowns.0.iter();
        let mut errors: Vec<Error> = of_values.map(|(_, error)| error.clone()).collect();
        let of_libraries = graph.ids().filter_map(|id| graph.check_known(&[id]).err());
        // Each error reads its file, and more than a few would only repeat each other.
        errors.extend(of_libraries.take(10));
        errors
    }

    /// Whether this is a catalog, which knows names and order but has no files.
    pub fn is_catalog(&self) -> bool {
        self.installation.is_none()
    }

    /// Whether it is a distribution's own, which lies in `/usr` or in `/usr/lib/llvm*`. The
    /// system's linker and loader then need no help with it.
    pub fn is_of_distribution(&self) -> bool {
        let installation = self.installation.as_ref();
        installation.is_some_and(Installation::is_in_system_folder)
            && !self.settings.host_triple.contains("-conda-")
    }

    /// Its folders. An error for a catalog.
    pub fn installation(&self) -> Result<&Installation> {
        self.installation.as_ref().ok_or_else(|| {
            let version = self.version();
            let problem = format!("the catalog of LLVM {version} has names but no paths");
            Error::new(ErrorKind::NeedsInstallation, problem)
                .advise("ask an installed LLVM for those")
        })
    }

    /// The packages that have been read.
    pub fn packages(&self) -> &[Package] {
        &self.packages
    }

    /// The one of them with this name, in any letter case.
    pub fn package(&self, name: &str) -> Option<&Package> {
        let mut packages = self.packages.iter();
        packages.find(|package| package.name.eq_ignore_ascii_case(name))
    }

    /// Its own installation, and then that of each package that has been read.
    pub fn installations(&self) -> impl Iterator<Item = &Installation> {
        let of_packages = self.packages.iter().filter_map(Package::installation);
        self.installation.iter().chain(of_packages)
    }

    /// The packages that some libraries are of, in the order of the first of each.
    pub(crate) fn packages_of(&self, libraries: &[Id]) -> Vec<&Package> {
        let graph = &self.components.graph;
        let names = libraries.iter().filter_map(|&id| graph[id].package());
        let names = distinct(names).into_iter();
        names.filter_map(|name| self.package(name)).collect()
    }

    /// The folders of the headers for code that uses these libraries. A package's come before
    /// LLVM's.
    pub(crate) fn include_dirs_of(&self, libraries: &[Id]) -> Vec<PathBuf> {
        let Some(installation) = &self.installation else {
            return Vec::new();
        };
        let mut folders = Vec::new();
        for package in self.packages_of(libraries) {
            if let Some(own) = &package.installation {
                folders.extend_from_slice(&own.include_dirs);
            }
        }
        folders.retain(|folder| !installation.include_dirs.contains(folder));
        [&distinct(folders), installation.include_dirs()].concat()
    }

    /// The installation that a library is a part of. `None` in a catalog.
    pub(crate) fn installation_of(&self, library: &Library) -> Option<&Installation> {
        match library.package() {
            Some(name) => self.package(name)?.installation(),
            None => self.installation.as_ref(),
        }
    }
}
