//! From component names to libraries. Pure: whether a library is on disk is not asked here.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use crate::graph::{Graph, Id, Kind, LIBLLVM};
use crate::request::split_names;
use crate::targets::{ALL_TARGETS_GROUPS, PARTS};
use crate::{Error, ErrorKind, Library, Linkage, Policy, Result, Targets, Version};

/// The groups that `llvm-config` lists beside the targets.
const GROUPS: [&str; 5] = ["all", "all-targets", "engine", "native", "nativecodegen"];

/// The names and the dependency graph of one LLVM.
///
/// ```
/// # use llvm_components_resolver::{Library, Llvm};
/// let llvm = Llvm::release(19)?;
/// let names = |libraries: Vec<&Library>| libraries.iter().map(|library| library.name()).collect::<Vec<_>>().join(" ");
///
/// assert_eq!(names(llvm.components().named(["NVPTX"])?), "LLVMNVPTXCodeGen LLVMNVPTXDesc LLVMNVPTXInfo");
/// assert_eq!(names(llvm.components().closure(["option"])?), "LLVMOption LLVMSupport LLVMDemangle");
/// # Ok::<(), llvm_components_resolver::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Components {
    pub(crate) graph: Graph,
    pub(crate) version: Version,
    pub(crate) aliases: BTreeMap<String, String>,
    targets: Targets,
    by_name: HashMap<String, Id>,
}

impl Components {
    pub(crate) fn new(graph: Graph, targets: Targets, version: Version) -> Self {
        let mut by_name = HashMap::with_capacity(graph.len());
        for id in graph.ids().filter(|&id| graph[id].name != LIBLLVM) {
            // `lto` is the component `LLVMLTO`, not the C library `LTO`.
            let known = by_name.entry(graph[id].component()).or_insert(id);
            if graph[id].name.starts_with(LIBLLVM) {
                *known = id;
            }
        }
        Self {
            graph,
            version,
            aliases: BTreeMap::new(),
            targets,
            by_name,
        }
    }

    /// The targets that this LLVM knows and built.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// Every library, component or not, in LLVM's own order.
    pub fn libraries(&self) -> impl Iterator<Item = &Library> {
        self.graph.ids().map(|id| &self.graph[id])
    }

    /// What `llvm-config --components` lists: components, targets and groups, in lower case and sorted.
    pub fn names(&self) -> Vec<String> {
        let components = self
            .libraries()
            .filter(|library| library.is_component())
            .map(Library::component);
        let targets = self
            .targets
            .built
            .iter()
            .map(|target| target.to_ascii_lowercase());
        let mut names: Vec<String> = components
            .chain(targets)
            .chain(GROUPS.map(String::from))
            .collect();
        names.sort();
        names.dedup();
        names
    }

    /// The libraries that `names` stand for, without their dependencies, as `llvm_map_components_to_libnames` gives.
    pub fn named(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<&Library>> {
        Ok(self
            .expand_all(&split_names(names), Policy::Precise)?
            .into_iter()
            .map(|id| &self.graph[id])
            .collect())
    }

    /// The libraries that `names` stand for and all that those need, each before its dependencies.
    pub fn closure(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<&Library>> {
        let roots = self.expand_all(&split_names(names), Policy::Precise)?;
        Ok(self
            .graph
            .link_order(&roots)?
            .into_iter()
            .map(|id| &self.graph[id])
            .collect())
    }

    /// Makes `alias` a second name for `component`, which may be a group.
    pub fn add_alias(&mut self, alias: &str, component: &str) -> Result<()> {
        self.expand(component, Policy::Precise)?;
        let (alias, component) = (alias.to_ascii_lowercase(), self.canonical(component));
        if self.lookup(&alias, Policy::Precise).is_none() {
            self.aliases.insert(alias, component);
        } else if alias != component {
            let message = format!(
                "`{alias}` already is a component; choose another second name for `{component}`"
            );
            return Err(Error::new(ErrorKind::Malformed, message));
        }
        Ok(())
    }

    /// The libraries of `names`, in order and each once.
    pub(crate) fn expand_all(&self, names: &[String], policy: Policy) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        for name in names {
            ids.extend(self.expand(name, policy)?);
        }
        Ok(distinct(ids))
    }

    pub(crate) fn expand(&self, name: &str, policy: Policy) -> Result<Vec<Id>> {
        self.lookup(&self.canonical(name), policy)
            .ok_or_else(|| self.misnamed(name))
    }

    pub(crate) fn canonical(&self, name: &str) -> String {
        let name = name.to_ascii_lowercase();
        self.aliases.get(&name).cloned().unwrap_or(name)
    }

    /// The library with this lower-case component name.
    pub(crate) fn library(&self, name: &str) -> Option<Id> {
        self.by_name.get(name).copied()
    }

    pub(crate) fn lookup(&self, name: &str, policy: Policy) -> Option<Vec<Id>> {
        let precise = policy == Policy::Precise;
        let Targets { built, native, .. } = &self.targets;
        let of_each_target = |parts: &[&str]| {
            built
                .iter()
                .flat_map(|target| self.parts(target, parts))
                .collect()
        };
        if let Some(target) = built
            .iter()
            .find(|target| target.eq_ignore_ascii_case(name))
        {
            return Some(self.parts(target, &PARTS)).filter(|group| !group.is_empty());
        }
        match name {
            "all" => Some(
                self.graph
                    .ids()
                    .filter(|&id| self.graph[id].is_component())
                    .collect(),
            ),
            "all-targets" => Some(of_each_target(&PARTS)),
            "native" => Some(self.parts(native, &PARTS)),
            "nativecodegen" => Some(self.parts(native, &["CodeGen", "Desc", "Info"])),
            "engine" if precise && self.targets.has_native_jit() => {
                Some([vec![self.library("mcjit")?], self.parts(native, &PARTS)].concat())
            }
            // `llvm-config` gives the interpreter even where there is a JIT.
            "engine" => Some(vec![self.library("interpreter")?]),
            "backend" if precise => Some(Vec::new()),
            _ => match ALL_TARGETS_GROUPS
                .iter()
                .find(|(group, _)| precise && *group == name)
            {
                Some((_, part)) => Some(of_each_target(&[part])),
                None => self
                    .library(name)
                    .filter(|&id| precise || self.graph[id].is_component())
                    .map(|id| vec![id]),
            },
        }
    }

    /// The libraries that exist among these parts of a target, in LLVM's own order.
    fn parts(&self, target: &str, parts: &[&str]) -> Vec<Id> {
        let names = parts
            .iter()
            .filter(|_| !target.is_empty())
            .map(|part| [target, part].concat().to_ascii_lowercase());
        let mut ids: Vec<Id> = names.filter_map(|name| self.library(&name)).collect();
        ids.sort();
        ids
    }

    /// The kind of library that each component has.
    pub(crate) fn linkage(&self) -> Linkage {
        if self.are_shared() {
            Linkage::Shared
        } else {
            Linkage::Static
        }
    }

    /// Whether LLVM was built with a shared library for each component.
    pub(crate) fn are_shared(&self) -> bool {
        self.library("support")
            .is_some_and(|id| self.graph[id].kind == Kind::Shared)
    }
}

/// `items` without the later copies of any.
pub(crate) fn distinct<T: Clone + Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
) -> Vec<T> {
    let mut seen = HashSet::new();
    items
        .into_iter()
        .filter(|item| seen.insert(item.clone()))
        .collect()
}
