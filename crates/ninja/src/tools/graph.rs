//! `graph`, which prints some targets as a graph for Graphviz.

use foldhash::HashSet;

use super::context::Context;
use super::manifest_graph::{EdgeId, FileId, Graph, InputKind};
use crate::Result;

const OPENING: &str = "digraph ninja {
rankdir=\"LR\"
node [fontsize=10, shape=box, height=0.25]
edge [fontsize=10]";

pub(super) fn graph(context: &mut Context) -> Result<()> {
    let mut graph = context.read_graph()?;
    let mut pending = graph.targets(context.names())?;
    pending.reverse();
    let mut drawn_files = HashSet::default();
    let mut drawn_edges = HashSet::default();
    writeln!(context, "{OPENING}")?;
    while let Some(file) = pending.pop() {
        if !drawn_files.insert(file) {
            continue;
        }
        let label = graph.path(file).replace('\\', "/").replace('"', "\\\"");
        writeln!(context, "{} [label=\"{label}\"]", of_file(file))?;
        if let Some(producer) = graph.files[file].producer
            && drawn_edges.insert(producer)
        {
            if let Err(error) = graph.load_dyndep(producer) {
                context.warn(error);
            }
            draw_edge(&graph, producer, context)?;
            pending.extend(graph.inputs_for(file).rev());
        }
    }
    writeln!(context, "}}")
}

fn draw_edge(graph: &Graph, edge: EdgeId, context: &mut Context) -> Result<()> {
    let files = &graph.edges[edge];
    let rule = graph.rule(edge);
    if let ([(input, _)], [output]) = (&files.inputs[..], &files.outputs[..]) {
        let (input, output) = (of_file(*input), of_file(*output));
        return writeln!(context, "{input} -> {output} [label=\" {rule}\"]");
    }
    let name = of_edge(edge);
    writeln!(context, "{name} [label=\"{rule}\", shape=ellipse]")?;
    for &output in &files.outputs {
        writeln!(context, "{name} -> {}", of_file(output))?;
    }
    for &(input, kind) in &files.inputs {
        let style = match kind {
            InputKind::OrderOnly => " style=dotted",
            _ => "",
        };
        writeln!(
            context,
            "{} -> {name} [arrowhead=none{style}]",
            of_file(input)
        )?;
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
