//! `restat`, which puts the present times of some outputs, or of all, in `.ninja_log`.

use foldhash::HashSet;

use super::context::{Context, cannot_rewrite};
use crate::Result;
use crate::logs::mtime;

/// It reads no manifest, since CMake runs it before it has written them all.
pub(super) fn restat(context: &mut Context) -> Result<()> {
    let root = context.root;
    let Some(mut log) = context.read_build_log(root) else {
        return Ok(());
    };
    if context.dry_run {
        return Ok(());
    }
    let named: HashSet<&str> = context.names().iter().map(String::as_str).collect();
    let rewritten = log.rewrite(|output, run| {
        if named.is_empty() || named.contains(output) {
            run.mtime = mtime(&root.join(output)).unwrap_or(0);
        }
        true
    });
    rewritten.map_err(cannot_rewrite)
}
