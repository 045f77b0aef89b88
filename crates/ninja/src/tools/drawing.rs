//! `graph`, which writes for Graphviz.

use foldhash::HashSet;
use llvm_components_pipeline::Event;

use super::Text;
use super::graph::{EdgeId, FileId, Graph, Role};
use crate::Result;

const OPENING: &str = "digraph ninja {
rankdir=\"LR\"
node [fontsize=10, shape=box, height=0.25]
edge [fontsize=10]";

pub(super) fn draw(
    graph: &mut Graph,
    names: &[String],
    out: &mut Text,
    report: &mut dyn FnMut(Event),
) -> Result<()> {
    let mut pending = graph.targets(names)?;
    pending.reverse();
    let mut drawn_files = HashSet::default();
    let mut drawn_edges = HashSet::default();
    writeln!(out, "{OPENING}")?;
    while let Some(file) = pending.pop() {
        if !drawn_files.insert(file) {
            continue;
        }
        let label = graph.path(file).replace('\\', "/").replace('"', "\\\"");
        writeln!(out, "{} [label=\"{label}\"]", of_file(file))?;
        if let Some(maker) = graph.files[file].maker
            && drawn_edges.insert(maker)
        {
            if let Err(error) = graph.load_dyndep(maker) {
                report(Event::Warning(&error.to_string()));
            }
            draw_edge(graph, maker, out)?;
            pending.extend(graph.inputs_for(file).rev());
        }
    }
    writeln!(out, "}}")
}

fn draw_edge(graph: &Graph, edge: EdgeId, out: &mut Text) -> Result<()> {
    let links = &graph.links[edge];
    let rule = graph.rule(edge);
    if let ([(input, _)], [output]) = (&links.inputs[..], &links.outputs[..]) {
        return writeln!(
            out,
            "{} -> {} [label=\" {rule}\"]",
            of_file(*input),
            of_file(*output)
        );
    }
    let name = of_edge(edge);
    writeln!(out, "{name} [label=\"{rule}\", shape=ellipse]")?;
    for &output in &links.outputs {
        writeln!(out, "{name} -> {}", of_file(output))?;
    }
    for &(input, role) in &links.inputs {
        let style = if role == Role::OrderOnly {
            " style=dotted"
        } else {
            ""
        };
        writeln!(out, "{} -> {name} [arrowhead=none{style}]", of_file(input))?;
    }
    Ok(())
}

/// Ninja names a node by its address. Here files have the even numbers, and edges the odd ones.
fn of_file(file: FileId) -> String {
    format!("\"{:#x}\"", 2 * file)
}

fn of_edge(edge: EdgeId) -> String {
    format!("\"{:#x}\"", 2 * edge + 1)
}
