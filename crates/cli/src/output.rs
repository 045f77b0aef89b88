//! Results go to stdout, and everything else to stderr.

#[cfg(feature = "build")]
use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Syntax {
    Text,
    Json,
}

#[derive(Args)]
pub struct Format {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Syntax,
}

impl Format {
    pub fn is_json(&self) -> bool {
        self.format == Syntax::Json
    }
}

/// A reader that has seen enough and closed the pipe is no failure.
pub fn write_to_stdout(text: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    write_to_stdout(text.as_ref()).context("cannot write the result")
}

pub fn print_lines(lines: impl IntoIterator<Item: Display>) -> Result<()> {
    let mut text = String::new();
    for line in lines {
        text += &format!("{line}\n");
    }
    print(text)
}

/// Prints a whole answer, indented.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)? + "\n")
}

/// Prints one of many events, on a line of its own.
#[cfg(feature = "build")]
pub fn print_json_line(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string(value)? + "\n")
}

/// Rows of cells in aligned columns.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let mut widths = [0; COLUMNS];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let mut text = String::new();
    for row in rows {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(widths) {
            line += cell;
            line += &" ".repeat(width + 2 - cell.chars().count());
        }
        text += line.trim_end();
        text += "\n";
    }
    text
}

/// A name from a file, with any control character spelt out.
#[cfg(feature = "build")]
pub fn printable(name: &str) -> Cow<'_, str> {
    if !name.contains(char::is_control) {
        return name.into();
    }
    name.escape_debug().to_string().into()
}

/// What a stream can show.
#[cfg(feature = "build")]
pub struct Abilities {
    /// Whether it is a terminal that can redraw a line.
    pub is_terminal: bool,
    pub has_colour: bool,
}

#[cfg(feature = "build")]
impl Abilities {
    pub fn new(is_terminal: bool) -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|kind| kind == "dumb");
        let is_terminal = is_terminal && !is_dumb;
        let is_forced = std::env::var_os("CLICOLOR_FORCE").is_some_and(|value| value != "0");
        Self {
            is_terminal,
            has_colour: is_terminal || is_forced,
        }
    }
}

/// What a command printed. Build systems ask compilers for colours whatever the stream.
#[cfg(feature = "build")]
pub fn without_colour_unless(has_colour: bool, printed: &[u8]) -> Cow<'_, [u8]> {
    if has_colour || !printed.contains(&b'\x1b') {
        return printed.into();
    }
    anstream::adapter::strip_bytes(printed).into_vec().into()
}

/// Writes to stderr. There is nobody to tell if that fails.
pub fn print_aside(text: impl AsRef<[u8]>) {
    _ = io::stderr().write_all(text.as_ref());
}

/// Writes `HEADING: MESSAGE` to stderr.
pub fn report(heading: &str, message: impl Display) {
    let indented = message.to_string().replace('\n', "\n  ");
    print_aside(format!("{heading}: {indented}\n"));
}

pub fn error(message: impl Display) {
    report("error", message);
}

pub fn warning(message: impl Display) {
    report("warning", message);
}

pub fn note(message: impl Display) {
    report("note", message);
}

/// An error and its causes. The libraries' messages already have the text of theirs.
pub fn with_causes(error: &anyhow::Error) -> String {
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message += &format!(": {cause}");
        }
    }
    message
}

pub fn status(succeeded: bool) -> ExitCode {
    if succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
