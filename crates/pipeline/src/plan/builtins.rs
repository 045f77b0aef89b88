//! The steps that a plan does in this process, such as copying a file.

use std::path::Path;

use crate::fs::Word;

/// The built-in steps that come with a plan.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BuiltinSteps {
    /// Does one step, whose relative paths start from the root. A panic in it fails its action.
    pub run: fn(&[Word], &Path) -> Result<(), String>,
    /// Text that changes whenever a step may give other bytes.
    pub version: &'static str,
    /// The versions in a state of format 1 for which a step gave the same bytes as it does today.
    pub same_as: fn(&[Word]) -> &'static [&'static str],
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
            same_as: |_| &[],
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
