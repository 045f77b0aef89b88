//! `deps`, which prints what `.ninja_deps` has for some outputs.

use super::context::Context;
use crate::Result;
use crate::logs::mtime;

pub(super) fn deps(context: &mut Context) -> Result<()> {
    let mut graph = context.read_graph()?;
    let names = context.names();
    let log = graph.load_deps();
    let mut outputs = Vec::new();
    if names.is_empty() {
        outputs.extend(log.paths().filter(|path| graph.has_deps(path)));
    }
    for name in names {
        outputs.push(graph.path(graph.target(name)?).as_bytes());
    }
    for output in outputs {
        let path = String::from_utf8_lossy(output);
        let Some((listed_at, files)) = log.list_of(output) else {
            writeln!(context, "{path}: deps not found")?;
            continue;
        };
        let state = match mtime(&graph.root.join(&*path)) {
            Some(now) if now <= listed_at => "VALID",
            _ => "STALE",
        };
        writeln!(
            context,
            "{path}: #deps {}, deps mtime {listed_at} ({state})",
            files.len()
        )?;
        for file in files {
            writeln!(context, "    {}", String::from_utf8_lossy(file))?;
        }
        writeln!(context)?;
    }
    Ok(())
}
