//! Draws a [`Diagram`] as a tree for a terminal, for Graphviz and for Mermaid.

use std::collections::VecDeque;

use crate::{Diagram, Node};

/// A tree goes on from the left margin below this depth, so that its size stays linear.
const MAX_TREE_DEPTH: usize = 48;

const MIB: u64 = 1 << 20;

/// A line of the tree that is yet to be written.
struct Row {
    node: usize,
    depth: usize,
    /// What stands before the node's name.
    lead: String,
    /// What stands before the branches of the nodes below it.
    margin_below: String,
}

impl Row {
    fn top(node: usize) -> Self {
        Self {
            node,
            depth: 0,
            lead: String::new(),
            margin_below: String::new(),
        }
    }

    fn child(&self, node: usize, is_last: bool) -> Self {
        let branch = if is_last { "└─ " } else { "├─ " };
        let trunk = if is_last { "   " } else { "│  " };
        Self {
            node,
            depth: self.depth + 1,
            lead: format!("{}{branch}", self.margin_below),
            margin_below: format!("{}{trunk}", self.margin_below),
        }
    }
}

impl Diagram {
    /// A tree for a terminal, and then the costs. A library that has been shown is marked
    /// `(above)`.
    pub fn to_tree(&self) -> String {
        let nodes = &self.nodes;
        let has_sizes = self.bytes().is_some();
        let mut tops = unneeded(self);
        let mut is_shown = vec![false; nodes.len()];
        let mut text = String::new();
        while let Some(top) = tops.pop_front() {
            let mut pending = vec![Row::top(top)];
            while let Some(row) = pending.pop() {
                let node = &nodes[row.node];
                text += &row.lead;
                text += &node.name;
                if is_shown[row.node] {
                    text += "  (above)\n";
                    continue;
                }
                if row.depth == MAX_TREE_DEPTH {
                    text += "  (below)\n";
                    tops.push_back(row.node);
                    continue;
                }
                is_shown[row.node] = true;
                if node.bytes.is_none() && has_sizes {
                    text += "  (not installed)";
                }
                text += &size_after("  ", node.bytes);
                text += "\n";
                // The last is stacked first, so that the first is written first.
                for (from_end, &needed) in node.needs.iter().rev().enumerate() {
                    pending.push(row.child(needed, from_end == 0));
                }
            }
        }
        text += "\n";
        for cost in &self.costs {
            text += &cost_line(&cost.component, cost.libraries, cost.bytes);
        }
        if self.costs.len() > 1 {
            text += &cost_line("together", nodes.len(), self.bytes());
        }
        text
    }

    /// Graphviz's DOT. A heavier library is darker.
    pub fn to_dot(&self) -> String {
        let mut text = String::from("digraph llvm {\n");
        text += "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, colorscheme=blues9]\n";
        for (index, node) in self.nodes.iter().enumerate() {
            let name = node.name.replace('\\', r"\\");
            let name = name.replace('"', "\\\"").replace('&', "&amp;");
            let size = size_after(r"\n", node.bytes);
            let shade = shade_of(node);
            text += &format!("  n{index} [label=\"{name}{size}\", fillcolor={shade}]\n");
        }
        for (from, to) in edges(self) {
            text += &format!("  n{from} -> n{to}\n");
        }
        text + "}\n"
    }

    /// A Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        let mut text = String::from("flowchart TD\n");
        for (index, node) in self.nodes.iter().enumerate() {
            let mut label = String::new();
            for letter in node.name.chars() {
                if letter.is_alphanumeric() {
                    label.push(letter);
                } else {
                    label += &format!("#{};", u32::from(letter));
                }
            }
            label += &size_after("<br>", node.bytes);
            text += &format!("  n{index}[\"{label}\"]\n");
        }
        for (from, to) in edges(self) {
            text += &format!("  n{from} --> n{to}\n");
        }
        text
    }
}

/// The nodes that no other needs.
fn unneeded(diagram: &Diagram) -> VecDeque<usize> {
    let mut is_needed = vec![false; diagram.nodes.len()];
    for (_, needed) in edges(diagram) {
        is_needed[needed] = true;
    }
    let indexes = 0..diagram.nodes.len();
    indexes.filter(|&index| !is_needed[index]).collect()
}

fn cost_line(name: &str, count: usize, bytes: Option<u64>) -> String {
    let noun = if count == 1 { "library" } else { "libraries" };
    format!("{name}: {count} {noun}{}\n", size_after(", ", bytes))
}

/// A number in Graphviz's scheme `blues9`, where a higher one is darker.
fn shade_of(node: &Node) -> u8 {
    match node.bytes.unwrap_or(0) / MIB {
        0 => 1,
        1..4 => 2,
        4..16 => 3,
        _ => 4,
    }
}

fn edges(diagram: &Diagram) -> Vec<(usize, usize)> {
    let mut edges = Vec::new();
    for (from, node) in diagram.nodes.iter().enumerate() {
        for &to in &node.needs {
            edges.push((from, to));
        }
    }
    edges
}

/// `separator` and a size for people, or nothing if the size is unknown.
fn size_after(separator: &str, bytes: Option<u64>) -> String {
    match bytes {
        None => String::new(),
        Some(bytes) if bytes < MIB => format!("{separator}{} KiB", bytes.div_ceil(1024)),
        Some(bytes) => format!("{separator}{:.1} MiB", bytes as f64 / MIB as f64),
    }
}
