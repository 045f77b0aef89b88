//! Turns the trace of a run into what the run depends on, what it changed, and whether it was
//! hermetic. Knows nothing of the state.
//!
//! All paths here are spelt from the root if they start there, and are absolute otherwise.

mod changes;
mod needs;
mod programs;
mod refusal;
mod routes;
mod surroundings;

use std::ffi::OsStr;
use std::time::Duration;

use llvm_components_preload::{Access, Trace};

use crate::disk::{DependencyKind, Place};
use crate::paths::{joined, text_of_bytes};
use crate::{Action, Behaviour, Plan, ProgramKind, ResultSource};
pub(crate) use changes::Change;
use changes::Changes;
pub use programs::Program;
pub use refusal::Uncacheable;
pub use surroundings::describes_session;

/// What watching one run has shown.
#[derive(Debug, Default)]
pub(crate) struct Observation {
    /// Why it was not hermetic.
    pub impurity: Option<Uncacheable>,
    /// Whether a part of it could not be seen. It then has no `needs`.
    pub is_partial: bool,
    /// What it depends on, each once, with its declared files among them.
    pub needs: Vec<Need>,
    /// Every path that it changed.
    pub changes: Vec<(String, Change)>,
    /// An output that it neither wrote nor compared with what it would write.
    pub untouched_output: Option<String>,
    pub programs: Vec<Program>,
    pub cpu_time: Duration,
}

#[derive(Debug)]
pub(crate) struct Need {
    pub aspect: DependencyKind,
    pub subject: String,
    /// Whether the run found something there.
    pub was_there: bool,
}

/// One run, and what is known of its processes.
struct Run<'a> {
    /// Its processes are in `programs`.
    trace: Trace,
    action: &'a Action,
    plan: &'a Plan,
    place: &'a Place,
    source: ResultSource,
    programs: Vec<Program>,
    /// One for each event. `None` for a path that does not count.
    paths: Vec<Option<String>>,
}

impl Observation {
    pub fn of(
        mut trace: Trace,
        action: &Action,
        plan: &Plan,
        place: &Place,
        vouched: &[String],
        source: ResultSource,
    ) -> Self {
        let processes = std::mem::take(&mut trace.processes);
        let mut run = Run {
            trace,
            action,
            plan,
            place,
            source,
            programs: programs::programs_of(processes, action, plan.known_programs, vouched),
            paths: Vec::new(),
        };
        let mut routes = routes::Routes::default();
        for event in &run.trace.events {
            let path = match routes.follow(&event.path, &event.access) {
                Some(direct) => place.spell(&direct).to_owned(),
                None => run.spell(&event.path),
            };
            // A launcher's own cache comes and goes, and the depfile has what else it read.
            let is_launchers = run.behaviour(event.process).kind == ProgramKind::Launcher
                && event.access != Access::Loaded;
            if is_launchers
                || plan.known_programs.is_scratch(&path)
                || surroundings::is_virtual(&path)
            {
                run.paths.push(None);
            } else {
                run.paths.push(Some(path));
            }
        }

        let mut observation = Self::default();
        let mut changes = Changes::of(&run);
        if let Some(why) = surroundings::why_unseen(&run) {
            observation.is_partial = true;
            observation.impurity = Some(Uncacheable::new(why));
        } else {
            observation.impurity = surroundings::impurity_of(&run);
            needs::collect(&run, &mut changes, &mut observation);
        }
        changes.conclude(&run, &mut observation);
        if observation.impurity.is_none() {
            observation.impurity = surroundings::impurity_of_suspects(&run);
        }
        observation.programs = run.programs;
        observation.cpu_time = run.trace.cpu_time;
        observation
    }

    fn note_impurity(&mut self, why: impl FnOnce() -> Uncacheable) {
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

    fn behaviour(&self, process: usize) -> &Behaviour {
        &self.programs[process].conduct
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
