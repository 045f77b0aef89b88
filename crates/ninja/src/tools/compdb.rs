//! `compdb` and `compdb-targets`, which print a compilation database.

use super::context::Context;
use super::manifest_graph::{EdgeId, Graph};
use crate::syntax::Quoting;
use crate::{Error, ErrorKind, Result};

/// What may stand before the name of a response file in a command.
const RESPONSE_FLAGS: [&str; 3] = ["@", "-f ", "--option-file="];

/// The names are rules. With none, it has every edge.
pub(super) fn compdb(context: &mut Context) -> Result<()> {
    let graph = context.read_graph()?;
    let rules = context.names();
    let mut edges: Vec<EdgeId> = (0..graph.edges.len()).collect();
    if !rules.is_empty() {
        edges.retain(|&edge| rules.iter().any(|rule| rule == graph.rule(edge)));
    }
    print_database(&graph, &edges, context)
}

pub(super) fn compdb_targets(context: &mut Context) -> Result<()> {
    context.require_names("compdb-targets expects the name of at least one target")?;
    let graph = context.read_graph()?;
    let targets = graph.targets(context.names())?;
    for &target in &targets {
        if graph.files[target].producer.is_none() {
            let problem = format!(
                "'{}' is not a target (i.e. it is not an output of any `build` statement)",
                graph.path(target)
            );
            return Err(Error::new(ErrorKind::UnknownTarget, problem));
        }
    }
    let mut edges = graph.edges_for(&targets);
    edges.retain(|&edge| !graph.is_phony(edge));
    print_database(&graph, &edges, context)
}

fn print_database(graph: &Graph, edges: &[EdgeId], context: &mut Context) -> Result<()> {
    let folder = graph.root.canonicalize();
    let folder = folder.map_err(|cause| Error::io("cannot find the build folder", cause))?;
    let quoted = |text: &str| serde_json::Value::from(text);
    let folder = quoted(&folder.to_string_lossy());
    let mut separator = "";
    write!(context, "[")?;
    for &edge in edges {
        let files = &graph.edges[edge];
        let Some(&(source, _)) = files.inputs.first() else {
            continue;
        };
        let mut command = graph.value(edge, "command", Quoting::ForShell)?;
        if context.has_flag('x') {
            expand_response_file(&mut command, graph, edge)?;
        }
        let output = quoted(graph.path(files.outputs[0]));
        writeln!(context, "{separator}\n  {{")?;
        writeln!(context, "    \"directory\": {folder},")?;
        writeln!(context, "    \"command\": {},", quoted(&command))?;
        writeln!(context, "    \"file\": {},", quoted(graph.path(source)))?;
        write!(context, "    \"output\": {output}\n  }}")?;
        separator = ",";
    }
    writeln!(context, "\n]")
}

/// Only the first mention of the file counts.
fn expand_response_file(command: &mut String, graph: &Graph, edge: EdgeId) -> Result<()> {
    let file = graph.value(edge, "rspfile", Quoting::None)?;
    if !file.is_empty()
        && let Some(at) = command.find(&file)
        && let Some(flag) = RESPONSE_FLAGS
            .iter()
            .find(|flag| command[..at].ends_with(**flag))
    {
        let content = graph.value(edge, "rspfile_content", Quoting::ForShell)?;
        let mention = at - flag.len()..at + file.len();
        command.replace_range(mention, &content.replace('\n', " "));
    }
    Ok(())
}
