//! A program to start.

use std::ffi::OsString;
use std::fs::File;
use std::io::PipeWriter;
use std::path::PathBuf;

/// What [`Recorder::start`](crate::Recorder::start) starts. The program gets a process group of its
/// own, and no input.
#[derive(Debug)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The file to run, as seen from the folder.
    pub program: PathBuf,
    /// Its arguments, from its name on.
    pub arguments: Vec<&'a str>,
    /// Where it runs.
    pub folder: PathBuf,
    /// All of its variables, in order.
    pub environment: Vec<(OsString, OsString)>,
    /// Where its standard output goes, if not to `messages`.
    pub stdout: Option<&'a File>,
    /// Where all else goes, if not where this process's does.
    pub messages: Option<&'a PipeWriter>,
}

impl<'a> Launch<'a> {
    /// One with this process's variables.
    pub fn new(
        program: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item = &'a str>,
        folder: impl Into<PathBuf>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().collect(),
            folder: folder.into(),
            environment: std::env::vars_os().collect(),
            stdout: None,
            messages: None,
        }
    }
}
