//! Shows a build's events as Ninja would.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anstyle::{AnsiColor, Style};
use llvm_components_driver::Timeline;
use llvm_components_driver::messages::{explanation, mismatch_text};
use llvm_components_pipeline::{
    Action, DirtyReason, Event, Executor, Outcome, Pool, ProcessFailure, ResultSource, Word,
};

use super::console::Console;
use super::line_printer::LinePrinter;
use super::options::{Explaining, Options, Verbosity};
use super::status_format::{Counts, StatusFormat};
use crate::{Error, Manifest, Result, host};

/// What a shell gives for a program that it may not run, and for one that it cannot find.
const NOT_ALLOWED: u8 = 126;
const NOT_FOUND: u8 = 127;

/// What it gives for a program that Ctrl-C ended.
pub(super) const INTERRUPTED: u8 = 130;

pub(super) struct StatusPrinter<'a> {
    options: &'a Options,
    console: &'a dyn Console,
    has_colour: bool,
    root: PathBuf,
    interrupt: Arc<AtomicBool>,
    lines: LinePrinter<'a>,
    format: StatusFormat,
    counts: Counts,
    begun: Instant,
    /// What has been made so far. It is kept only for explaining.
    made: HashSet<Word>,
    timeline: Timeline,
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

    fn command_line(&self) -> String {
        if self.manifest.is_as_written(self.index) {
            return self.manifest.command_line(self.index).into();
        }
        self.action.shell_line(&["llvm-components", "step"])
    }
}

impl<'a> StatusPrinter<'a> {
    pub fn new(
        options: &'a Options,
        console: &'a dyn Console,
        executor: &Executor,
        root: &Path,
    ) -> Result<Self> {
        Ok(Self {
            options,
            console,
            has_colour: console.has_colour(),
            root: root.to_owned(),
            interrupt: executor.interrupt.clone(),
            lines: LinePrinter::new(console, options.verbosity == Verbosity::Normal),
            format: StatusFormat::new(options.status_format.as_deref(), executor.jobs)?,
            counts: Counts::default(),
            begun: Instant::now(),
            made: HashSet::new(),
            timeline: Timeline::default(),
            last_failure: 1,
        })
    }

    pub fn has_started(&self) -> bool {
        self.counts.started > 0
    }

    pub fn show(&mut self, event: &Event, manifest: Option<&Manifest>) {
        self.counts.elapsed = self.begun.elapsed();
        if self.options.timeline.is_some() {
            self.timeline.add(event, self.counts.elapsed);
        }
        let job = |action, index| Job {
            action,
            index,
            manifest: manifest.expect("an action comes with its manifest"),
        };
        match *event {
            Event::Waiting => self
                .console
                .info("waiting for another build in this folder."),
            Event::Returned { action, why, .. } => {
                self.explain_result(action, &format!("falls back to a local run: {why}"));
            }
            Event::Mismatch { output, store, .. } => {
                self.report("error", &mismatch_text(output, store));
            }
            Event::Warning(warning) => self.report("warning", warning),
            Event::Started {
                action,
                index,
                reason,
                miss,
                progress,
                ..
            } => {
                // The counts start again once a manifest has been regenerated.
                self.counts.finished = progress.finished;
                self.counts.total = progress.total;
                self.counts.running += 1;
                self.counts.started = progress.finished + self.counts.running;
                self.explain_start(action, reason, miss);
                self.show_start(job(action, index));
            }
            Event::Finished {
                action,
                index,
                outcome,
                output,
                source,
                progress,
                ..
            } => {
                if source == ResultSource::Cache {
                    self.explain_result(action, "taken from the cache");
                }
                self.counts.finished = progress.finished;
                self.counts.total = self.counts.total.max(progress.total);
                self.counts.remaining = Some(progress.remaining);
                self.format.note_end(self.counts.elapsed);
                self.show_end(job(action, index), outcome, output);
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
        let Some(file) = &self.options.timeline else {
            return Ok(());
        };
        let written = self.timeline.write(file);
        written.map_err(|cause| Error::io(format!("cannot write {}", file.display()), cause))
    }

    fn report(&mut self, level: &str, message: &str) {
        self.lines.text(b"");
        self.console.report(level, message);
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

    fn show_end(&mut self, job: Job, outcome: &Outcome, printed: &[u8]) {
        if job.has_console() {
            self.lines.take_back_terminal();
        }
        let failure = match outcome {
            Outcome::Failed { process, .. } => *process,
            _ => None,
        };
        let code = match failure {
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
        if let Outcome::Failed { .. } = outcome {
            self.last_failure = code;
            self.show_failure(job, code);
        }
        if !printed.is_empty() {
            if self.has_colour {
                self.lines.text(printed);
            } else {
                self.lines.text(&self.console.without_colour(printed));
            }
        }
        // A program that ends by itself says what went wrong. For the rest, a shell would.
        if let Outcome::Failed { problem, .. } = outcome
            && !matches!(failure, Some(ProcessFailure::Ended(status)) if status.code().is_some())
        {
            self.lines.text(format!("{problem}\n").as_bytes());
        }
    }

    fn show_status(&mut self, job: Job) {
        let text = match self.options.verbosity {
            Verbosity::Quiet => return,
            Verbosity::Normal => job.action.label.to_string(),
            Verbosity::Verbose => job.command_line(),
        };
        self.lines.status(self.format.text(&self.counts) + &text);
    }

    fn show_failure(&mut self, job: Job, code: u8) {
        let red = if self.has_colour {
            AnsiColor::Red.on_default()
        } else {
            Style::new()
        };
        let mut text = format!("{red}FAILED: [code={code}] {red:#}");
        for output in job.manifest.written_outputs(job.index, job.action) {
            text += &format!("{output} ");
        }
        text += &format!("\n{}\n", job.command_line());
        self.lines.text(text.as_bytes());
    }

    fn explain_start(&mut self, action: &Action, reason: &DirtyReason, miss: Option<&str>) {
        let Some(explaining) = self.options.explaining else {
            return;
        };
        // To Ninja, a file is dirty if this build makes it, or if it is only a name.
        let is_dirty =
            |file: &&Word| self.made.contains(*file) || !self.root.join(&***file).exists();
        let dirty = match reason {
            DirtyReason::Touched { file, .. }
            | DirtyReason::Changed(file)
            | DirtyReason::MayChange(file) => Some(file).filter(is_dirty),
            DirtyReason::New => action.inputs.iter().find(is_dirty),
            _ => None,
        };
        let output = &action.outputs[0];
        let text = match dirty {
            Some(file) if explaining == Explaining::AsNinja && action.note.is_none() => {
                format!("{file} is dirty")
            }
            _ => format!("{output}: {}", explanation(action, reason, miss)),
        };
        self.made.extend(action.outputs.iter().cloned());
        self.show_explanation(&text);
    }

    fn explain_result(&mut self, action: &Action, text: &str) {
        if self.options.explaining.is_some() {
            self.show_explanation(&format!("{}: {text}", action.outputs[0]));
        }
    }

    fn show_explanation(&mut self, text: &str) {
        self.lines.text(b"");
        let line = format!("ninja explain: {text}\n");
        self.console.stderr(line.as_bytes());
    }
}
