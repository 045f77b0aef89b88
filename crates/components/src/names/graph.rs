//! The libraries and what each depends on. Knows nothing of component names or files.

use std::collections::VecDeque;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use crate::error::abridged;
use crate::{Error, ErrorKind, Result};

pub(crate) type Id = NodeIndex;

/// The name of libLLVM in LLVM's CMake files.
pub(crate) const LIBLLVM: &str = "LLVM";

/// LLVM's files do not say which libraries are components. These are not, after `LLVM`; `*` ends a prefix.
const NOT_COMPONENTS: [&str; 12] = [
    "",
    "BOLT*",
    "CFIVerify",
    "Debuginfod",
    "Diff",
    "Exegesis*",
    "MCACustomBehaviour*",
    "OptDriver",
    "TableGenBasic",
    "TableGenCommon",
    "TableGenGlobalISel",
    "Testing*",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "catalog",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
pub(crate) enum Kind {
    Static,
    Shared,
    /// Only passes on its dependencies.
    Interface,
    /// Built but left out of the package, as distributions that ship only libLLVM do. Its dependencies are unknown.
    Unexported,
}

/// One library of an LLVM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Library {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// What it links from outside LLVM, as CMake writes it.
    pub(crate) system: Vec<String>,
}

impl Library {
    /// Its name in CMake and on a link line, such as `LLVMCore`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name that asks for it, such as `core`.
    pub fn component(&self) -> String {
        self.name
            .strip_prefix(LIBLLVM)
            .unwrap_or(&self.name)
            .to_ascii_lowercase()
    }

    /// Whether `llvm-config` knows it and `all` covers it. Others, such as `debuginfod`, link only when named.
    pub fn is_component(&self) -> bool {
        self.name.strip_prefix(LIBLLVM).is_some_and(|rest| {
            !NOT_COMPONENTS.iter().any(|name| {
                name.strip_suffix('*')
                    .map_or(rest == *name, |start| rest.starts_with(start))
            })
        })
    }
}

/// Libraries in LLVM's own order, each with its dependencies in written order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph(DiGraph<Library, ()>);

impl Graph {
    pub(crate) fn add(&mut self, name: &str, kind: Kind) -> Id {
        self.0.add_node(Library {
            name: name.to_owned(),
            kind,
            system: Vec::new(),
        })
    }

    pub(crate) fn depend(&mut self, library: Id, dependency: Id) {
        self.0.add_edge(library, dependency, ());
    }

    pub(crate) fn len(&self) -> usize {
        self.0.node_count()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        self.0.node_indices()
    }

    pub(crate) fn dependencies(&self, library: Id) -> Vec<Id> {
        let mut dependencies: Vec<Id> = self.0.neighbors(library).collect();
        dependencies.reverse();
        dependencies
    }

    pub(crate) fn dependents(&self, library: Id) -> impl Iterator<Item = Id> {
        self.0.neighbors_directed(library, petgraph::Incoming)
    }

    /// `roots` and all that they depend on, each before its dependencies, in `llvm-config`'s order.
    pub(crate) fn link_order(&self, roots: &[Id]) -> Result<Vec<Id>> {
        // petgraph yields the newest edge first and the walk stacks them, so the first written is visited first.
        let mut walk = DfsPostOrder::empty(&self.0);
        let mut order = Vec::new();
        for &root in roots {
            walk.move_to(root);
            while let Some(id) = walk.next(&self.0) {
                let unfinished =
                    |other: &Id| *other == id || !walk.finished.contains(other.index());
                if let Some(ancestor) = self.0.neighbors(id).find(unfinished) {
                    return Err(self.cycle(ancestor, id));
                }
                order.push(id);
            }
        }
        order.reverse();
        Ok(order)
    }

    /// The shortest chain of dependencies from one of `roots` to a library that is `wanted`.
    pub(crate) fn shortest_chain(
        &self,
        roots: &[Id],
        wanted: impl Fn(Id) -> bool,
    ) -> Option<Vec<Id>> {
        let mut reached_from: Vec<Option<Option<Id>>> = vec![None; self.len()];
        let mut queue: VecDeque<(Id, Option<Id>)> =
            roots.iter().map(|&root| (root, None)).collect();
        while let Some((id, parent)) = queue.pop_front() {
            if reached_from[id.index()].is_some() {
                continue;
            }
            reached_from[id.index()] = Some(parent);
            if wanted(id) {
                let mut chain: Vec<Id> =
                    std::iter::successors(Some(id), |id| reached_from[id.index()]?).collect();
                chain.reverse();
                return Some(chain);
            }
            queue.extend(
                self.dependencies(id)
                    .into_iter()
                    .map(|dependency| (dependency, Some(id))),
            );
        }
        None
    }

    fn cycle(&self, first: Id, last: Id) -> Error {
        let chain = self
            .shortest_chain(&[first], |id| id == last)
            .unwrap_or_default();
        let names: Vec<&str> = chain
            .iter()
            .chain([&first])
            .map(|&id| self[id].name())
            .collect();
        let message = format!(
            "these libraries form a dependency cycle: {}\nremove one of those dependencies, or restore the file that lists them",
            abridged(&names, " -> ", 20)
        );
        Error::new(ErrorKind::Cycle, message)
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
