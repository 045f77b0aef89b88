//! One LLVM, and every question that it answers. The work is done in the folders beside this file.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::finding::{Root, SearchPaths, places};
use crate::linking::{flags, relaxation, unfolding};
use crate::names::family::Project;
use crate::names::graph::Id;
use crate::reading::packages;
use crate::{
    Artifact, CRuntime, Chain, Components, Diagram, Error, ErrorKind, Installation, Library,
    LibraryFile, LinkLine, LinkMode, Package, Request, Result, Setting, Settings, SystemLibrary,
    Version, linking, reading, showing, split_names,
};
#[cfg(feature = "inspect")]
use crate::{Compiler, Finding, Needs, Symbols, inspecting};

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

/// Opening one, and what it is.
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

    /// Reads the LLVM at `location`: a prefix, a build tree, its CMake folder or the path of its
    /// `llvm-config`. [`Search`](crate::Search) finds one whose place is not known.
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        let location = location.as_ref();
        let root = Root::default();
        match places::source_at(location, &root) {
            Ok(source) => reading::read(&source, root),
            Err(absence) => {
                let problem = format!("no usable LLVM at {}: {absence}", location.display());
                Err(Error::not_found(problem))
            }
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

    /// An error if one of these settings is in doubt, because a package file sets it in a way that
    /// only CMake can follow. A method that returns a `Result` checks what it needs by itself.
    pub fn check(&self, settings: &[Setting]) -> Result<()> {
        self.components.doubts.check(settings)
    }

    /// The error for each setting that is in doubt, and for each library whose dependencies are.
    pub fn doubts(&self) -> Vec<Error> {
        let graph = &self.components.graph;
        let mut errors: Vec<Error> = self.components.doubts.errors().cloned().collect();
        let of_libraries = graph.ids().filter_map(|id| graph.check_known(&[id]).err());
        // Each error reads its file, and more than a few would be the same news again.
        errors.extend(of_libraries.take(10));
        errors
    }

    /// The C runtime that its archives were compiled for. `None` unless it was built with MSVC.
    pub fn c_runtime(&self) -> Option<CRuntime> {
        crate::c_runtime::of(self)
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
}

/// Clang, LLD, MLIR and other packages that are built on it.
///
/// A question that takes names reads the packages of those names by itself. These methods are for a
/// caller that looks at the [`Components`], which have only what has been read.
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
        packages::for_names(self, &split_names(components), &[])
    }

    /// Reads every package that can be found, and returns the error of each that cannot be read.
    pub fn read_all_packages(&mut self) -> Vec<Error> {
        let (extended, errors) = packages::those(self, |_| true);
        *self = extended.into_owned();
        errors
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

    /// This LLVM with the graph that a static link of `components` follows. An archive whose files
    /// only say that it needs libLLVM then depends on the archives whose symbols it uses.
    pub fn with_static_graph_for(
        &self,
        components: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Cow<'_, Self>> {
        let (llvm, order) = linking::libraries_of(self, &Request::new(components))?;
        Ok(unfolding::unfolded(&llvm, &order)?.map_or(llvm, Cow::Owned))
    }

    /// Clang's resource folder, which has headers such as `stddef.h`. A tool on Clang's libraries
    /// passes it as `-resource-dir`.
    pub fn clang_resource_dir(&self) -> Result<PathBuf> {
        flags::clang_resource_dir(self)
    }

    /// The packages that some libraries are of, in the order of the first of each.
    pub(crate) fn packages_of(&self, libraries: &[Id]) -> Vec<&Package> {
        let graph = &self.components.graph;
        let names = libraries.iter().filter_map(|&id| graph[id].package());
        let names = crate::names::distinct(names).into_iter();
        names.filter_map(|name| self.package(name)).collect()
    }

    /// The installation that a library is a part of. `None` in a catalog.
    pub(crate) fn installation_of(&self, library: &Library) -> Option<&Installation> {
        match library.package() {
            Some(name) => self.package(name)?.installation(),
            None => self.installation.as_ref(),
        }
    }
}

