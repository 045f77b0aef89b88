//! Shows a build: a bar on a terminal, plain lines elsewhere, or JSON events.

use std::borrow::Cow;
use std::io::{IsTerminal, stderr};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use llvm_components_compiler::{SeenDiagnostics, coloured_diagnostics};
use llvm_components_driver::Timeline;
use llvm_components_driver::messages::{
    explanation, mismatch_advice, mismatch_text, sources_of_outputs,
};
use llvm_components_driver::pipeline::{
    Action, Event, Outcome, Pool, Progress, ResultSource, Summary, Word,
};

use llvm_components_recipes::{TestResult, TestStatus};

use super::json_events::{json_of_event, json_of_summary, json_of_test, pasteable};
use super::run_flags::RunFlags;
use crate::output::{self, Abilities};

const ERASE_LINE: &str = "\r\x1b[K";
const NO_WRAP: &str = "\x1b[?7l";
const WRAP: &str = "\x1b[?7h";
const BAR_WIDTH: usize = 20;

pub struct Reporter<'a> {
    flags: &'a RunFlags,
    begun: Instant,
    started: usize,
    has_terminal: bool,
    has_colour: bool,
    shows_bar: bool,
    /// That of the action which started last.
    label: String,
    /// While a command has the terminal, what others print waits here.
    held: Option<Vec<u8>>,
    timeline: Timeline,
    /// It is there if diagnostics are to be coloured, and each shown only once.
    pub seen: Option<SeenDiagnostics>,
    /// The first output of each action that has failed.
    pub failed: Vec<Word>,
}

impl<'a> Reporter<'a> {
    pub fn new(flags: &'a RunFlags) -> Self {
        let stream = Abilities::new(stderr().is_terminal());
        Self {
            flags,
            begun: Instant::now(),
            started: 0,
            has_terminal: stream.is_terminal && !flags.quiet,
            has_colour: stream.has_colour,
            shows_bar: false,
            label: String::new(),
            held: None,
            timeline: Timeline::default(),
            seen: None,
            failed: Vec::new(),
        }
    }

    pub fn report(&mut self, event: &Event, root: &Path) {
        if self.flags.trace.is_some() {
            self.timeline.add(event, self.begun.elapsed());
        }
        if let Event::Finished {
            action,
            outcome: Outcome::Failed { .. },
            ..
        } = *event
        {
            self.failed.push(action.outputs[0].clone());
        }
        if let Event::Mismatch { output, store, .. } = *event {
            self.pause();
            output::error(mismatch_text(output, store));
        }
        match *event {
            Event::Warning(warning) => {
                self.pause();
                output::warning(warning);
            }
            _ if self.flags.format.is_json() => {
                if let Some(line) = json_of_event(event, root) {
                    _ = output::print_json_line(&line);
                }
            }
            Event::Waiting => {
                let note = format!("waiting for another build in {}", root.display());
                output::note(note);
            }
            Event::Started {
                action,
                reason,
                miss,
                progress,
                ..
            } => {
                let mut line = action.label.to_string();
                if self.flags.verbose {
                    line = pasteable(action, root);
                }
                if self.flags.explains() {
                    line = format!("{line}: {}", explanation(action, reason, miss));
                }
                self.show_start(action, &line, progress);
            }
            Event::Finished {
                action,
                source,
                outcome,
                output,
                progress,
                ..
            } => {
                if source == ResultSource::Cache && self.flags.explains() {
                    self.write(format!("{}: taken from the cache\n", action.label));
                }
                self.show_end(action, outcome, output, root);
                self.draw(progress);
            }
            Event::Returned { action, why, .. } if self.flags.explains() => {
                self.write(format!(
                    "{}: falls back to a local run: {why}\n",
                    action.label
                ));
            }
            _ => {}
        }
    }

    fn show_start(&mut self, action: &Action, line: &str, progress: Progress) {
        if self.flags.dry_run {
            _ = output::print(format!("{line}\n"));
            return;
        }
        self.started += 1;
        let has_console = action.pool == Some(Pool::Console);
        let needs_line = !self.has_terminal || self.flags.verbose || has_console;
        if (needs_line && !self.flags.quiet) || self.flags.explains() {
            let number = self.started.min(progress.total);
            self.write(format!("[{number}/{}] {line}\n", progress.total));
        }
        if has_console {
            self.pause();
            self.held = Some(Vec::new());
        }
        if self.has_terminal {
            self.label = action.label.replace(char::is_control, " ");
        }
        self.draw(progress);
    }

