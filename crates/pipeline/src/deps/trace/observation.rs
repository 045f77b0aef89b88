//! What a trace has shown of one run.

use std::time::Duration;

use super::program_trust::Program;
use super::uncacheable_reason::Uncacheable;
use crate::fs::DependencyKind;

/// What observing one run has shown.
#[derive(Debug, Default)]
pub(crate) struct Observation {
    /// Why it was not hermetic.
    pub why_not_hermetic: Option<Uncacheable>,
    /// Whether a part of it could not be seen. It then has no `inputs`.
    pub is_partial: bool,
    /// What it depends on, each once, with its declared files among them.
    pub inputs: Vec<TracedInput>,
    /// Every path that it changed.
    pub changes: Vec<(String, Change)>,
    /// An output that it neither wrote nor compared with what it would write.
    pub untouched_output: Option<String>,
    pub programs: Vec<Program>,
    pub cpu_time: Duration,
}

/// What a changed path is to its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// An output, a folder above one, the depfile or the response file.
    Declared,
    /// It was made and is gone again.
    Temporary,
    /// It is in the build folder, and was written whole without being read.
    SideOutput,
    /// Only its times or its mode were changed.
    Touched,
    /// Any other.
    Effect,
}

/// Something that a run depends on.
#[derive(Debug)]
pub(crate) struct TracedInput {
    pub kind: DependencyKind,
    pub subject: String,
    /// Whether the run found something there.
    pub was_there: bool,
}

impl Observation {
    pub(super) fn note_not_hermetic(&mut self, why: impl FnOnce() -> Uncacheable) {
        self.why_not_hermetic.get_or_insert_with(why);
    }
}
