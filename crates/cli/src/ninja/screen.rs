//! Shows a build's events as Ninja would.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::Result;
use llvm_components_ninja::Manifest;
use llvm_components_ninja::pipeline::{
    Action, DirtyReason, Event, Executor, Outcome, Pool, ProcessFailure, ResultSource, Touched,
    Word,
};

use super::INTERRUPTED;
use super::line::Lines;
use super::options::{Explaining, Options, Verbosity};
use super::status::{Counts, Status};
use super::wording::{complain, inform};
use crate::build::caching::mismatch_text;
use crate::build::events::{Trace, explanation};
use crate::{host, output};

/// What a shell gives for a program that it may not run, and for one that it cannot find.
const NOT_ALLOWED: u8 = 126;
const NOT_FOUND: u8 = 127;

pub struct Screen<'a> {
    options: &'a Options,
    root: PathBuf,
    interrupt: Arc<AtomicBool>,
    lines: Lines,
    status: Status,
    counts: Counts,
    begun: Instant,
    /// What has been made so far. It is kept only for explaining.
    made: HashSet<Word>,
    trace: Trace,
    /// The exit status of the last command that failed.
    pub last_failure: u8,
}

/// An action, and its statement in the manifest.
#[derive(Clone, Copy)]
struct Job<'a> {
    action: &'a Action,
    index: usize,
    manifest: &'a Manifest,
}

impl Job<'_> {
    fn has_console(&self) -> bool {
        self.action.pool == Some(Pool::Console)
    }
}

impl<'a> Screen<'a> {
    pub fn new(options: &'a Options, executor: &Executor, root: &Path) -> Result<Self> {
        Ok(Self {
            options,
            root: root.to_owned(),
            interrupt: executor.interrupt.clone(),
            lines: Lines::new(options.verbosity == Verbosity::Normal),
            status: Status::new(executor.jobs)?,
            counts: Counts::default(),
            begun: Instant::now(),
            made: HashSet::new(),
            trace: Trace::default(),
            last_failure: 1,
        })
    }

    pub fn has_started(&self) -> bool {
        self.counts.started > 0
    }

    pub fn show(&mut self, event: &Event, manifest: Option<&Manifest>) {
        self.counts.elapsed = self.begun.elapsed();
        if self.options.trace.is_some() {
            self.trace.add(event, self.counts.elapsed);
        }
        if let Event::Finished {
            action,
            source: ResultSource::Cache,
            ..
        } = event
            && self.options.explaining.is_some()
        {
            self.show_explanation(&format!("{}: taken from the cache", action.outputs[0]));
        }
        match (event, manifest) {
            (Event::Waiting, _) => inform("waiting for another build in this folder."),
            (Event::Returned { action, why, .. }, _) if self.options.explaining.is_some() => {
                self.show_explanation(&format!(
                    "{}: runs here after all: {why}",
                    action.outputs[0]
                ));
            }
            (Event::Mismatch { output, store, .. }, _) => {
                self.lines.text(b"");
                complain("error", mismatch_text(output, store));
            }
            (Event::Warning(warning), _) => {
                self.lines.text(b"");
                complain("warning", warning);
            }
            (
                &Event::Started {
                    action,
                    index,
                    reason,
                    touched,
                    miss,
                    progress,
                    ..
                },
                Some(manifest),
            ) => {
                // The counts start again once a manifest has been regenerated.
                self.counts.finished = progress.finished;
                self.counts.total = progress.total;
                self.counts.running += 1;
                self.counts.started = progress.finished + self.counts.running;
                self.explain(action, reason, touched, miss);
                self.show_start(Job {
                    action,
                    index,
                    manifest,
                });
            }
            (
                &Event::Finished {
                    action,
                    index,
                    outcome,
                    fault,
                    output,
                    progress,
                    ..
                },
                Some(manifest),
            ) => {
                self.counts.finished = progress.finished;
                self.counts.total = self.counts.total.max(progress.total);
                self.counts.remaining = Some(progress.remaining);
                self.status.note_end(self.counts.elapsed);
                self.show_end(
                    Job {
                        action,
                        index,
                        manifest,
                    },
                    outcome,
                    fault,
                    output,
                );
                // As in Ninja, what this action has made needless shows only from the next line on.
                self.counts.total = progress.total;
                self.counts.running -= 1;
            }
            _ => {}
        }
    }

