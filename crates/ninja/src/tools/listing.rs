//! `inputs`, `multi-inputs`, `query`, `rules` and `targets`.

use foldhash::HashSet;
use llvm_components_pipeline::Event;

use super::Text;
use super::arguments::InputsStyle;
use super::graph::{EdgeId, FileId, Graph, Role};
use crate::paths::push_quoted;
use crate::syntax::Parsed;
use crate::{Error, ErrorKind, Result};

/// What a target is made from, without the names that only stand for others.
fn real_inputs(graph: &Graph, target: FileId, seen: &mut HashSet<FileId>) -> Vec<FileId> {
    let mut inputs = graph.made_from(target, seen);
    inputs.retain(|&file| {
        graph.files[file]
            .maker
            .is_none_or(|maker| !graph.edge(maker).is_phony())
    });
    inputs
}

pub(super) fn inputs(
    graph: &Graph,
    names: &[String],
    style: &InputsStyle,
    out: &mut Text,
) -> Result<()> {
    let mut seen = HashSet::default();
    let mut lines = Vec::new();
    for target in graph.targets(names)? {
        for input in real_inputs(graph, target, &mut seen) {
            let mut line = String::new();
            if style.is_quoted {
                push_quoted(&mut line, graph.path(input));
            } else {
                line.push_str(graph.path(input));
            }
            lines.push(line);
        }
    }
    if style.is_sorted {
        lines.sort_unstable();
    }
    for line in lines {
        write!(out, "{line}{}", style.line_end)?;
    }
    Ok(())
}

pub(super) fn inputs_apart(
    graph: &Graph,
    names: &[String],
    style: &InputsStyle,
    out: &mut Text,
) -> Result<()> {
    for target in graph.targets(names)? {
        for input in real_inputs(graph, target, &mut HashSet::default()) {
            let [target, input] = [target, input].map(|file| graph.path(file));
            write!(out, "{target}{}{input}{}", style.delimiter, style.line_end)?;
        }
    }
    Ok(())
}

pub(super) fn query(
    graph: &mut Graph,
    names: &[String],
    out: &mut Text,
    report: &mut dyn FnMut(Event),
) -> Result<()> {
    graph.load_deps();
    for name in names {
        let file = graph.target(name)?;
        writeln!(out, "{}:", graph.path(file))?;
        if let Some(maker) = graph.files[file].maker {
            if let Err(error) = graph.load_dyndep(maker) {
                report(Event::Warning(&error.to_string()));
            }
            show_maker(graph, maker, out)?;
        }
        show_outputs(graph, "outputs", &graph.files[file].readers, out)?;
        if !graph.files[file].validated.is_empty() {
            show_outputs(graph, "validation for", &graph.files[file].validated, out)?;
        }
    }
    Ok(())
}

fn show_maker(graph: &Graph, maker: EdgeId, out: &mut Text) -> Result<()> {
    let links = &graph.links[maker];
    writeln!(out, "  input: {}", graph.rule(maker))?;
    for &(input, role) in &links.inputs {
        let sign = match role {
            Role::Explicit => "",
            Role::Implicit => "| ",
            Role::OrderOnly => "|| ",
        };
        writeln!(out, "    {sign}{}", graph.path(input))?;
    }
    if !links.validations.is_empty() {
        writeln!(out, "  validations:")?;
    }
    for &validation in &links.validations {
        writeln!(out, "    {}", graph.path(validation))?;
    }
    Ok(())
}

fn show_outputs(graph: &Graph, heading: &str, edges: &[EdgeId], out: &mut Text) -> Result<()> {
    writeln!(out, "  {heading}:")?;
    for &edge in edges {
        for &output in &graph.links[edge].outputs {
            writeln!(out, "    {}", graph.path(output))?;
        }
    }
    Ok(())
}

pub(super) fn rules(parsed: &Parsed, describes: bool, out: &mut Text) -> Result<()> {
    for name in parsed.top_rules() {
        match parsed.description_of_rule(name)? {
            Some(description) if describes => writeln!(out, "{name}: {description}")?,
            _ => writeln!(out, "{name}")?,
        }
    }
    Ok(())
}

pub(super) fn targets(graph: &Graph, words: &[String], out: &mut Text) -> Result<()> {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        [] | ["depth"] => tree(graph, 1, out),
        ["depth", depth, ..] => match depth.parse() {
            Ok(0) | Err(_) => tree(graph, usize::MAX, out),
            Ok(depth) => tree(graph, depth, out),
        },
        ["rule"] | ["rule", "", ..] => sources(graph, out),
        ["rule", rule, ..] => outputs_of_rule(graph, rule, out),
        ["all", ..] => all_outputs(graph, out),
        [mode, ..] => {
            let problem = format!("unknown target tool mode '{mode}'; write depth, rule or all");
            Err(Error::new(ErrorKind::Usage, problem))
        }
    }
}

fn tree(graph: &Graph, max_depth: usize, out: &mut Text) -> Result<()> {
    let mut pending: Vec<(FileId, usize)> = graph
        .roots()?
        .into_iter()
        .rev()
        .map(|root| (root, 0))
        .collect();
    while let Some((file, depth)) = pending.pop() {
        let path = graph.path(file);
        if depth > graph.links.len() {
            return Err(Error::invalid(format!(
                "{path} is made from a cycle of files"
            )));
        }
        write!(out, "{}{path}", "  ".repeat(depth))?;
        match graph.files[file].maker {
            Some(maker) => writeln!(out, ": {}", graph.rule(maker))?,
            None => writeln!(out)?,
        }
        if depth + 1 < max_depth {
            pending.extend(graph.inputs_for(file).rev().map(|input| (input, depth + 1)));
        }
    }
    Ok(())
}

fn sources(graph: &Graph, out: &mut Text) -> Result<()> {
    for &(input, _) in graph.links.iter().flat_map(|links| &links.inputs) {
        if graph.files[input].maker.is_none() {
            writeln!(out, "{}", graph.path(input))?;
        }
    }
    Ok(())
}

fn outputs_of_rule(graph: &Graph, rule: &str, out: &mut Text) -> Result<()> {
    let mut paths = Vec::new();
    for (edge, links) in graph.links.iter().enumerate() {
        if graph.rule(edge) == rule {
            paths.extend(links.outputs.iter().map(|&output| graph.path(output)));
        }
    }
    paths.sort_unstable();
    for path in paths {
        writeln!(out, "{path}")?;
    }
    Ok(())
}

fn all_outputs(graph: &Graph, out: &mut Text) -> Result<()> {
    for (edge, links) in graph.links.iter().enumerate() {
        for &output in &links.outputs {
            writeln!(out, "{}: {}", graph.path(output), graph.rule(edge))?;
        }
    }
    Ok(())
}
