//! `recompact`, which drops what is superseded from both logs.

use super::context::{Context, cannot_rewrite};
use crate::Result;
use crate::logs::DepsLog;

pub(super) fn recompact(context: &mut Context) -> Result<()> {
    let graph = context.read_graph()?;
    if context.dry_run {
        return Ok(());
    }
    let folder = graph.log_folder();
    if let Some(mut log) = context.read_build_log(&folder) {
        // A former output that still exists stays, so that `cleandead` can find it.
        let is_live =
            |path: &str| graph.producer_of(path).is_some() || graph.root.join(path).exists();
        let rewritten = log.rewrite(|output, _| is_live(output));
        rewritten.map_err(cannot_rewrite)?;
    }
    let mut log = DepsLog::new(&folder).loaded();
    if log.exists() {
        let rewritten = log.rewrite(|output| graph.has_deps(output));
        rewritten.map_err(cannot_rewrite)?;
    }
    Ok(())
}