    /// Ends the last line, and writes any timeline.
    pub fn close(&mut self) -> Result<()> {
        self.lines.take_back_terminal();
        self.lines.text(b"");
        match &self.options.trace {
            Some(file) => self.trace.write(file),
            None => Ok(()),
        }
    }

    fn show_start(&mut self, job: Job) {
        if self.options.dry_run {
            // Any other command would be shown at its end.
            if !job.has_console() {
                self.counts.finished += 1;
            }
            self.show_status(job);
            self.counts.running -= 1;
            return;
        }
        if job.has_console() || self.lines.overwrites {
            self.show_status(job);
        }
        if job.has_console() {
            self.lines.lend_terminal();
        }
    }

    fn show_end(
        &mut self,
        job: Job,
        outcome: &Outcome,
        fault: Option<ProcessFailure>,
        printed: &[u8],
    ) {
        if job.has_console() {
            self.lines.take_back_terminal();
        }
        let code = match fault {
            Some(ProcessFailure::Ended(status)) => host::status_in_shell(status),
            Some(ProcessFailure::NotAllowed) => NOT_ALLOWED,
            Some(_) => NOT_FOUND,
            None => 1,
        };
        // Ninja takes this status for a Ctrl-C that only the command got.
        if code == INTERRUPTED {
            self.interrupt.store(true, Ordering::SeqCst);
        }
        if code == INTERRUPTED || *outcome == Outcome::Stopped {
            return;
        }
        if !job.has_console() {
            self.show_status(job);
        }
        if let Outcome::Failed(_) = outcome {
            self.last_failure = code;
            self.show_failure(job, code);
        }
        if !printed.is_empty() {
            self.lines.text(&output::without_colour_unless(
                self.lines.has_colour,
                printed,
            ));
        }
        // A program that ends by itself says what went wrong. For the rest, a shell would.
        if let Outcome::Failed(problem) = outcome
            && !matches!(fault, Some(ProcessFailure::Ended(status)) if status.code().is_some())
        {
            self.lines.text(format!("{problem}\n").as_bytes());
        }
    }

    fn show_status(&mut self, job: Job) {
        let subject = match self.options.verbosity {
            Verbosity::Quiet => return,
            Verbosity::Normal => &job.action.label,
            Verbosity::Verbose => job.manifest.command_line(job.index),
        };
        self.lines.status(self.status.text(&self.counts) + subject);
    }

    fn show_failure(&mut self, job: Job, code: u8) {
        let mut text = format!("FAILED: [code={code}] ");
        if self.lines.has_colour {
            text = format!("\x1b[31m{text}\x1b[0m");
        }
        for output in job.manifest.written_outputs(job.index, job.action) {
            text += &format!("{output} ");
        }
        text += &format!("\n{}\n", job.manifest.command_line(job.index));
        self.lines.text(text.as_bytes());
    }

    fn explain(
        &mut self,
        action: &Action,
        reason: &DirtyReason,
        touched: Option<&Touched>,
        miss: Option<&str>,
    ) {
        let Some(explaining) = self.options.explaining else {
            return;
        };
        // To Ninja, a file is dirty if this build makes it, or if it is only a name.
        let is_dirty =
            |file: &&Word| self.made.contains(*file) || !self.root.join(&***file).exists();
        let dirty = match (reason, touched) {
            (_, Some(touched)) => Some(&touched.file).filter(is_dirty),
            (DirtyReason::Changed(file) | DirtyReason::MayChange(file), _) => {
                Some(file).filter(is_dirty)
            }
            (DirtyReason::New, _) => action.inputs.iter().find(is_dirty),
            _ => None,
        };
        let text = match dirty {
            Some(file) if explaining == Explaining::AsNinja => format!("{file} is dirty"),
            _ => format!(
                "{}: {}",
                action.outputs[0],
                explanation(reason, touched, miss)
            ),
        };
        self.made.extend(action.outputs.iter().cloned());
        self.show_explanation(&text);
    }

    fn show_explanation(&mut self, text: &str) {
        self.lines.text(b"");
        output::print_aside(format!("ninja explain: {text}\n"));
    }
}
