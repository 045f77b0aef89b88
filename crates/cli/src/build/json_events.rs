//! A build's events as the lines of `--format json`.

use std::path::Path;
use std::time::Duration;

use llvm_components_recipes::pipeline::{Action, Event, Outcome, Progress, ResultSource, Summary};
use serde_json::{Value, json};

/// An action's steps for pasting into a shell.
pub fn pasteable(action: &Action, root: &Path) -> String {
    let this_program = std::env::current_exe().unwrap_or_else(|_| "llvm-components".into());
    action.pasteable(root, &[&this_program.to_string_lossy(), "step"])
}

/// `None` for an event that has no line.
pub fn json_of_event(event: &Event, root: &Path) -> Option<Value> {
    let line = match *event {
        Event::Waiting => json!({ "event": "waiting" }),
        Event::Started {
            action,
            reason,
            miss,
            progress,
            ..
        } => {
            let mut line = json!({ "event": "started", "reason": reason.to_string() });
            if let Some(miss) = miss {
                line["miss"] = json!(miss);
            }
            if let Some(note) = &action.note {
                line["note"] = json!(**note);
            }
            line["command"] = json!(pasteable(action, root));
            with_action(line, action, progress)
        }
        Event::Finished {
            action,
            outcome,
            output,
            duration,
            source,
            progress,
            ..
        } => {
            let (status, problem) = match outcome {
                Outcome::Succeeded => ("succeeded", None),
                Outcome::Failed { problem, .. } => ("failed", Some(problem)),
                _ => ("stopped", None),
            };
            let source = match source {
                ResultSource::Cache => "cache",
                ResultSource::Worker => "worker",
                _ => "here",
            };
            let line = json!({
                "event": "finished",
                "status": status,
                "problem": problem,
                "output": String::from_utf8_lossy(output),
                "seconds": duration.as_secs_f64(),
                "source": source,
            });
            with_action(line, action, progress)
        }
        Event::Returned { action, why, .. } => {
            json!({ "event": "returned", "label": *action.label, "reason": why })
        }
        Event::Mismatch {
            action,
            output,
            store,
            ..
        } => {
            json!({ "event": "mismatch", "label": *action.label, "output": output, "store": store })
        }
        _ => return None,
    };
    Some(line)
}

/// Adds what the start and the end of an action both have.
fn with_action(mut line: Value, action: &Action, progress: Progress) -> Value {
    line["label"] = json!(*action.label);
    line["outputs"] = action.outputs.iter().map(|path| &**path).collect();
    line["progress"] = json!({
        "finished": progress.finished,
        "total": progress.total,
        "seconds_left": progress.remaining.as_secs_f64(),
    });
    line
}

pub fn json_of_summary(summary: &Summary, took: Duration) -> Value {
    json!({
        "event": "summary",
        "ran": summary.ran,
        "remote": summary.remote,
        "cached": summary.cached,
        "verified": summary.verified.unwrap_or_default(),
        "mismatched": summary.mismatched,
        "fresh": summary.fresh,
        "failed": summary.failed,
        "interrupted": summary.interrupted,
        "seconds": took.as_secs_f64(),
    })
}

pub fn json_of_installed(file: &Path) -> Value {
    json!({ "event": "installed", "path": file.to_string_lossy() })
}

pub fn json_of_test(result: &llvm_components_recipes::TestResult) -> Value {
    json!({
        "event": "test",
        "library": result.library,
        "variant": result.variant,
        "name": result.name,
        "status": result.status,
    })
}
