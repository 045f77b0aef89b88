#![doc = include_str!("../README.md")]

mod host;

use std::io;
use std::process::ExitStatus;

use llvm_components_pipeline::{Invocation, Runner, Stop};

/// A runner that forks what it can. Its servers end when it is dropped.
pub struct Forking<R> {
    plain: R,
    servers: host::ServerPool,
}

impl<R: Runner> Forking<R> {
    /// Leaves to `plain` all that it does not fork.
    pub fn new(plain: R) -> Self {
        Self {
            plain,
            servers: Default::default(),
        }
    }
}

impl<R: Runner> Runner for Forking<R> {
    fn run(&self, invocation: Invocation, stop: &Stop) -> io::Result<ExitStatus> {
        if let Some(status) = self.servers.run(&invocation, stop) {
            return Ok(status);
        }
        self.plain.run(invocation, stop)
    }
}
