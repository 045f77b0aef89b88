//! The libraries and what each depends on. Knows nothing of groups, targets or files.

use std::collections::VecDeque;
use std::sync::Arc;

use llvm_components_support::abridged;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use crate::cmake::UnknownValue;
use crate::distinct::distinct;
use crate::{Error, ErrorKind, Result};

pub(crate) type Id = NodeIndex;

/// The name of libLLVM in LLVM's CMake files. The name of each component's library starts with it.
pub(crate) const LIBLLVM: &str = "LLVM";

/// LLVM's files do not say which libraries are components. Those that are named `LLVM` and one of
/// these are not. A last `*` matches any ending.
const NOT_COMPONENTS: [&str; 15] = [
    "",
    "-C",
    "BOLT*",
    "CFIVerify",
    "Debuginfod",
    "Diff",
    "Exegesis*",
    "HTTP",
    "MCACustomBehaviour*",
    "OptDriver",
    "SPIRVLib",
    "TableGenBasic",
    "TableGenCommon",
    "TableGenGlobalISel",
    "Testing*",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "catalog",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub(crate) enum LibraryKind {
    #[default]
    Static,
    Shared,
    /// It has no file, and only passes on its dependencies.
    Interface,
    /// It was built but left out of the package, as in distributions that ship only libLLVM, or it
    /// is of a package that has not been read. Its dependencies are unknown.
    Unexported,
}

/// One library of an LLVM, or of a package that is built on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    pub(crate) name: Arc<str>,
    /// The names at the ends of its edges in the [`Graph`].
    dependencies: Vec<Arc<str>>,
    pub(crate) kind: LibraryKind,
    /// What it links from outside LLVM, as CMake writes it: `m`, `ZLIB::ZLIB` or a path.
    pub(crate) system: Vec<String>,
    pub(crate) package: Option<Arc<str>>,
    /// For an archive that is built against an umbrella, the libraries whose symbols it uses.
    /// Only a catalog records them.
    pub(crate) uses: Option<Vec<Id>>,
    /// Whether its package's umbrella has its code. Only a catalog records that.
    pub(crate) is_in_umbrella: bool,
    /// Whether it is a shared library among components that are archives, and so none of them.
    pub(crate) is_extra_shared: bool,
    /// Why its dependencies are not known, if they are not.
    pub(crate) unknown: Option<Box<UnknownValue>>,
}

impl Library {
    /// Its name in CMake and on a link line, such as `LLVMCore`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of its [`Package`](crate::Package), such as `Clang`. `None` for LLVM's own.
    pub fn package(&self) -> Option<&str> {
        self.package.as_deref()
    }

    /// The name that asks for it, such as `core`. A package's library goes by its own name, such as
    /// `clangAST`.
    pub fn component(&self) -> String {
        if self.package.is_some() {
            return self.name().to_owned();
        }
        // `LLVM-C` keeps its whole name.
        let short = self
            .name
            .strip_prefix(LIBLLVM)
            .filter(|rest| !rest.starts_with('-'));
        short.unwrap_or(&self.name).to_ascii_lowercase()
    }

    /// Whether `llvm-config` knows it and `all` covers it. Others, such as `debuginfod`, are linked
    /// only when they are named.
    pub fn is_component(&self) -> bool {
        let Some(short) = self.name.strip_prefix(LIBLLVM) else {
            return false;
        };
        let matches = |pattern: &str| match pattern.strip_suffix('*') {
            Some(start) => short.starts_with(start),
            None => short == pattern,
        };
        self.package.is_none() && !self.is_extra_shared && !NOT_COMPONENTS.into_iter().any(matches)
    }

    /// The names of the libraries that it uses directly, in the order of LLVM's files.
    /// [`Components::library_named`](crate::Components::library_named) finds each.
    ///
    /// ```
    /// # use llvm_components_resolver::Llvm;
    /// let llvm = Llvm::release(19)?;
    /// let support = llvm.components().library_named("LLVMSupport").unwrap();
    /// assert_eq!(support.dependencies(), ["LLVMDemangle"]);
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn dependencies(&self) -> Vec<&str> {
        distinct(self.dependencies.iter().map(|name| &**name))
    }

    pub(crate) fn is_libllvm(&self) -> bool {
        self.name() == LIBLLVM
    }

    /// An *umbrella* is the one shared library that has the code of a project's archives: libLLVM,
    /// `clang-cpp` or `MLIR`.
    pub(crate) fn is_umbrella(&self) -> bool {
        let Some(package) = self.package() else {
            return self.is_libllvm();
        };
        let name = self.name.strip_suffix("-cpp").unwrap_or(&self.name);
        self.kind == LibraryKind::Shared && name.eq_ignore_ascii_case(package)
    }
}

/// Libraries in LLVM's own order. An edge leads from a library to one that it needs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph(DiGraph<Library, ()>);

impl Graph {
    /// It has room for a whole LLVM. Growing to that would be a twentieth of a query's time.
    pub fn with_usual_capacity() -> Self {
        Self(DiGraph::with_capacity(320, 2048))
    }

    pub fn add(&mut self, name: &str, kind: LibraryKind) -> Id {
        self.0.add_node(Library {
            name: name.into(),
            dependencies: Vec::new(),
            kind,
            system: Vec::new(),
            package: None,
            uses: None,
            is_in_umbrella: false,
            is_extra_shared: false,
            unknown: None,
        })
    }

    pub fn reserve_dependencies(&mut self, library: Id, count: usize) {
        self[library].dependencies.reserve(count);
    }

    pub fn depend(&mut self, library: Id, dependency: Id) {
        self.0.add_edge(library, dependency, ());
        let name = self[dependency].name.clone();
        self[library].dependencies.push(name);
    }

