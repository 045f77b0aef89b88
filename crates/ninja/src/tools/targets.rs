//! `targets`, which prints targets by depth, by rule, or all.

use super::context::Context;
use super::manifest_graph::{FileId, Graph};
use crate::{Error, ErrorKind, Result};

pub(super) fn targets(context: &mut Context) -> Result<()> {
    let graph = &context.read_graph()?;
    let words: Vec<&str> = context.names().iter().map(String::as_str).collect();
    match words[..] {
        [] | ["depth"] => tree(graph, 1, context),
        ["depth", depth, ..] => match depth.parse() {
            Ok(0) | Err(_) => tree(graph, usize::MAX, context),
            Ok(depth) => tree(graph, depth, context),
        },
        ["rule"] | ["rule", "", ..] => sources(graph, context),
        ["rule", rule, ..] => outputs_of_rule(graph, rule, context),
        ["all", ..] => all_outputs(graph, context),
        [mode, ..] => {
            let problem = format!("unknown target tool mode '{mode}'; write depth, rule or all");
            Err(Error::new(ErrorKind::Usage, problem))
        }
    }
}

fn tree(graph: &Graph, max_depth: usize, context: &mut Context) -> Result<()> {
    let roots = graph.roots()?.into_iter().rev();
    let mut pending: Vec<(FileId, usize)> = roots.map(|root| (root, 0)).collect();
    while let Some((file, depth)) = pending.pop() {
        let path = graph.path(file);
        if depth > graph.edges.len() {
            let problem = format!("{path} is made from a cycle of files");
            return Err(Error::invalid(problem));
        }
        write!(context, "{}{path}", "  ".repeat(depth))?;
        match graph.files[file].producer {
            Some(producer) => writeln!(context, ": {}", graph.rule(producer))?,
            None => writeln!(context)?,
        }
        if depth + 1 < max_depth {
            pending.extend(graph.inputs_for(file).rev().map(|input| (input, depth + 1)));
        }
    }
    Ok(())
}

fn sources(graph: &Graph, context: &mut Context) -> Result<()> {
    for &(input, _) in graph.edges.iter().flat_map(|files| &files.inputs) {
        if graph.files[input].producer.is_none() {
            writeln!(context, "{}", graph.path(input))?;
        }
    }
    Ok(())
}

fn outputs_of_rule(graph: &Graph, rule: &str, context: &mut Context) -> Result<()> {
    let mut paths = Vec::new();
    for (edge, files) in graph.edges.iter().enumerate() {
        if graph.rule(edge) == rule {
            paths.extend(files.outputs.iter().map(|&output| graph.path(output)));
        }
    }
    paths.sort_unstable();
    for path in paths {
        writeln!(context, "{path}")?;
    }
    Ok(())
}

fn all_outputs(graph: &Graph, context: &mut Context) -> Result<()> {
    for (edge, files) in graph.edges.iter().enumerate() {
        for &output in &files.outputs {
            writeln!(context, "{}: {}", graph.path(output), graph.rule(edge))?;
        }
    }
    Ok(())
}
