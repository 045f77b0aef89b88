//! The table of names: which libraries each component, target and group stands for.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashMapExt};

use super::groups::{self, Group};
use super::libraries::{Graph, Id, LIBLLVM, LibraryKind};
use super::projects::Project;
use super::targets::{ALL_TARGETS_GROUPS, PARTS};
use super::umbrellas;
use crate::settings::UnknownValues;
use crate::{Library, Linkage, Targets, Version};

/// The groups that `llvm-config` lists beside the targets.
const GROUPS: [&str; 5] = ["all", "all-targets", "engine", "native", "nativecodegen"];

/// Whose conventions an answer follows, where there are two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// The component libraries are the default, with just the system libraries that they need.
    /// `engine` is a JIT where there is one.
    #[default]
    Precise,
    /// `llvm-config`'s names, its default mode and its fixed list of system libraries. `engine` is
    /// the interpreter.
    LlvmConfig,
}

/// The names and the dependency graph of one LLVM.
///
/// ```
/// # use llvm_components_resolver::{Library, Llvm};
/// fn names(libraries: Vec<&Library>) -> Vec<&str> {
///     libraries.into_iter().map(Library::name).collect()
/// }
///
/// let llvm = Llvm::release(19)?;
/// let named = llvm.components().named(["NVPTX"])?;
/// assert_eq!(names(named), ["LLVMNVPTXCodeGen", "LLVMNVPTXDesc", "LLVMNVPTXInfo"]);
///
/// let closure = llvm.components().closure(["option"])?;
/// assert_eq!(names(closure), ["LLVMOption", "LLVMSupport", "LLVMDemangle"]);
/// # Ok::<(), llvm_components_resolver::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Components {
    pub(crate) graph: Graph,
    pub(crate) version: Version,
    pub(crate) aliases: BTreeMap<String, String>,
    targets: Targets,
    /// The keys are those of [`Library::component`], in lower case.
    by_name: HashMap<String, Id>,
    /// The groups of each package.
    pub(crate) groups: BTreeMap<String, Vec<Group>>,
    /// The packages that ship an umbrella in place of their libraries, each with that umbrella.
    umbrellas_alone: Vec<(&'static Project, Id)>,
    /// They are kept here for the whole LLVM, since some of them concern its names.
    pub(crate) unknowns: UnknownValues,
}

impl Components {
    pub(crate) fn new(graph: Graph, targets: Targets, version: Version) -> Self {
        let mut by_name = HashMap::with_capacity(graph.len());
        for id in graph.ids() {
            let library = &graph[id];
            if library.is_libllvm() || library.package.is_some() {
                continue;
            }
            // `lto` is the component `LLVMLTO`, not the C library `LTO`.
            if library.name().starts_with(LIBLLVM) {
                by_name.insert(library.component(), id);
            } else {
                by_name.entry(library.component()).or_insert(id);
            }
        }
        let mut components = Self {
            graph,
            version,
            aliases: BTreeMap::new(),
            targets,
            by_name,
            groups: BTreeMap::new(),
            umbrellas_alone: Vec::new(),
            unknowns: UnknownValues::default(),
        };
        if components.linkage() == Linkage::Static {
            for id in components.graph.ids() {
                let library = &mut components.graph[id];
                library.is_extra_shared = library.kind == LibraryKind::Shared;
            }
        }
        components
    }

    /// Gives names to the libraries of a package that has joined the graph. LLVM's names come
    /// first.
    pub(crate) fn index_package(&mut self, package: &str) {
        for id in self.graph.ids_of(package) {
            let name = self.graph[id].name().to_ascii_lowercase();
            self.by_name.entry(name).or_insert(id);
        }
        if let Some(project) = Project::named(package)
            && let Some(umbrella) = self.graph.umbrella_of(package)
            && self.library(&project.base.to_ascii_lowercase()).is_none()
        {
            self.umbrellas_alone.push((project, umbrella));
        }
    }

    pub(crate) fn add_groups(&mut self, package: &str, mut groups: Vec<Group>) {
        if let Some(umbrella) = self.umbrella_alone_of(package) {
            groups::add_umbrella(&mut groups, package, umbrella);
        }
        self.groups.insert(package.to_owned(), groups);
    }

    /// The umbrella of a package that ships it in place of its libraries.
    pub(crate) fn umbrella_alone_of(&self, package: &str) -> Option<Id> {
        let mut umbrellas = self.umbrellas_alone.iter();
        let (_, umbrella) = umbrellas.find(|(project, _)| project.name == package)?;
        Some(*umbrella)
    }

    /// The names of a package's groups, such as `mlir-dialects`.
    pub fn groups_of(&self, package: &str) -> Vec<&str> {
        let groups = self.groups.get(package).into_iter().flatten();
        groups.map(|(name, _)| name.as_str()).collect()
    }

    /// The targets that this LLVM knows and built.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// Every library, component or not, in LLVM's own order.
    pub fn libraries(&self) -> impl Iterator<Item = &Library> {
        self.graph.ids().map(|id| &self.graph[id])
    }

    /// The library whose [name](Library::name) is exactly `name`.
    pub fn library_named(&self, name: &str) -> Option<&Library> {
        self.libraries().find(|library| library.name() == name)
    }

