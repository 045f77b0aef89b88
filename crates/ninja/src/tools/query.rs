//! `query`, which prints what a file is made from, and what is made from it.

use super::context::Context;
use super::manifest_graph::{EdgeId, Graph, InputKind};
use crate::Result;

pub(super) fn query(context: &mut Context) -> Result<()> {
    context.require_names("expected a target to query")?;
    let mut graph = context.read_graph()?;
    graph.load_deps();
    for name in context.names() {
        let file = graph.target(name)?;
        writeln!(context, "{}:", graph.path(file))?;
        if let Some(producer) = graph.files[file].producer {
            if let Err(error) = graph.load_dyndep(producer) {
                context.warn(error);
            }
            print_producer(&graph, producer, context)?;
        }
        print_outputs(&graph, "outputs", &graph.files[file].readers, context)?;
        let validated = &graph.files[file].validated;
        if !validated.is_empty() {
            print_outputs(&graph, "validation for", validated, context)?;
        }
    }
    Ok(())
}

fn print_producer(graph: &Graph, producer: EdgeId, context: &mut Context) -> Result<()> {
    let files = &graph.edges[producer];
    writeln!(context, "  input: {}", graph.rule(producer))?;
    for &(input, kind) in &files.inputs {
        let sign = match kind {
            InputKind::Explicit => "",
            InputKind::Implicit => "| ",
            InputKind::OrderOnly => "|| ",
        };
        writeln!(context, "    {sign}{}", graph.path(input))?;
    }
    if !files.validations.is_empty() {
        writeln!(context, "  validations:")?;
    }
    for &validation in &files.validations {
        writeln!(context, "    {}", graph.path(validation))?;
    }
    Ok(())
}

fn print_outputs(
    graph: &Graph,
    heading: &str,
    edges: &[EdgeId],
    context: &mut Context,
) -> Result<()> {
    writeln!(context, "  {heading}:")?;
    for &edge in edges {
        for &output in &graph.edges[edge].outputs {
            writeln!(context, "    {}", graph.path(output))?;
        }
    }
    Ok(())
}
