//! Puts each library after those that it mentions.

use foldhash::HashMap;
use petgraph::algo::astar;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeRef};

use super::Library;
use crate::Result;
use crate::error::Place;

/// An edge leads to a library that is mentioned, and has the place of that mention.
type Graph<'a> = DiGraph<&'a Library, &'a Place>;

/// Apart from that, they keep their written order. Every mention must be of a library that exists.
pub(super) fn in_order(libraries: &[Library]) -> Result<Vec<Library>> {
    let graph = graph_of(libraries);
    let mut walk = DfsPostOrder::empty(&graph);
    let mut order = Vec::new();
    for start in graph.node_indices() {
        walk.move_to(start);
        while let Some(id) = walk.next(&graph) {
            // A library that is mentioned and not finished by now is one that led here.
            for edge in graph.edges(id) {
                if edge.target() == id || !walk.finished.contains(edge.target().index()) {
                    let cycle = cycle_through(&graph, edge.target(), id);
                    let problem =
                        format!("these libraries form a cycle: {cycle}; remove one mention");
                    return Err(edge.weight().error(problem));
                }
            }
            order.push(graph[id].clone());
        }
    }
    Ok(order)
}

fn graph_of(libraries: &[Library]) -> Graph<'_> {
    let mut graph = Graph::new();
    let mut ids = HashMap::default();
    for library in libraries {
        ids.insert(library.name.as_str(), graph.add_node(library));
    }
    for (id, library) in graph.node_indices().zip(libraries) {
        for mention in &library.dependencies {
            if let Some(name) = mention.library() {
                graph.add_edge(id, ids[name], &mention.place);
            }
        }
    }
    graph
}

/// `last` mentions `first`, which leads back to it.
fn cycle_through(graph: &Graph, first: NodeIndex, last: NodeIndex) -> String {
    let (_, mut path) = astar(graph, first, |id| id == last, |_| 1, |_| 0).unwrap_or_default();
    path.push(first);
    let names: Vec<&str> = path.iter().map(|&id| graph[id].name.as_str()).collect();
    names.join(" -> ")
}
