//! What some components are made of and what they cost, as values and as pictures.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::graph::Id;
use crate::{Linkage, Llvm, Policy, Result, split_names};

/// A tree goes on from the left margin below this depth, so that its size stays linear.
const MAX_TREE_DEPTH: usize = 48;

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
#[non_exhaustive]
pub struct Cost {
    /// The name, as it was given.
    pub component: String,
    /// The number of libraries in its closure.
    pub libraries: usize,
    /// The size of those that are installed. `None` if none is.
    pub bytes: Option<u64>,
}

impl Llvm {
    /// The diagram of `components` and all that they need.
    ///
    /// ```
    /// # use llvm_components_resolver::Llvm;
    /// let diagram = Llvm::release(19)?.diagram(["option"])?;
    /// assert!(diagram.to_tree().starts_with("LLVMOption\n└─ LLVMSupport\n   └─ LLVMDemangle\n"));
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn diagram(&self, components: impl IntoIterator<Item: AsRef<str>>) -> Result<Diagram> {
        let (names, graph) = (split_names(components), &self.components.graph);
        let order = graph.link_order(&self.components.expand_all(&names, Policy::Precise)?)?;
        let place: HashMap<Id, usize> = order.iter().copied().zip(0..).collect();
        let mut nodes = Vec::new();
        for &id in &order {
            let path = self.file(id, Linkage::Shared)?.and_then(|file| file.path);
            let bytes = path.and_then(|path| Some(path.metadata().ok()?.len()));
            let needs = graph
                .dependencies(id)
                .iter()
                .map(|dependency| place[dependency])
                .collect();
            nodes.push(Node {
                name: graph[id].name.clone(),
                bytes,
                needs,
            });
        }
        drop_implied_edges(&mut nodes);
        let mut costs = Vec::new();
        for component in names {
            let closure =
                graph.link_order(&self.components.expand(&component, Policy::Precise)?)?;
            let bytes = total(closure.iter().map(|id| &nodes[place[id]]));
            costs.push(Cost {
                component,
                libraries: closure.len(),
                bytes,
            });
        }
        Ok(Diagram { nodes, costs })
    }
}

/// Every edge leads to a later node, so a search can stop at the last direct dependency.
fn drop_implied_edges(nodes: &mut [Node]) {
    let mut reached_from = vec![usize::MAX; nodes.len()];
    for index in (0..nodes.len()).rev() {
        let mut direct = std::mem::take(&mut nodes[index].needs);
        direct.sort_unstable();
        let last = direct.last().copied().unwrap_or(0);
        direct.retain(|&first| {
            let is_new = reached_from[first] != index;
            let mut pending = vec![first];
            while let Some(next) = pending.pop() {
                if std::mem::replace(&mut reached_from[next], index) != index {
                    pending.extend(nodes[next].needs.iter().take_while(|&&below| below <= last));
                }
            }
            is_new
        });
        nodes[index].needs = direct;
    }
}

fn total<'a>(nodes: impl Iterator<Item = &'a Node>) -> Option<u64> {
    nodes
        .filter_map(|node| node.bytes)
        .reduce(|sum, bytes| sum + bytes)
}

/// `separator` and a size for people, or nothing.
fn size(separator: &str, bytes: Option<u64>) -> String {
    match bytes {
        None => String::new(),
        Some(bytes) if bytes < 1 << 20 => format!("{separator}{} KiB", bytes.div_ceil(1024)),
        Some(bytes) => format!("{separator}{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
    }
}

impl Diagram {
    /// The size of all its files. `None` if none is installed.
    pub fn bytes(&self) -> Option<u64> {
        total(self.nodes.iter())
    }

    /// A tree for a terminal, and then the costs. A library that has been shown is marked `(above)`.
    pub fn to_tree(&self) -> String {
        let has_sizes = self.bytes().is_some();
        let mut is_needed = vec![false; self.nodes.len()];
        self.edges().for_each(|(_, to)| is_needed[to] = true);
        let mut tops: VecDeque<usize> = (0..self.nodes.len())
            .filter(|&index| !is_needed[index])
            .collect();
        let (mut tree, mut shown) = (String::new(), vec![false; self.nodes.len()]);
        while let Some(top) = tops.pop_front() {
            let mut pending = vec![(top, String::new(), "", 0)];
            while let Some((index, margin, branch, depth)) = pending.pop() {
                let node = &self.nodes[index];
                let remark = if depth == MAX_TREE_DEPTH && !shown[index] {
                    tops.push_back(index);
                    "  (below)".into()
                } else if std::mem::replace(&mut shown[index], true) {
                    "  (above)".into()
                } else {
                    let margin = margin.clone() + &branch.replace("├─", "│ ").replace("└─", "  ");
                    let branches = ["└─ "].into_iter().chain(std::iter::repeat("├─ "));
                    let below = node.needs.iter().rev().zip(branches);
                    pending.extend(
                        below.map(|(&next, branch)| (next, margin.clone(), branch, depth + 1)),
                    );
                    if node.bytes.is_none() && has_sizes {
                        "  (not installed)".into()
                    } else {
                        size("  ", node.bytes)
                    }
                };
                tree += &format!("{margin}{branch}{}{remark}\n", node.name);
            }
        }
        let line = |name: &str, count: usize, bytes: Option<u64>| {
            format!(
                "{name}: {count} {}{}\n",
                if count == 1 { "library" } else { "libraries" },
                size(", ", bytes)
            )
        };
        tree.push('\n');
        tree.extend(
            self.costs
                .iter()
                .map(|cost| line(&cost.component, cost.libraries, cost.bytes)),
        );
        tree.extend(
            (self.costs.len() > 1).then(|| line("together", self.nodes.len(), self.bytes())),
        );
        tree
    }

    /// Graphviz's DOT. A heavier library is darker.
    pub fn to_dot(&self) -> String {
        let mut dot =
            "digraph llvm {\n  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, colorscheme=blues9]\n"
                .to_owned();
        for (index, node) in self.nodes.iter().enumerate() {
            let name = node
                .name
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('&', "&amp;");
            let shade = 1 + [1 << 20, 4 << 20, 16 << 20]
                .iter()
                .filter(|&&step| node.bytes >= Some(step))
                .count();
            dot += &format!(
                "  n{index} [label=\"{name}{}\", fillcolor={shade}]\n",
                size(r"\n", node.bytes)
            );
        }
        dot.extend(
            self.edges()
                .map(|(from, to)| format!("  n{from} -> n{to}\n")),
        );
        dot + "}\n"
    }

    /// A Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        let escaped = |letter: char| match letter.is_alphanumeric() {
            true => letter.to_string(),
            false => format!("#{};", u32::from(letter)),
        };
        let mut chart = "flowchart TD\n".to_owned();
        for (index, node) in self.nodes.iter().enumerate() {
            let name: String = node.name.chars().map(escaped).collect();
            chart += &format!("  n{index}[\"{name}{}\"]\n", size("<br>", node.bytes));
        }
        chart.extend(
            self.edges()
                .map(|(from, to)| format!("  n{from} --> n{to}\n")),
        );
        chart
    }

    fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.nodes
            .iter()
            .enumerate()
            .flat_map(|(from, node)| node.needs.iter().map(move |&to| (from, to)))
    }
}
