//! Turns the trace of a run into what the run depends on, what it changed, and whether it was
//! hermetic. Knows nothing of the state.
//!
//! All paths here are spelt from the root if they start there, and are absolute otherwise.

mod changes;
mod needs;
mod routes;
mod surroundings;

use std::ffi::OsStr;

use llvm_components_preload::{Access, Process, Trace};

use crate::disk::{Aspect, Place};
use crate::paths::{joined, split, text_of_bytes};
use crate::{Action, Conduct, Familiarity, Plan, Source, Trust};
pub(crate) use changes::Change;
use changes::Changes;
pub use surroundings::describes_session;

/// What watching one run has shown.
#[derive(Debug, Default)]
pub(crate) struct Observation {
    /// Why it was not hermetic.
    pub impurity: Option<String>,
    /// Whether a part of it could not be seen. It then has no `needs`.
    pub is_partial: bool,
    /// What it depends on, each once, with its declared files among them.
    pub needs: Vec<Need>,
    /// Every path that it changed.
    pub changes: Vec<(String, Change)>,
    /// An output that it neither wrote nor compared with what it would write.
    pub untouched_output: Option<String>,
    pub processes: Vec<Process>,
}

#[derive(Debug)]
pub(crate) struct Need {
    pub aspect: Aspect,
    pub subject: String,
    /// Whether the run found something there.
    pub was_there: bool,
}

/// One run, and what is known of its processes.
struct Run<'a> {
    trace: &'a Trace,
    action: &'a Action,
    plan: &'a Plan,
    place: &'a Place,
    source: Source,
    /// One for each process.
    conducts: Vec<Conduct>,
    /// One for each event. `None` for a path that does not count.
    paths: Vec<Option<String>>,
}

impl Observation {
    pub fn of(trace: Trace, action: &Action, plan: &Plan, place: &Place, source: Source) -> Self {
        let mut run = Run {
            trace: &trace,
            action,
            plan,
            place,
            source,
            conducts: Vec::new(),
            paths: Vec::new(),
        };
        for process in &trace.processes {
            let program = text_of_bytes(&process.program);
            let conduct = plan.knowledge.conduct(&program, &process.arguments);
            run.conducts.push(conduct);
        }
        let mut routes = routes::Routes::default();
        for event in &trace.events {
            let path = match routes.follow(&event.path, &event.access) {
                Some(direct) => place.spell(&direct).to_owned(),
                None => run.spell(&event.path),
            };
            // A launcher's own cache comes and goes, and the depfile has what else it read.
            let is_launchers = run.conducts[event.process].familiarity == Familiarity::Launcher
                && event.access != Access::Loaded;
            if is_launchers || plan.knowledge.is_scratch(&path) || surroundings::is_virtual(&path) {
                run.paths.push(None);
            } else {
                run.paths.push(Some(path));
            }
        }

        let mut observation = Self::default();
        let mut changes = Changes::of(&run);
        if let Some(why) = surroundings::why_unseen(&run) {
            observation.is_partial = true;
            observation.impurity = Some(why);
        } else {
            observation.impurity = surroundings::impurity_of(&run);
            needs::collect(&run, &mut changes, &mut observation);
        }
        changes.conclude(&run, &mut observation);
        observation.processes = trace.processes;
        observation
    }

    fn note_impurity(&mut self, why: impl FnOnce() -> String) {
        self.impurity.get_or_insert_with(why);
    }
}

impl Run<'_> {
    fn spell(&self, path: &[u8]) -> String {
        let mut whole = text_of_bytes(path);
        // There may be a hundred thousand paths, and most need no tidying.
        let is_untidy = |pair: &[u8]| pair[0] == b'/' && matches!(pair[1], b'/' | b'.');
        if !path.starts_with(b"/") || path.ends_with(b"/") || path.windows(2).any(is_untidy) {
            whole = joined("", &whole).into();
        }
        self.place.spell(&whole).to_owned()
    }

    /// Whether a process may put anything that it learns into the result.
    fn is_suspect(&self, process: usize) -> bool {
        self.conducts[process].familiarity != Familiarity::Known
            && self.action.trust != Trust::Vouched
    }

    /// The name of a process's program, for a message.
    fn name_of(&self, process: usize) -> String {
        let process = &self.trace.processes[process];
        let mut path = String::from_utf8_lossy(&process.started_as);
        if path.is_empty() {
            path = String::from_utf8_lossy(&process.program);
        }
        let (_, name) = split(&path);
        name.to_owned()
    }

    /// The `PATH` that the commands start with.
    fn search_path(&self) -> Option<std::ffi::OsString> {
        match crate::plan::declared(&self.action.environment, "PATH") {
            Some(declared) => Some(OsStr::new(declared).to_owned()),
            None if self.action.inherits_environment => {
                self.plan.search_path.clone().or(std::env::var_os("PATH"))
            }
            None => None,
        }
    }
}
