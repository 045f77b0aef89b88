//! Stands in for `recorder` on a system that has no library. No recorder can exist there.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use crate::{Launch, Trace};

/// The path at which a child of this process finds the library.
pub fn library_path() -> Option<&'static str> {
    None
}

/// The trace of one command, while that runs.
#[derive(Debug)]
pub enum Recorder {}

/// A program that has been started.
#[derive(Debug)]
pub enum Child {}

#[allow(missing_docs)]
impl Recorder {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn path(&self) -> &str {
        match *self {}
    }

    pub fn start(&self, _: &Launch) -> io::Result<Option<Child>> {
        match *self {}
    }

    pub fn add_cpu_time(&self, _: Duration) {
        match *self {}
    }

    pub fn finish(self, _: u32) -> Trace {
        match self {}
    }
}

#[allow(missing_docs)]
impl Child {
    pub fn id(&self) -> u32 {
        match *self {}
    }

    pub fn wait(&self) -> io::Result<(ExitStatus, Duration)> {
        match *self {}
    }
}