    fn show_end(&mut self, action: &Action, outcome: &Outcome, printed: &[u8], root: &Path) {
        if action.pool == Some(Pool::Console)
            && let Some(held) = self.held.take()
        {
            self.write(&held);
        }
        let tidied = self.tidied(printed);
        let is_repeat = !printed.is_empty() && tidied.is_empty();
        let printed = &*tidied;
        let heading = match outcome {
            Outcome::Failed { .. } if is_repeat => {
                format!("error: {} failed, with the messages above\n", action.label)
            }
            Outcome::Failed { problem, .. } => {
                let command = pasteable(action, root);
                format!("error: {} failed: {problem}\n{command}\n", action.label)
            }
            Outcome::Succeeded if !printed.is_empty() => format!("{}:\n", action.label),
            _ => return,
        };
        let printed = output::without_colour_unless(self.has_colour, printed);
        let mut text = [heading.as_bytes(), &printed].concat();
        if !text.ends_with(b"\n") {
            text.push(b'\n');
        }
        self.write(&text);
    }

    fn tidied<'p>(&mut self, printed: &'p [u8]) -> Cow<'p, [u8]> {
        let Some(seen) = &mut self.seen else {
            return printed.into();
        };
        let Ok(text) = str::from_utf8(printed) else {
            return printed.into();
        };
        let mut text = seen.without_repeats(text);
        if self.has_colour {
            text = coloured_diagnostics(&text);
        }
        text.into_bytes().into()
    }

    fn write(&mut self, text: impl AsRef<[u8]>) {
        self.pause();
        match &mut self.held {
            Some(held) => held.extend(text.as_ref()),
            None => output::print_aside(text),
        }
    }

    /// A library for this would bring libm, and loading that would slow every query by a tenth.
    fn draw(&mut self, progress: Progress) {
        if !self.has_terminal || self.held.is_some() {
            return;
        }
        let bar = "=".repeat(BAR_WIDTH * progress.finished / progress.total.max(1));
        let count = format!("{}/{}", progress.finished, progress.total);
        let seconds = progress.remaining.as_secs() + 1;
        let time = format!("{}:{:02}", seconds / 60, seconds % 60);
        let line = format!("[{bar:BAR_WIDTH$}] {count}, {time} left  {}", self.label);
        output::print_aside(format!("{ERASE_LINE}{NO_WRAP}{line}{WRAP}"));
        self.shows_bar = true;
    }

    /// Takes the bar off the screen.
    fn pause(&mut self) {
        if self.shows_bar {
            self.shows_bar = false;
            output::print_aside(ERASE_LINE);
        }
    }

    /// Shows a line for each test.
    pub fn show_tests(&mut self, results: &[TestResult]) -> Result<()> {
        for result in results {
            if self.flags.format.is_json() {
                output::print_json_line(&json_of_test(result))?;
                continue;
            }
            let status = match result.status {
                TestStatus::Passed if self.flags.quiet => continue,
                TestStatus::Passed => "pass",
                TestStatus::Failed => "FAIL",
                TestStatus::NotRun => "not run",
            };
            let title = format!("{} {}", result.library, result.variant);
            self.write(format!(
                "{status:7} {}: {}\n",
                title.trim_end(),
                result.name
            ));
        }
        Ok(())
    }

    pub fn finish(mut self, summary: &Summary) -> Result<()> {
        self.pause();
        let took = self.begun.elapsed();
        if let Some(file) = &self.flags.trace {
            let written = self.timeline.write(file);
            written.with_context(|| format!("cannot write {}", file.display()))?;
        }
        if let Some(advice) = mismatch_advice(summary) {
            output::error(advice);
        }
        if self.flags.format.is_json() {
            return output::print_json_line(&json_of_summary(summary, took));
        }
        if self.flags.quiet && summary.succeeded() {
            return Ok(());
        }
        let made = summary.made();
        let sources = sources_of_outputs(summary);
        let (heading, text) = if summary.interrupted {
            let text = format!("{made} finished and will not run again{sources}");
            ("interrupted", text)
        } else if summary.failed > 0 {
            let failed = summary.failed;
            let text = format!("{failed} failed, {made} finished{sources}");
            ("stopped", text)
        } else if made == 0 {
            ("done", "nothing to do".into())
        } else if self.flags.dry_run {
            ("done", format!("up to {made} would run"))
        } else {
            let seconds = took.as_secs_f64();
            let Summary { ran, fresh, .. } = summary;
            let text = format!("{ran} ran in {seconds:.1} s{sources}, {fresh} up to date");
            ("done", text)
        };
        output::report(heading, text);
        Ok(())
    }
}

/// Clears the line for an error that ends the build.
impl Drop for Reporter<'_> {
    fn drop(&mut self) {
        self.pause();
    }
}
