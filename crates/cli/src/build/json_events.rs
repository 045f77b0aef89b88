//! A build's events as the lines of `--format json`.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use llvm_components_recipes::pipeline::{Action, Event, Outcome, Progress, ResultSource, Summary};
use serde::Serialize;

/// An action's steps for pasting into a shell.
pub fn pasteable(action: &Action, root: &Path) -> String {
    let this_program = std::env::current_exe().unwrap_or_else(|_| "llvm-components".into());
    action.pasteable(root, &[&this_program.to_string_lossy(), "step"])
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum EventJson<'a> {
    Waiting,
    Started {
        reason: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        miss: Option<&'a str>,
        command: String,
        #[serde(flatten)]
        action: ActionJson<'a>,
    },
    Finished {
        status: StatusJson,
        problem: Option<&'a str>,
        output: Cow<'a, str>,
        seconds: f64,
        source: SourceJson,
        #[serde(flatten)]
        action: ActionJson<'a>,
    },
    Returned {
        label: &'a str,
        reason: &'a str,
    },
    Mismatch {
        label: &'a str,
        output: &'a str,
        store: &'a str,
    },
    Installed {
        path: Cow<'a, str>,
    },
    Summary {
        ran: usize,
        remote: usize,
        cached: usize,
        verified: usize,
        mismatched: usize,
        fresh: usize,
        failed: usize,
        interrupted: bool,
        seconds: f64,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StatusJson {
    Succeeded,
    Failed,
    Stopped,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceJson {
    Here,
    Cache,
    Worker,
}

/// What every event of an action has.
#[derive(Serialize)]
pub struct ActionJson<'a> {
    label: &'a str,
    outputs: Vec<&'a str>,
    progress: ProgressJson,
}

#[derive(Serialize)]
struct ProgressJson {
    finished: usize,
    total: usize,
    seconds_left: f64,
}

impl<'a> EventJson<'a> {
    /// `None` for an event that has no line.
    pub fn new(event: &Event<'a>, root: &Path) -> Option<Self> {
        match *event {
            Event::Waiting => Some(Self::Waiting),
            Event::Started {
                action,
                reason,
                miss,
                progress,
                ..
            } => Some(Self::Started {
                reason: reason.to_string(),
                miss,
                command: pasteable(action, root),
                action: ActionJson::new(action, progress),
            }),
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
                    Outcome::Succeeded => (StatusJson::Succeeded, None),
                    Outcome::Failed { problem, .. } => (StatusJson::Failed, Some(problem.as_str())),
                    _ => (StatusJson::Stopped, None),
                };
                Some(Self::Finished {
                    status,
                    problem,
                    output: String::from_utf8_lossy(output),
                    seconds: duration.as_secs_f64(),
                    source: match source {
                        ResultSource::Cache => SourceJson::Cache,
                        ResultSource::Worker => SourceJson::Worker,
                        _ => SourceJson::Here,
                    },
                    action: ActionJson::new(action, progress),
                })
            }
            Event::Returned { action, why, .. } => Some(Self::Returned {
                label: &action.label,
                reason: why,
            }),
            Event::Mismatch {
                action,
                output,
                store,
                ..
            } => Some(Self::Mismatch {
                label: &action.label,
                output,
                store,
            }),
            _ => None,
        }
    }

    pub fn summary(summary: &Summary, took: Duration) -> Self {
        Self::Summary {
            ran: summary.ran,
            remote: summary.remote,
            cached: summary.cached,
            verified: summary.verified.unwrap_or_default(),
            mismatched: summary.mismatched,
            fresh: summary.fresh,
            failed: summary.failed,
            interrupted: summary.interrupted,
            seconds: took.as_secs_f64(),
        }
    }
}

impl<'a> ActionJson<'a> {
    fn new(action: &'a Action, progress: Progress) -> Self {
        Self {
            label: &action.label,
            outputs: action.outputs.iter().map(|path| &**path).collect(),
            progress: ProgressJson {
                finished: progress.finished,
                total: progress.total,
                seconds_left: progress.remaining.as_secs_f64(),
            },
        }
    }
}