/// Compiling and linking against it.
impl Llvm {
    /// The libraries for `request`, in link order, checked against the disk.
    ///
    /// ```
    /// # use llvm_components_resolver::{LinkMode, Llvm, Request};
    /// let llvm = Llvm::release(19)?;
    /// let request = Request::new(["option"]).optional(["xtensa"]).mode(LinkMode::Static);
    /// let line = llvm.link(&request)?;
    ///
    /// assert_eq!(line.library_flags(), ["-lLLVMOption", "-lLLVMSupport", "-lLLVMDemangle"]);
    /// assert_eq!(line.skipped[0].name, "xtensa");
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn link(&self, request: &Request) -> Result<LinkLine> {
        linking::link(self, request)
    }

    /// LLVM's library folder, and any other that `llvm-config`'s fixed list of system libraries
    /// needs.
    pub fn search_dirs(&self) -> Result<Vec<PathBuf>> {
        linking::search_dirs(self)
    }

    /// What the stand-in for `llvm-config` prints for `--ldflags`, which does not depend on the
    /// components: the [folders](Llvm::search_dirs), and `-Wl,--no-relax` where GNU ld might
    /// mislink the archives.
    pub fn llvm_config_ldflags(&self, mode: LinkMode) -> Result<Vec<String>> {
        let mut flags = Vec::new();
        for folder in self.search_dirs()? {
            flags.push(self.settings.platform.search_flag(&folder));
        }
        // A caller often asks for the libraries in another call, which may be a static one.
        if mode != LinkMode::Shared && relaxation::endangers_archives_of(self) {
            flags.push(relaxation::NO_RELAX.to_owned());
        }
        Ok(flags)
    }

    /// libLLVM, the shared library of all components, if it is installed.
    pub fn libllvm(&self) -> Result<Option<LibraryFile>> {
        linking::files::libllvm(self)
    }

    /// Include folders and definitions, for the preprocessor or a C compiler.
    pub fn c_flags(&self) -> Result<Vec<String>> {
        flags::for_c(
            self,
            self.installation()?.include_dirs(),
            Artifact::Executable,
        )
    }

    /// [`Llvm::c_flags`] with the language standard, and exceptions and RTTI as LLVM has them.
    pub fn cxx_flags(&self) -> Result<Vec<String>> {
        let folders = self.installation()?.include_dirs();
        flags::for_cxx(self, folders, Artifact::Executable)
    }

    /// The folders of the headers of the packages that `request` names, and then LLVM's.
    pub fn include_dirs_for(&self, request: &Request) -> Result<Vec<PathBuf>> {
        let installation = self.installation()?;
        self.check(&[Setting::IncludeDirs])?;
        if request.names_nothing() {
            return Ok(installation.include_dirs().to_vec());
        }
        let (llvm, order) = linking::libraries_of(self, request)?;
        Ok(flags::include_dirs(&llvm, &order))
    }

    /// [`Llvm::c_flags`] with what the packages and the [`Artifact`] of `request` need.
    pub fn c_flags_for(&self, request: &Request) -> Result<Vec<String>> {
        let folders = self.include_dirs_for(request)?;
        flags::for_c(self, &folders, request.artifact)
    }

    /// [`Llvm::cxx_flags`] with the same.
    pub fn cxx_flags_for(&self, request: &Request) -> Result<Vec<String>> {
        let folders = self.include_dirs_for(request)?;
        flags::for_cxx(self, &folders, request.artifact)
    }

    /// A version script for an ELF linker. An [`Artifact::Library`] that is written in C++ has its
    /// own copies of templates from the headers of LLVM and of the packages, and this hides them.
    pub fn version_script(&self, request: &Request) -> Result<String> {
        let (llvm, order) = linking::libraries_of(self, request)?;
        let mut namespaces = vec!["llvm"];
        for package in llvm.packages_of(&order) {
            namespaces.extend(
                Project::named(package.name())
                    .iter()
                    .flat_map(|one| one.namespaces),
            );
        }
        Ok(linking::version_script(&namespaces))
    }

    /// The C++ library that a link of `line` must name unless a C++ compiler drives it. `None` if
    /// the line has only shared libraries, which bring their own.
    pub fn cxx_runtime(&self, line: &LinkLine) -> Option<SystemLibrary> {
        flags::cxx_runtime(self, line)
    }
}

/// Showing an answer to people and to build systems.
impl Llvm {
    /// A pkg-config file for `line`. `Cflags` suits C and C++, and the variable `cxxflags` has what
    /// C++ needs besides.
    pub fn pkg_config(&self, line: &LinkLine, name: &str) -> Result<String> {
        showing::pkg_config(self, line, name)
    }

