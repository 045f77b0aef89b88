//! `deps`, `recompact` and `restat`.

use std::io;
use std::path::Path;

use foldhash::HashSet;
use llvm_components_pipeline::Event;

use super::Text;
use super::graph::Graph;
use crate::logs::{CommandLog, DepsLog, mtime};
use crate::syntax::Quoting;
use crate::{Error, Result};

/// Whether `output` is still made by an edge that has `deps`.
fn has_deps(graph: &Graph, output: &[u8]) -> bool {
    let file = graph.find(&String::from_utf8_lossy(output));
    let Some(maker) = file.and_then(|file| graph.files[file].maker) else {
        return false;
    };
    graph
        .value(maker, "deps", Quoting::None)
        .is_ok_and(|deps| !deps.is_empty())
}

pub(super) fn deps(graph: &mut Graph, names: &[String], out: &mut Text) -> Result<()> {
    let log = graph.load_deps();
    let mut outputs = Vec::new();
    if names.is_empty() {
        outputs.extend(log.paths().filter(|path| has_deps(graph, path)));
    }
    for name in names {
        outputs.push(graph.path(graph.target(name)?).as_bytes());
    }
    for output in outputs {
        let path = String::from_utf8_lossy(output);
        let Some((listed_at, files)) = log.list_of(output) else {
            writeln!(out, "{path}: deps not found")?;
            continue;
        };
        let state = match mtime(&graph.root.join(&*path)) {
            Some(now) if now <= listed_at => "VALID",
            _ => "STALE",
        };
        writeln!(
            out,
            "{path}: #deps {}, deps mtime {listed_at} ({state})",
            files.len()
        )?;
        for file in files {
            writeln!(out, "    {}", String::from_utf8_lossy(file))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(super) fn recompact(graph: &Graph, report: &mut dyn FnMut(Event)) -> Result<()> {
    let folder = graph.log_folder();
    if let Some(mut log) = existing_log(&folder, report) {
        // A former output that still exists stays, so that `cleandead` can find it.
        let is_live = |output: &str| {
            let is_made = graph
                .find(output)
                .is_some_and(|file| graph.files[file].maker.is_some());
            is_made || graph.root.join(output).exists()
        };
        let rewritten = log.rewrite(|output, run| if is_live(output) { Some(run) } else { None });
        rewritten.map_err(cannot_rewrite)?;
    }
    let mut deps = DepsLog::new(&folder).loaded();
    if deps.exists() {
        deps.rewrite(|output| has_deps(graph, output))
            .map_err(cannot_rewrite)?;
    }
    Ok(())
}

/// With no `outputs`, it takes all.
pub(super) fn restat(
    root: &Path,
    outputs: &[String],
    dry_run: bool,
    report: &mut dyn FnMut(Event),
) -> Result<()> {
    let Some(mut log) = existing_log(root, report) else {
        return Ok(());
    };
    if dry_run {
        return Ok(());
    }
    let named: HashSet<&str> = outputs.iter().map(String::as_str).collect();
    let rewritten = log.rewrite(|output, mut run| {
        if named.is_empty() || named.contains(output) {
            run.mtime = mtime(&root.join(output)).unwrap_or(0);
        }
        Some(run)
    });
    rewritten.map_err(cannot_rewrite)
}

fn existing_log(folder: &Path, report: &mut dyn FnMut(Event)) -> Option<CommandLog> {
    let log = CommandLog::new(folder).loaded();
    if let Some(complaint) = log.complaint() {
        report(Event::Warning(complaint));
    }
    if log.exists() { Some(log) } else { None }
}

pub(super) fn cannot_rewrite(cause: io::Error) -> Error {
    Error::io("cannot rewrite .ninja_log or .ninja_deps", cause)
}
