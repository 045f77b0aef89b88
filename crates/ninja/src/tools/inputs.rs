//! `inputs` and `multi-inputs`, which print all that some targets are made from.

use foldhash::HashSet;

use super::context::Context;
use super::manifest_graph::{FileId, Graph};
use crate::Result;
use crate::paths::push_quoted;

pub(super) fn inputs(context: &mut Context) -> Result<()> {
    let graph = context.read_graph()?;
    let is_quoted = !context.has_flag('E');
    let is_sorted = !context.has_flag('d');
    let mut seen = HashSet::default();
    let mut lines = Vec::new();
    for target in graph.targets(context.names())? {
        for input in real_inputs(&graph, target, &mut seen) {
            let mut line = String::new();
            if is_quoted {
                push_quoted(&mut line, graph.path(input));
            } else {
                line.push_str(graph.path(input));
            }
            lines.push(line);
        }
    }
    if is_sorted {
        lines.sort_unstable();
    }
    let end = line_end(context);
    for line in lines {
        write!(context, "{line}{end}")?;
    }
    Ok(())
}

pub(super) fn multi_inputs(context: &mut Context) -> Result<()> {
    let graph = context.read_graph()?;
    let delimiter = context.arguments.flags.get(&'d').map_or("\t", |text| text);
    let end = line_end(context);
    for target in graph.targets(context.names())? {
        for input in real_inputs(&graph, target, &mut HashSet::default()) {
            let [target, input] = [target, input].map(|file| graph.path(file));
            write!(context, "{target}{delimiter}{input}{end}")?;
        }
    }
    Ok(())
}

/// What a target is made from, without the outputs of `phony` statements.
fn real_inputs(graph: &Graph, target: FileId, seen: &mut HashSet<FileId>) -> Vec<FileId> {
    let mut inputs = graph.made_from(target, seen);
    let is_real = |edge| !graph.is_phony(edge);
    inputs.retain(|&file| graph.files[file].producer.is_none_or(is_real));
    inputs
}

fn line_end(context: &Context) -> char {
    if context.has_flag('0') { '\0' } else { '\n' }
}
