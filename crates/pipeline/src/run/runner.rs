//! What carries out a step.

use std::io;
use std::path::Path;
use std::process::ExitStatus;

use crate::{Invocation, Plan, Stop, Word};

/// Carries out steps, from several threads at once. A panic in a step fails its action.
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

    /// Does a [`Step::Builtin`](crate::Step::Builtin), whose relative paths start from `root`. By
    /// default it refuses, and the executor then gives the step to the plan's
    /// [own](Plan::builtins).
    fn builtin(&self, arguments: &[Word], _root: &Path) -> Result<(), String> {
        Err(refusal_of(arguments))
    }

    /// Text that changes whenever a built-in step may give other bytes. By default it is empty, and
    /// the version of the plan's own steps counts.
    fn builtin_version(&self) -> &str {
        ""
    }
}

fn refusal_of(arguments: &[Word]) -> String {
    format!("no built-in step takes {arguments:?}")
}

/// Starts a process for each command, and leaves built-in steps to the plan.
#[derive(Clone, Copy, Debug, Default)]
pub struct Processes;

impl Runner for Processes {}

/// The built-in steps that come with a plan.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BuiltinSteps {
    /// Does one step, as [`Runner::builtin`] does.
    pub run: fn(&[Word], &Path) -> Result<(), String>,
    /// Text that changes whenever a step may give other bytes.
    pub version: &'static str,
    /// Versions in a state of format 1 whose steps gave the same bytes as today's.
    pub same_as: &'static [&'static str],
    /// The paths that a step makes or removes, as seen from the root. By default it is taken to
    /// change only its action's outputs.
    pub changes: fn(&[Word]) -> Vec<String>,
}

impl BuiltinSteps {
    /// Steps that `run` does.
    pub fn new(run: fn(&[Word], &Path) -> Result<(), String>, version: &'static str) -> Self {
        Self {
            run,
            version,
            same_as: &[],
            changes: |_| Vec::new(),
        }
    }

    /// A version that changes with any byte of the steps' source code, which `include_str!` gives.
    /// As a constant, it keeps that code out of the program.
    pub const fn fingerprint(sources: &[&str]) -> u64 {
        // This is FNV-1a, which is simple enough to run in the compiler.
        let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
        let mut rest = sources;
        while let [source, others @ ..] = rest {
            let mut bytes = source.as_bytes();
            while let [byte, later @ ..] = bytes {
                hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
                bytes = later;
            }
            rest = others;
        }
        hash
    }
}

/// The built-in steps of one build.
#[derive(Clone, Copy)]
pub(crate) struct Builtins<'a> {
    runner: &'a dyn Runner,
    of_plan: Option<BuiltinSteps>,
}

impl<'a> Builtins<'a> {
    pub fn new(runner: &'a dyn Runner, plan: &Plan) -> Self {
        Self {
            runner,
            of_plan: plan.builtins,
        }
    }

    pub fn run(&self, arguments: &[Word], root: &Path) -> Result<(), String> {
        // The trait's error is only text, so that is how its default is recognised.
        match (self.runner.builtin(arguments, root), self.of_plan) {
            (Err(problem), Some(steps)) if problem == refusal_of(arguments) => {
                (steps.run)(arguments, root)
            }
            (result, _) => result,
        }
    }

    pub fn version(&self) -> &'a str {
        match (self.runner.builtin_version(), self.of_plan) {
            ("", Some(steps)) => steps.version,
            (version, _) => version,
        }
    }

    /// The version, and any others under which a record of format 1 still holds.
    pub fn versions_with_same_results(&self) -> Vec<&'a str> {
        let mut versions = vec![self.version()];
        if let Some(steps) = self.of_plan
            && steps.version == self.version()
        {
            versions.extend(steps.same_as);
        }
        versions
    }
}
