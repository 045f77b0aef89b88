//! Results to stdout, everything else to stderr.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use serde_json::Value;
use tempfile::NamedTempFile;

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

/// A reader that has seen enough is no failure.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the result"),
    }
}

pub fn print_json(value: &Value) -> Result<()> {
    print(format!("{value:#}\n"))
}

/// An enum's variant for JSON: `other-version` for `OtherVersion`.
pub fn keyword(variant: impl std::fmt::Debug) -> String {
    let dashed = |letter: char| {
        letter
            .is_uppercase()
            .then_some('-')
            .into_iter()
            .chain(letter.to_lowercase())
    };
    format!("{variant:?}")
        .chars()
        .flat_map(dashed)
        .skip(1)
        .collect()
}

/// Writes a file in one step, since a build may be using the old one.
pub fn replace(path: &Path, text: &str, mode: u32) -> Result<()> {
    let mut file = temporary_beside(path, mode)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

/// A new file that can be renamed to `path` once it is whole. `mode` is reduced by the umask.
pub fn temporary_beside(path: &Path, mode: u32) -> Result<NamedTempFile> {
    let folder = path.parent().context("it has no folder")?;
    std::fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    Ok(builder.tempfile_in(folder)?)
}

/// Rows of cells in aligned columns.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let line = |row: &[String; COLUMNS]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count()));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// Writes an error or a note. There is nobody to tell if that fails.
pub fn report(level: &str, message: impl Display) {
    let _ = io::stderr()
        .write_all(format!("{level}: {}\n", message.to_string().replace('\n', "\n  ")).as_bytes());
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
