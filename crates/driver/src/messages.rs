//! The sentences about a build that every front end shows.

use llvm_components_pipeline::{Action, DirtyReason, Summary};

/// Why an action runs, as `--explain` says it.
pub fn explanation(action: &Action, reason: &DirtyReason, miss: Option<&str>) -> String {
    let mut text = reason.to_string();
    if let Some(miss) = miss {
        text += &format!("; cache miss: {miss}");
    }
    if let Some(note) = &action.note {
        text += &format!("; {note}");
    }
    text
}

/// What a build's last line says after the number of commands that ran.
pub fn sources_of_outputs(summary: &Summary) -> String {
    let mut text = String::new();
    if summary.remote > 0 {
        text += &format!(", {} of them on workers", summary.remote);
    }
    if let Some(verified) = summary.verified {
        text += &format!(", {verified} of them compared with the cache");
    } else if summary.has_cache {
        text += &format!(", {} from the cache", summary.cached);
    }
    text
}

/// The error for an output that `--verify-cache` has found to differ.
pub fn mismatch_text(output: &str, store: &str) -> String {
    format!("{output} differs from the result in {store}")
}

/// What to do about such outputs, if the build had any.
pub fn mismatch_advice(summary: &Summary) -> Option<String> {
    if summary.mismatched == 0 {
        return None;
    }
    Some(format!(
        "the cache has other outputs for {} of {} commands; --rebuild replaces them, and if they \
         then differ again, the command is not deterministic",
        summary.mismatched,
        summary.verified.unwrap_or_default()
    ))
}
