//! Adds the libraries of export files to the graph, and sorts each entry of a link list into a
//! dependency or a system library.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use crate::Result;
use crate::cmake::{Expressions, Known, Place, Toolchain, UnknownValue, items};
use crate::graph::{Graph, Id, LibraryKind, Project};

pub(super) const USUAL_TARGET_COUNT: usize = 400;

/// The graph while it is being built.
pub(super) struct GraphBuilder<'a> {
    pub graph: &'a mut Graph,
    pub ids: HashMap<&'a str, Id>,
    /// The package that is being read. `None` for LLVM.
    pub package: Option<Arc<str>>,
    /// The targets that its files say they take from other packages.
    pub foreign: HashSet<&'a str>,
    /// Those of them that have been added to the graph.
    added_foreign: HashMap<String, Id>,
}

impl<'a> GraphBuilder<'a> {
    pub fn new(graph: &'a mut Graph, package: Option<Arc<str>>) -> Self {
        Self {
            graph,
            ids: HashMap::with_capacity(USUAL_TARGET_COUNT),
            package,
            foreign: HashSet::new(),
            added_foreign: HashMap::new(),
        }
    }

    /// A target that the Config file changes is a library, or one of its own that a library links.
    pub fn mark_changed_unknown(&mut self, changed: &[(String, UnknownValue)]) {
        if changed.is_empty() {
            return;
        }
        let unknowns: HashMap<&String, &UnknownValue> = changed
            .iter()
            .map(|(name, unknown)| (name, unknown))
            .collect();
        for (target, unknown) in changed {
            self.mark_target_unknown(target, unknown);
        }
        for id in self.graph.ids() {
            let mut entries = self.graph[id].system.iter();
            if let Some(&unknown) = entries.find_map(|entry| unknowns.get(entry)) {
                self.mark_unknown(id, unknown);
            }
        }
    }

    /// A library counts as unexported until a file defines it.
    pub fn id(&mut self, name: &'a str) -> Id {
        let add = || self.graph.add(name, LibraryKind::Unexported);
        *self.ids.entry(name).or_insert_with(add)
    }

    /// Returns false if another package has defined the library already.
    pub fn define(&mut self, name: &'a str, kind: LibraryKind) -> bool {
        let id = self.id(name);
        let library = &mut self.graph[id];
        if library.kind != LibraryKind::Unexported && library.package != self.package {
            return false;
        }
        library.kind = kind;
        library.package = self.package.clone();
        true
    }

    /// The library of another package that `name` stands for, if it seems to be one.
    fn foreign_library(&mut self, name: &str) -> Option<Id> {
        self.package.as_ref()?;
        // A target with a namespace, such as `zstd::libzstd_shared`, is a system library.
        let is_listed = self.foreign.contains(name) && !name.contains("::");
        let is_known = Project::of_component(name).is_some() && !name.contains(['/', '\\', '.']);
        if !is_listed && !is_known {
            return None;
        }
        let add = || self.graph.add(name, LibraryKind::Unexported);
        let entry = self.added_foreign.entry(name.to_owned());
        Some(*entry.or_insert_with(add))
    }

    /// Notes that a library's dependencies are not known. Only a link of that library then fails.
    pub fn mark_unknown(&mut self, id: Id, unknown: &UnknownValue) {
        let library = &mut self.graph[id];
        if library.unknown.is_none() {
            library.unknown = Some(Box::new(unknown.clone()));
        }
    }

    pub fn mark_target_unknown(&mut self, target: &str, unknown: &UnknownValue) {
        if let Some(&id) = self.ids.get(target) {
            self.mark_unknown(id, unknown);
        }
    }

    /// A link list without generator expressions. What is only for linking comes last, where it
    /// adds what is missing and leaves `llvm-config`'s order alone.
    pub fn evaluate(
        &self,
        list: &str,
        toolchain: &Toolchain,
        build_type: Option<&str>,
        place: &Place,
    ) -> Known<String> {
        // Whether another package's target exists depends on the machine.
        let is_target = |name: &str| match name.contains("::") {
            true => None,
            false => Some(self.ids.contains_key(name)),
        };
        let evaluate = |is_linking: bool| {
            let expressions = Expressions {
                toolchain,
                build_type,
                is_linking,
                is_target: &is_target,
            };
            expressions
                .evaluate(list)
                .map_err(|what| place.needs_cmake(what))
        };
        let public = evaluate(false)?;
        let all = evaluate(true)?;
        let is_public: HashSet<&str> = items(&public).collect();
        let is_linked: HashSet<&str> = items(&all).collect();
        let mut entries: Vec<&str> = items(&public).collect();
        entries.retain(|entry| is_linked.contains(entry));
        entries.extend(items(&all).filter(|entry| !is_public.contains(entry)));
        Ok(entries.join(";"))
    }

    pub fn link_all(&mut self, id: Id, list: &str, place: &Place) -> Result<()> {
        let separators = memchr::memchr_iter(b';', list.as_bytes()).count();
        self.graph.reserve_dependencies(id, separators + 1);
        for name in items(list) {
            let archive = name.strip_prefix("obj.").unwrap_or(name);
            if let Some(&dependency) = self.ids.get(name).or_else(|| self.ids.get(archive)) {
                self.graph.depend(id, dependency);
            } else if let Some(dependency) = self.foreign_library(name) {
                self.graph.depend(id, dependency);
            } else if name.starts_with("LLVM") {
                return Err(place.damage(format!("no file defines `{name:.200}`")));
            } else if name.starts_with("SHELL:") {
                self.mark_unknown(id, &place.needs_cmake(format!("`{name:.200}`")));
            } else if let Some(flag) = name.strip_prefix("LINKER:") {
                self.graph[id].system.push(format!("-Wl,{flag}"));
            } else if let Some(frameworks) = name.strip_prefix("-framework ") {
                for framework in frameworks.split(" -framework ") {
                    self.graph[id]
                        .system
                        .push(format!("-framework {framework}"));
                }
            } else {
                self.graph[id].system.push(name.to_owned());
            }
        }
        Ok(())
    }
}