    /// CMake code that defines the `INTERFACE` target `name`, which links `line`. It needs
    /// CMake 3.13.
    pub fn cmake_target(&self, line: &LinkLine, name: &str) -> Result<String> {
        showing::cmake_target(self, line, name)
    }

    /// The diagram of `components` and all that they need.
    ///
    /// ```
    /// # use llvm_components_resolver::Llvm;
    /// let tree = Llvm::release(19)?.diagram(["option"])?.to_tree();
    /// assert!(tree.starts_with("LLVMOption\n└─ LLVMSupport\n   └─ LLVMDemangle\n"));
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn diagram(&self, components: impl IntoIterator<Item: AsRef<str>>) -> Result<Diagram> {
        let names = split_names(components);
        let (llvm, _) = linking::libraries_of(self, &Request::new(&names))?;
        showing::diagram(&llvm, names)
    }

    /// The shortest chain by which `components` pull in `library`. `None` if they do not.
    ///
    /// `library` is one of LLVM's or a system library, as a name, a file name or a `-l` flag.
    ///
    /// ```
    /// # use llvm_components_resolver::Llvm;
    /// let chain = Llvm::release(19)?.why("-lz", ["option"])?.unwrap();
    /// assert_eq!(chain.libraries, ["LLVMOption", "LLVMSupport"]);
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn why(
        &self,
        library: &str,
        components: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Option<Chain>> {
        showing::why(self, library, split_names(components))
    }
}

/// Catalogs.
#[cfg(feature = "catalog")]
impl Llvm {
    /// The embedded catalog of one of the [`RELEASES`](crate::RELEASES), made from conda-forge's
    /// build for x86-64 Linux.
    pub fn release(major: u64) -> Result<Self> {
        reading::catalog::of_release(major)
    }

    /// Loads a file that holds the text of [`Llvm::to_catalog`].
    pub fn open_catalog(file: impl AsRef<Path>) -> Result<Self> {
        reading::catalog::open(file.as_ref())
    }

    /// This LLVM as a catalog, with the packages that have been read. Each setting and each library
    /// has a line of its own, so that two catalogs compare well. If this LLVM has
    /// [doubts](Llvm::doubts), the catalog says so and is refused when it is opened.
    pub fn to_catalog(&self) -> String {
        showing::catalog(self)
    }

    /// Reads now what a static or a shared link of the packages would read from their symbols, so
    /// that [`Llvm::to_catalog`] records it.
    #[cfg(feature = "symbols")]
    pub fn read_symbols(&mut self) -> Result<()> {
        if self.is_catalog() {
            return Ok(());
        }
        unfolding::record_all(self)
    }
}

/// Looking inside its libraries.
#[cfg(feature = "inspect")]
impl Llvm {
    /// The components that define the LLVM symbols which `symbols` use and do not define
    /// themselves.
    ///
    /// ```
    /// # use llvm_components_resolver::{Search, Symbols};
    /// # let llvm = Search::new(|name| std::env::var_os(name)).find()?;
    /// let mut symbols = Symbols::new();
    /// symbols.add_log("a.cpp:(.text+0x5): undefined reference to `llvm::errs()'")?;
    /// symbols.add_name("LLVMContextCreate");
    ///
    /// // `support` defines the first symbol, but `core` brings it along.
    /// let needs = llvm.needs(&symbols)?;
    /// assert_eq!(needs.components.len(), 1);
    /// assert_eq!(needs.components[0].component, "core");
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn needs(&self, symbols: &Symbols) -> Result<Needs> {
        inspecting::needs(self, symbols)
    }

    /// What is wrong with this installation. `library_path` has further folders that the linker
    /// searches.
    ///
    /// ```
    /// # use llvm_components_resolver::Search;
    /// # let llvm = Search::new(|name| std::env::var_os(name)).find()?;
    /// for finding in llvm.doctor(&[])? {
    ///     println!("{}; {}", finding.problem, finding.advice);
    /// }
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn doctor(&self, library_path: &[PathBuf]) -> Result<Vec<Finding>> {
        inspecting::doctor(self, library_path)
    }

    /// Compiles a small JIT, links it statically and shared, and runs it. The findings say what
    /// failed. `None` if nothing can be tried here: in a sysroot, for another machine, for MSVC, or
    /// without a backend for this machine.
    pub fn try_jit(&self, compiler: &Compiler) -> Result<Option<Vec<Finding>>> {
        inspecting::trial(self, compiler)
    }
}