    /// What `llvm-config --components` lists: components, targets and groups, in lower case and
    /// sorted.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::from(GROUPS.map(String::from));
        for library in self.libraries() {
            if library.is_component() {
                names.push(library.component());
            }
        }
        for target in &self.targets.built {
            names.push(target.to_ascii_lowercase());
        }
        names.sort();
        names.dedup();
        names
    }

    pub(crate) fn knows(&self, typed: &str) -> bool {
        self.lookup(&self.canonical(typed), Policy::Precise)
            .is_some()
    }

    /// Whether a name stands for all that is installed of LLVM or of a package.
    pub(crate) fn means_all(&self, typed: &str) -> bool {
        let name = self.canonical(typed);
        name == "all" || (name.starts_with(groups::ALL) && self.group_of_package(&name).is_some())
    }

    /// A name in lower case, or what it is an alias of.
    pub(crate) fn canonical(&self, typed: &str) -> String {
        let name = typed.to_ascii_lowercase();
        self.aliases.get(&name).cloned().unwrap_or(name)
    }

    /// The one library with this lower-case component name. Groups are not looked at.
    pub(crate) fn library(&self, name: &str) -> Option<Id> {
        self.by_name.get(name).copied()
    }

    /// The libraries of a canonical name.
    pub(super) fn lookup(&self, name: &str, policy: Policy) -> Option<Vec<Id>> {
        let Targets { built, native, .. } = &self.targets;
        if built.iter().any(|target| target.eq_ignore_ascii_case(name)) {
            let parts = self.parts(name, &PARTS);
            return if parts.is_empty() { None } else { Some(parts) };
        }
        if policy == Policy::Precise
            && let Some(group) = self.group_of_cmake(name).or(self.group_of_package(name))
        {
            return Some(group);
        }
        match name {
            "all" => {
                let ids = self.graph.ids();
                Some(ids.filter(|&id| self.graph[id].is_component()).collect())
            }
            "all-targets" => Some(self.parts_of_each_target(&PARTS)),
            "native" => Some(self.parts(native, &PARTS)),
            "nativecodegen" => Some(self.parts(native, &["CodeGen", "Desc", "Info"])),
            "engine" => self.engine(policy),
            _ if policy == Policy::LlvmConfig => {
                let id = self.library(name)?;
                if !self.graph[id].is_component() {
                    return None;
                }
                Some(vec![id])
            }
            _ => {
                if let Some(target) = name.strip_prefix("llvm")
                    && built.iter().any(|one| one.eq_ignore_ascii_case(target))
                {
                    return self.lookup(target, policy);
                }
                let id = self.library(name).or_else(|| self.by_cmake_name(name));
                Some(vec![id.or_else(|| self.umbrella_holding(name))?])
            }
        }
    }

    /// One of LLVM's libraries by its whole name, such as `llvmcore`, or libLLVM by `llvm`.
    fn by_cmake_name(&self, name: &str) -> Option<Id> {
        let id = match name.strip_prefix("llvm")? {
            "" => self.graph.libllvm()?,
            component => self.library(component)?,
        };
        if !self.graph[id].name().eq_ignore_ascii_case(name) {
            return None;
        }
        Some(id)
    }

    fn umbrella_holding(&self, name: &str) -> Option<Id> {
        let mut umbrellas = self.umbrellas_alone.iter();
        let (_, umbrella) = umbrellas.find(|(project, _)| umbrellas::holds(project, name))?;
        Some(*umbrella)
    }

    fn group_of_package(&self, name: &str) -> Option<Vec<Id>> {
        let mut groups = self.groups.values().flatten();
        let (_, members) = groups.find(|(group, _)| group == name)?;
        Some(members.clone())
    }

    /// The groups that LLVM's CMake functions know and `llvm-config` does not.
    fn group_of_cmake(&self, name: &str) -> Option<Vec<Id>> {
        if name == "backend" {
            return Some(Vec::new());
        }
        let (_, part) = ALL_TARGETS_GROUPS
            .iter()
            .find(|(group, _)| *group == name)?;
        Some(self.parts_of_each_target(&[part]))
    }

    /// `llvm-config` gives the interpreter even where there is a JIT.
    fn engine(&self, policy: Policy) -> Option<Vec<Id>> {
        if policy == Policy::LlvmConfig || !self.targets.has_native_jit() {
            return Some(vec![self.library("interpreter")?]);
        }
        let mut ids = vec![self.library("mcjit")?];
        ids.extend(self.parts(&self.targets.native, &PARTS));
        Some(ids)
    }

    fn parts_of_each_target(&self, parts: &[&str]) -> Vec<Id> {
        let built = self.targets.built.iter();
        built.flat_map(|target| self.parts(target, parts)).collect()
    }

    /// The libraries that exist among these parts of a target, in LLVM's own order.
    fn parts(&self, target: &str, parts: &[&str]) -> Vec<Id> {
        let mut ids = Vec::new();
        // Without a target, a part such as `CodeGen` would name another library.
        if target.is_empty() {
            return ids;
        }
        for part in parts {
            ids.extend(self.library(&[target, part].concat().to_ascii_lowercase()));
        }
        ids.sort();
        ids
    }

    /// The kind of library that each component has.
    pub(crate) fn linkage(&self) -> Linkage {
        match self.library("support") {
            Some(id) if self.graph[id].kind == LibraryKind::Shared => Linkage::Shared,
            _ => Linkage::Static,
        }
    }
}
