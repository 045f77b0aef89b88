//! The trace of one run, with what is known of its processes.

use llvm_components_preload::Trace;

use super::program_trust::Program;
use crate::fs::{RootPaths, joined, text_of_bytes};
use crate::plan::{Action, Behaviour, Plan};

/// One run, and what is known of its processes.
pub(super) struct TracedRun<'a> {
    /// Its processes are in `programs`.
    pub trace: Trace,
    pub action: &'a Action,
    pub plan: &'a Plan,
    pub root_paths: &'a RootPaths,
    /// Whether it ran on this machine, so that its files are on this disk.
    pub is_local: bool,
    pub programs: Vec<Program>,
    /// One for each event. `None` for a path that does not count.
    pub paths: Vec<Option<String>>,
}

impl TracedRun<'_> {
    pub fn spell(&self, path: &[u8]) -> String {
        let mut whole = text_of_bytes(path);
        // There may be a hundred thousand paths, and most need no tidying.
        let is_untidy = |pair: &[u8]| pair[0] == b'/' && matches!(pair[1], b'/' | b'.');
        if !path.starts_with(b"/") || path.ends_with(b"/") || path.windows(2).any(is_untidy) {
            whole = joined("", &whole).into();
        }
        self.root_paths.spell(&whole).to_owned()
    }

    pub fn behaviour(&self, process: usize) -> &Behaviour {
        &self.programs[process].behaviour
    }

    pub fn spell_declared(&self, path: &str) -> String {
        self.root_paths.spell(&joined("", path)).to_owned()
    }
}
