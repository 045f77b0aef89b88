//! `commands`, `compdb` and `compdb-targets`.

use foldhash::HashSet;

use super::Text;
use super::graph::{EdgeId, Graph};
use crate::syntax::Quoting;
use crate::{Error, ErrorKind, Result};

/// What may stand before the name of a response file in a command.
const RESPONSE_FLAGS: [&str; 3] = ["@", "-f ", "--option-file="];

pub(super) fn commands(
    graph: &Graph,
    names: &[String],
    only_last: bool,
    out: &mut Text,
) -> Result<()> {
    let targets = graph.targets(names)?;
    let mut edges = Vec::new();
    if only_last {
        let mut seen = HashSet::default();
        edges.extend(
            targets
                .iter()
                .filter_map(|&target| graph.files[target].maker),
        );
        edges.retain(|&edge| seen.insert(edge));
    } else {
        edges = graph.edges_for(&targets);
    }
    for edge in edges {
        if !graph.edge(edge).is_phony() {
            writeln!(out, "{}", graph.value(edge, "command", Quoting::ForShell)?)?;
        }
    }
    Ok(())
}

/// With no `rules`, it has every edge.
pub(super) fn database_of_rules(
    graph: &Graph,
    rules: &[String],
    expands: bool,
    out: &mut Text,
) -> Result<()> {
    let mut edges: Vec<EdgeId> = (0..graph.links.len()).collect();
    if !rules.is_empty() {
        edges.retain(|&edge| rules.iter().any(|rule| rule == graph.rule(edge)));
    }
    database(graph, &edges, expands, out)
}

pub(super) fn database_of_targets(
    graph: &Graph,
    names: &[String],
    expands: bool,
    out: &mut Text,
) -> Result<()> {
    let targets = graph.targets(names)?;
    for &target in &targets {
        if graph.files[target].maker.is_none() {
            let problem = format!(
                "'{}' is not a target (i.e. it is not an output of any `build` statement)",
                graph.path(target)
            );
            return Err(Error::new(ErrorKind::UnknownTarget, problem));
        }
    }
    let mut edges = graph.edges_for(&targets);
    edges.retain(|&edge| !graph.edge(edge).is_phony());
    database(graph, &edges, expands, out)
}

fn database(graph: &Graph, edges: &[EdgeId], expands: bool, out: &mut Text) -> Result<()> {
    let folder = graph.root.canonicalize();
    let folder = folder.map_err(|cause| Error::io("cannot find the build folder", cause))?;
    let quoted = |text: &str| serde_json::Value::from(text);
    let mut separator = "";
    write!(out, "[")?;
    for &edge in edges {
        let links = &graph.links[edge];
        let Some(&(source, _)) = links.inputs.first() else {
            continue;
        };
        let mut command = graph.value(edge, "command", Quoting::ForShell)?;
        if expands {
            expand_response_file(&mut command, graph, edge)?;
        }
        writeln!(out, "{separator}\n  {{")?;
        writeln!(
            out,
            "    \"directory\": {},",
            quoted(&folder.to_string_lossy())
        )?;
        writeln!(out, "    \"command\": {},", quoted(&command))?;
        writeln!(out, "    \"file\": {},", quoted(graph.path(source)))?;
        write!(
            out,
            "    \"output\": {}\n  }}",
            quoted(graph.path(links.outputs[0]))
        )?;
        separator = ",";
    }
    writeln!(out, "\n]")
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
        command.replace_range(
            at - flag.len()..at + file.len(),
            &content.replace('\n', " "),
        );
    }
    Ok(())
}
