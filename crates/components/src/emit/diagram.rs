//! What some components are made of and what they cost, as values. `drawing.rs` draws them.

use foldhash::HashMap;

use crate::graph::Id;
use crate::link::resolve::libraries_of;
use crate::model::library_files;
use crate::{Linkage, Llvm, Request, Result, split_names};

/// The libraries of some components, without the dependencies that others imply.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagram {
    /// The libraries, in link order.
    pub nodes: Vec<Node>,
    /// What each name that was asked for takes, with all that it needs.
    pub costs: Vec<Cost>,
}

/// One library of a [`Diagram`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Node {
    /// Such as `LLVMCore`.
    pub name: String,
    /// The size of its file. `None` if it is not installed, and in a catalog.
    pub bytes: Option<u64>,
    /// The indexes of the nodes that it needs, less those that it reaches through another.
    pub needs: Vec<usize>,
}

/// What one name takes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "catalog", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Cost {
    /// The name, as it was given.
    #[cfg_attr(feature = "catalog", serde(rename = "name"))]
    pub component: String,
    /// The number of libraries in its closure.
    pub libraries: usize,
    /// The size of those that are installed. `None` if none is.
    pub bytes: Option<u64>,
}

impl Diagram {
    /// The size of all its files. `None` if none is installed.
    pub fn bytes(&self) -> Option<u64> {
        total(self.nodes.iter())
    }
}

impl Llvm {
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
        let (llvm, _) = libraries_of(self, &Request::new(&names))?;
        let graph = &llvm.components.graph;
        let order = llvm.components.closure_of(&names)?;
        let index_of: HashMap<Id, usize> = order.iter().copied().zip(0..).collect();
        let mut nodes = Vec::new();
        for &id in &order {
            let dependencies = graph.dependencies(id);
            nodes.push(Node {
                name: graph[id].name().to_owned(),
                bytes: size_of(&llvm, id)?,
                needs: dependencies.iter().map(|id| index_of[id]).collect(),
            });
        }
        drop_implied_edges(&mut nodes);

        let mut costs = Vec::new();
        for component in names {
            let closure = llvm.components.closure_of(&[&component])?;
            costs.push(Cost {
                component,
                libraries: closure.len(),
                bytes: total(closure.iter().map(|id| &nodes[index_of[id]])),
            });
        }
        Ok(Diagram { nodes, costs })
    }
}

fn size_of(llvm: &Llvm, id: Id) -> Result<Option<u64>> {
    let Some(path) = library_files::path_of(llvm, id, Linkage::Shared)? else {
        return Ok(None);
    };
    Ok(path.metadata().ok().map(|metadata| metadata.len()))
}

fn total<'a>(nodes: impl Iterator<Item = &'a Node>) -> Option<u64> {
    let sizes = nodes.filter_map(|node| node.bytes);
    sizes.reduce(|sum, bytes| sum + bytes)
}

/// Keeps an edge only if no other way leads to its end. petgraph's reduction stores the whole
/// closure, which is quadratic in a long chain.
///
/// Every edge leads to a later node. So a node's dependencies are taken in order, and one is
/// implied if the walk from an earlier one has reached it. No walk need go past the last of them.
fn drop_implied_edges(nodes: &mut [Node]) {
    // For each node, the one whose walks last reached it.
    let mut reached_from: Vec<Option<usize>> = vec![None; nodes.len()];
    for index in (0..nodes.len()).rev() {
        let mut direct = std::mem::take(&mut nodes[index].needs);
        direct.sort_unstable();
        let last = direct.last().copied().unwrap_or(0);
        for dependency in direct {
            if reached_from[dependency] == Some(index) {
                continue;
            }
            nodes[index].needs.push(dependency);
            let mut pending = vec![dependency];
            while let Some(next) = pending.pop() {
                if reached_from[next] != Some(index) {
                    reached_from[next] = Some(index);
                    pending.extend(nodes[next].needs.iter().take_while(|&&below| below <= last));
                }
            }
        }
    }
}
