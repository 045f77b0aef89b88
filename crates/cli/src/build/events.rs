//! A build's events as JSON: lines for `--format json`, and a timeline for `--trace`.

use std::path::Path;
use std::time::Duration;

use llvm_components_recipes::pipeline::{
    Action, Event, Outcome, Progress, Reason, Summary, Touched,
};
use serde_json::{Value, json};

/// An action's steps for pasting into a shell.
pub fn pasteable(action: &Action, root: &Path) -> String {
    let this_program = std::env::current_exe().unwrap_or_else(|_| "llvm-components".into());
    action.pasteable(root, &[&this_program.to_string_lossy(), "step"])
}

/// Why an action runs, as `--explain` says it.
pub fn explanation(reason: &Reason, touched: Option<&Touched>) -> String {
    match touched {
        Some(touched) => touched.to_string(),
        None => reason.to_string(),
    }
}

pub fn line(event: &Event, root: &Path) -> Option<Value> {
    match *event {
        Event::Waiting => Some(json!({ "event": "waiting" })),
        Event::Started {
            action,
            reason,
            touched,
            progress,
            ..
        } => {
            let line = json!({
                "event": "started",
                "reason": explanation(reason, touched),
                "command": pasteable(action, root),
            });
            Some(about(line, action, progress))
        }
        Event::Finished {
            action,
            outcome,
            output,
            duration,
            progress,
            ..
        } => {
            let (status, problem) = match outcome {
                Outcome::Succeeded => ("succeeded", None),
                Outcome::Failed(problem) => ("failed", Some(problem)),
                _ => ("stopped", None),
            };
            let line = json!({
                "event": "finished",
                "status": status,
                "problem": problem,
                "output": String::from_utf8_lossy(output),
                "seconds": duration.as_secs_f64(),
            });
            Some(about(line, action, progress))
        }
        _ => None,
    }
}

/// Adds the keys that every event of an action has.
fn about(mut line: Value, action: &Action, progress: Progress) -> Value {
    line["label"] = json!(*action.label);
    line["outputs"] = action.outputs.iter().map(|path| &**path).collect();
    line["progress"] = json!({
        "finished": progress.finished,
        "total": progress.total,
        "seconds_left": progress.remaining.as_secs_f64(),
    });
    line
}

pub fn summary_line(summary: &Summary, took: Duration) -> Value {
    json!({
        "event": "summary",
        "ran": summary.ran,
        "fresh": summary.fresh,
        "failed": summary.failed,
        "interrupted": summary.interrupted,
        "seconds": took.as_secs_f64(),
    })
}

/// The span of an action that has ended, `elapsed` after the build began, in Chrome's format.
pub fn span(event: &Event, elapsed: Duration) -> Option<Value> {
    let Event::Finished {
        action,
        duration,
        slot,
        ..
    } = event
    else {
        return None;
    };
    Some(json!({
        "name": *action.label,
        "ph": "X",
        "ts": elapsed.saturating_sub(*duration).as_micros() as u64,
        "dur": duration.as_micros() as u64,
        "pid": 0,
        "tid": slot,
    }))
}