    pub fn set_dependencies(&mut self, library: Id, dependencies: &[Id]) {
        while let Some(edge) = self.0.first_edge(library, petgraph::Outgoing) {
            self.0.remove_edge(edge);
        }
        self[library].dependencies.clear();
        for &dependency in dependencies {
            self.depend(library, dependency);
        }
    }

    /// Makes `library` also depend on the libraries whose symbols it uses.
    pub fn add_uses(&mut self, library: Id, used: &[Id]) {
        let mut dependencies = self.dependencies(library);
        for &other in used {
            // A use of a library that itself needs this one has no place in a link order.
            if self.shortest_chain(&[other], |id| id == library).is_none() {
                dependencies.push(other);
            }
        }
        self.set_dependencies(library, &distinct(dependencies));
    }

    pub fn len(&self) -> usize {
        self.0.node_count()
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        self.0.node_indices()
    }

    pub fn ids_of(&self, package: &str) -> impl Iterator<Item = Id> {
        let ids = self.ids();
        ids.filter(move |&id| self[id].package() == Some(package))
    }

    pub fn libllvm(&self) -> Option<Id> {
        self.ids().find(|&id| self[id].is_libllvm())
    }

    pub fn umbrella_of(&self, package: &str) -> Option<Id> {
        self.ids_of(package).find(|&id| self[id].is_umbrella())
    }

    /// Whether this is no shared library itself, and yet its files say that it needs an umbrella.
    /// They then do not tell which archives a static link of it takes.
    pub fn is_built_against_umbrella(&self, library: Id) -> bool {
        let mut dependencies = self.0.neighbors(library);
        self[library].kind != LibraryKind::Shared && dependencies.any(|id| self[id].is_umbrella())
    }

    /// Whether this is a package's archive for which the files list no dependency at all.
    pub fn lists_no_dependencies(&self, library: Id) -> bool {
        let library = &self[library];
        let is_archive = library.package.is_some() && library.kind == LibraryKind::Static;
        is_archive && library.dependencies.is_empty()
    }

    pub fn libraries(&self, ids: &[Id]) -> Vec<&Library> {
        ids.iter().map(|&id| &self[id]).collect()
    }

    /// In the order in which they were added. petgraph gives the newest first.
    pub fn dependencies(&self, library: Id) -> Vec<Id> {
        let mut dependencies: Vec<Id> = self.0.neighbors(library).collect();
        dependencies.reverse();
        dependencies
    }

    pub fn dependents(&self, library: Id) -> impl Iterator<Item = Id> {
        self.0.neighbors_directed(library, petgraph::Incoming)
    }

    /// `roots` and all that they depend on, each before its dependencies, in `llvm-config`'s order.
    pub fn link_order(&self, roots: &[Id]) -> Result<Vec<Id>> {
        // The walk stacks the edges newest first, so it visits the first written one first.
        let mut walk = DfsPostOrder::empty(&self.0);
        let mut order = Vec::new();
        for &root in roots {
            walk.move_to(root);
            while let Some(id) = walk.next(&self.0) {
                // A dependency that is not finished by now is one that led here.
                for dependency in self.0.neighbors(id) {
                    if dependency == id || !walk.finished.contains(dependency.index()) {
                        return Err(self.cycle(dependency, id));
                    }
                }
                order.push(id);
            }
        }
        order.reverse();
        Ok(order)
    }

    /// An error if the dependencies of one of these libraries are unknown.
    pub fn check_known(&self, ids: &[Id]) -> Result<()> {
        for library in self.libraries(ids) {
            if let Some(unknown) = &library.unknown {
                return Err(unknown.error(format!("the link of {}", library.name())));
            }
        }
        Ok(())
    }

    /// The shortest chain of dependencies from one of `roots` to a library that is wanted.
    ///
    /// Of equally short ones it takes the first in written order, which petgraph's searches do not.
    pub fn shortest_chain(&self, roots: &[Id], is_wanted: impl Fn(Id) -> bool) -> Option<Vec<Id>> {
        let mut is_reached = vec![false; self.len()];
        let mut reached_from: Vec<Option<Id>> = vec![None; self.len()];
        for root in roots {
            is_reached[root.index()] = true;
        }
        let mut queue = VecDeque::from(roots.to_vec());
        while let Some(id) = queue.pop_front() {
            if is_wanted(id) {
                let backwards = std::iter::successors(Some(id), |id| reached_from[id.index()]);
                let mut chain: Vec<Id> = backwards.collect();
                chain.reverse();
                return Some(chain);
            }
            for dependency in self.dependencies(id) {
                if !is_reached[dependency.index()] {
                    is_reached[dependency.index()] = true;
                    reached_from[dependency.index()] = Some(id);
                    queue.push_back(dependency);
                }
            }
        }
        None
    }

    /// `last` depends on `first` directly, and `first` on `last` through others.
    fn cycle(&self, first: Id, last: Id) -> Error {
        let chain = self.shortest_chain(&[first], |id| id == last);
        let mut chain = chain.unwrap_or_default();
        chain.push(first);
        let names: Vec<&str> = chain.iter().map(|&id| self[id].name()).collect();
        let names = abridged(&names, " -> ", 20);
        let problem = format!("these libraries form a dependency cycle: {names}");
        Error::new(ErrorKind::Cycle, problem)
            .advise_below("remove one of those dependencies, or restore the file that lists them")
    }
}

impl std::ops::Index<Id> for Graph {
    type Output = Library;

    fn index(&self, id: Id) -> &Library {
        &self.0[id]
    }
}

impl std::ops::IndexMut<Id> for Graph {
    fn index_mut(&mut self, id: Id) -> &mut Library {
        &mut self.0[id]
    }
}
