//! Turns the trace of a run into what the run depends on, what it wrote, and whether it was
//! hermetic. Knows nothing of the state.
//!
//! All paths here are spelt from the root if they start there, and are absolute otherwise.

mod hermeticity;
mod inputs;
mod observation;
mod program_trust;
mod raw_trace;
mod resolve_own_links;
mod uncacheable_reason;
mod writes;

use llvm_components_preload::{Access, Trace};

use crate::fs::RootPaths;
use crate::plan::{Action, Plan, ProgramKind};
pub use hermeticity::describes_session;
use hermeticity::{is_virtual, why_not_hermetic, why_unseen, why_untrusted_is_not_hermetic};
use inputs::collect_inputs;
pub(crate) use observation::{Change, Observation, TracedInput};
pub use program_trust::Program;
use program_trust::programs_of;
use raw_trace::TracedRun;
use resolve_own_links::OwnLinks;
pub use uncacheable_reason::Uncacheable;
use writes::Writes;

impl Observation {
    pub(crate) fn of(
        mut trace: Trace,
        action: &Action,
        plan: &Plan,
        root_paths: &RootPaths,
        vouched: &[String],
        is_local: bool,
    ) -> Self {
        let processes = std::mem::take(&mut trace.processes);
        let mut run = TracedRun {
            trace,
            action,
            plan,
            root_paths,
            is_local,
            programs: programs_of(processes, action, plan.known_programs, vouched),
            paths: Vec::new(),
        };
        let mut own_links = OwnLinks::default();
        for event in &run.trace.events {
            let path = match own_links.follow(&event.path, &event.access) {
                Some(direct) => root_paths.spell(&direct).to_owned(),
                None => run.spell(&event.path),
            };
            // A launcher's own cache comes and goes, and the depfile has what else it read.
            let is_launchers = run.behaviour(event.process).kind == ProgramKind::Launcher
                && event.access != Access::Loaded;
            if is_launchers || plan.known_programs.is_scratch(&path) || is_virtual(&path) {
                run.paths.push(None);
            } else {
                run.paths.push(Some(path));
            }
        }

        let mut observation = Self::default();
        let mut writes = Writes::of(&run);
        if let Some(why) = why_unseen(&run) {
            observation.is_partial = true;
            observation.why_not_hermetic = Some(Uncacheable::new(why));
        } else {
            observation.why_not_hermetic = why_not_hermetic(&run);
            collect_inputs(&run, &mut writes, &mut observation);
        }
        writes.conclude(&run, &mut observation);
        if observation.why_not_hermetic.is_none() {
            observation.why_not_hermetic = why_untrusted_is_not_hermetic(&run);
        }
        observation.programs = run.programs;
        observation.cpu_time = run.trace.cpu_time;
        observation
    }
}
