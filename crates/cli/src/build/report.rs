//! Shows a build: a bar on a terminal, plain lines elsewhere, or JSON events.

use std::io::{IsTerminal, Write, stderr};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use llvm_components_recipes::pipeline::{Action, Event, Outcome, Pool, Progress, Summary};
use serde_json::{Value, json};

use super::running::Running;
use crate::output;

const ERASE_LINE: &str = "\r\x1b[K";
const NO_WRAP: &str = "\x1b[?7l";
const WRAP: &str = "\x1b[?7h";

pub struct Reporter<'a> {
    options: &'a Running,
    begun: Instant,
    started: usize,
    has_terminal: bool,
    shows_bar: bool,
    /// That of the action which started last.
    label: String,
    /// While a command has the terminal, what others print waits here.
    held: Option<Vec<u8>>,
    trace: Vec<Value>,
}

fn pasteable(action: &Action, root: &Path) -> String {
    let this_program = std::env::current_exe().unwrap_or_else(|_| "llvm-components".into());
    action.pasteable(root, &[&this_program.to_string_lossy(), "step"])
}

impl<'a> Reporter<'a> {
    pub fn new(options: &'a Running) -> Self {
        let has_terminal =
            stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
        Self {
            options,
            begun: Instant::now(),
            started: 0,
            has_terminal,
            shows_bar: false,
            label: String::new(),
            held: None,
            trace: Vec::new(),
        }
    }

    pub fn report(&mut self, event: &Event, root: &Path) {
        if let Event::Finished {
            action,
            duration,
            slot,
            ..
        } = event
            && self.options.trace.is_some()
        {
            let start = self.begun.elapsed().saturating_sub(*duration).as_micros() as u64;
            self.trace.push(json!({
                "name": *action.label,
                "ph": "X",
                "ts": start,
                "dur": duration.as_micros() as u64,
                "pid": 0,
                "tid": slot,
            }));
        }
        if self.options.format.is_json() {
            describe(event, root)
                .into_iter()
                .for_each(|line| _ = output::print(format!("{line}\n")));
            return;
        }
        match *event {
            Event::Waiting => output::report(
                "note",
                format!("waiting for another build in {}", root.display()),
            ),
            Event::Started {
                action,
                reason,
                progress,
                ..
            } => {
                let what = if self.options.verbose {
                    pasteable(action, root)
                } else {
                    action.label.to_string()
                };
                let line = if self.options.explain {
                    format!("{what}: {reason}\n")
                } else {
                    what + "\n"
                };
                if self.options.dry_run {
                    _ = output::print(line);
                    return;
                }
                self.started += 1;
                let has_console = action.pool == Some(Pool::Console);
                if !self.has_terminal || self.options.verbose || self.options.explain || has_console
                {
                    self.write(
                        format!(
                            "[{}/{}] {line}",
                            self.started.min(progress.total),
                            progress.total
                        )
                        .as_bytes(),
                    );
                }
                if has_console {
                    self.pause();
                    self.held = Some(Vec::new());
                }
                self.draw(progress, Some(&action.label));
            }
            Event::Finished {
                action,
                outcome,
                output,
                progress,
                ..
            } => {
                self.held
                    .take_if(|_| action.pool == Some(Pool::Console))
                    .inspect(|held| self.write(held));
                let heading = match outcome {
                    Outcome::Failed(problem) => {
                        format!(
                            "error: {} failed: {problem}\n{}\n",
                            action.label,
                            pasteable(action, root)
                        )
                    }
                    Outcome::Succeeded if !output.is_empty() => format!("{}:\n", action.label),
                    _ => return self.draw(progress, None),
                };
                let end: &[u8] = if output.is_empty() || output.ends_with(b"\n") {
                    b""
                } else {
                    b"\n"
                };
                self.write(&[heading.as_bytes(), output, end].concat());
                self.draw(progress, None);
            }
            _ => {}
        }
    }

    fn write(&mut self, bytes: &[u8]) {
        self.pause();
        match &mut self.held {
            Some(held) => held.extend(bytes),
            None => _ = stderr().write_all(bytes),
        }
    }

    /// A library for this would bring libm, and loading that would slow every query by a tenth.
    fn draw(
        &mut self,
        Progress {
            finished,
            total,
            remaining,
            ..
        }: Progress,
        label: Option<&str>,
    ) {
        label
            .into_iter()
            .for_each(|label| self.label = label.replace(char::is_control, " "));
        if self.has_terminal && self.held.is_none() {
            let (bar, seconds) = (
                "=".repeat(20 * finished / total.max(1)),
                remaining.as_secs() + 1,
            );
            let line = format!(
                "[{bar:20}] {finished}/{total}, {}:{:02} left  {}",
                seconds / 60,
                seconds % 60,
                self.label
            );
            _ = stderr().write_all(format!("{ERASE_LINE}{NO_WRAP}{line}{WRAP}").as_bytes());
            self.shows_bar = true;
        }
    }

    /// Takes the bar off the screen.
    pub fn pause(&mut self) {
        if std::mem::take(&mut self.shows_bar) {
            _ = stderr().write_all(ERASE_LINE.as_bytes());
        }
    }

    pub fn finish(self, summary: &Summary) -> Result<()> {
        let (
            Summary {
                ran,
                fresh,
                failed,
                interrupted,
                ..
            },
            seconds,
        ) = (summary, self.begun.elapsed().as_secs_f64());
        if let Some(file) = &self.options.trace {
            std::fs::write(file, json!({ "traceEvents": self.trace }).to_string())
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        if self.options.format.is_json() {
            let event = json!({
                "event": "summary",
                "ran": ran,
                "fresh": fresh,
                "failed": failed,
                "interrupted": interrupted,
                "seconds": seconds,
            });
            return output::print(format!("{event}\n"));
        }
        match (interrupted, failed, ran) {
            (true, ..) => output::report(
                "interrupted",
                format!("{ran} finished and will not run again"),
            ),
            (_, 1.., _) => output::report("stopped", format!("{failed} failed, {ran} finished")),
            (.., 0) => output::report("done", "nothing to do"),
            _ if self.options.dry_run => output::report("done", format!("up to {ran} would run")),
            _ => output::report(
                "done",
                format!("{ran} ran in {seconds:.1} s, {fresh} up to date"),
            ),
        }
        Ok(())
    }
}

fn describe(event: &Event, root: &Path) -> Option<Value> {
    let (mut line, action, progress) = match event {
        Event::Waiting => return Some(json!({ "event": "waiting" })),
        Event::Started {
            action,
            reason,
            progress,
            ..
        } => (
            json!({ "event": "started", "reason": reason.to_string(), "command": pasteable(action, root) }),
            action,
            progress,
        ),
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
            let (output, seconds) = (String::from_utf8_lossy(output), duration.as_secs_f64());
            (
                json!({
                    "event": "finished",
                    "status": status,
                    "problem": problem,
                    "output": output,
                    "seconds": seconds,
                }),
                action,
                progress,
            )
        }
        _ => return None,
    };
    line["label"] = json!(*action.label);
    line["outputs"] = action.outputs.iter().map(|path| &**path).collect();
    line["progress"] = json!({
        "finished": progress.finished,
        "total": progress.total,
        "seconds_left": progress.remaining.as_secs_f64(),
    });
    Some(line)
}
