//! The seam at which a caller can change how commands are started.

use std::io;
use std::process::ExitStatus;

use super::invocation::Invocation;
use super::stop::Stop;

/// Starts commands, from several threads at once. A panic in it fails its action.
///
/// ```
/// use std::{io, process::ExitStatus};
/// use llvm_components_pipeline::{Invocation, Runner, Stop};
///
/// /// Runs every command at a lower priority.
/// struct Nice;
///
/// impl Runner for Nice {
///     fn run(&self, mut invocation: Invocation, stop: &Stop) -> io::Result<ExitStatus> {
///         invocation.arguments.insert(0, "nice");
///         invocation.spawn(stop)
///     }
/// }
///
/// assert!(Nice.run(Invocation::new(["true"], "."), &Stop::default())?.success());
/// # Ok::<(), io::Error>(())
/// ```
pub trait Runner: Sync {
    /// Runs a program to its end. By default that is [`Invocation::spawn`].
    fn run(&self, invocation: Invocation, stop: &Stop) -> io::Result<ExitStatus> {
        invocation.spawn(stop)
    }
}

/// Starts a process for each command.
#[derive(Clone, Copy, Debug, Default)]
pub struct Processes;

impl Runner for Processes {}
