//! `commands`, which prints the commands that make some targets.

use foldhash::HashSet;

use super::context::Context;
use crate::Result;
use crate::syntax::Quoting;

pub(super) fn commands(context: &mut Context) -> Result<()> {
    let graph = context.read_graph()?;
    let targets = graph.targets(context.names())?;
    let mut edges = Vec::new();
    // This asks for only the last command of each target.
    if context.has_flag('s') {
        let mut seen = HashSet::default();
        for &file in &targets {
            edges.extend(graph.files[file].producer);
        }
        edges.retain(|&edge| seen.insert(edge));
    } else {
        edges = graph.edges_for(&targets);
    }
    for edge in edges {
        if !graph.is_phony(edge) {
            let command = graph.value(edge, "command", Quoting::ForShell)?;
            writeln!(context, "{command}")?;
        }
    }
    Ok(())
}
