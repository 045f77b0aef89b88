//! One build, from taking the folder's lock to the summary.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use foldhash::HashSet;

use crate::disk::{Files, TICK, Time};
use crate::graph::{Graph, Selection};
use crate::judge::Judge;
use crate::lock::Lock;
use crate::paths::FileId;
use crate::run::{Builtins, Scheduler};
use crate::state::{Access, State};
use crate::{Error, Event, Plan, Processes, Receipt, Runner, Summary, Word, guards};

/// A build that has taken this many ticks can afford to wait one more for its last outputs to
/// settle. A shorter one leaves them to be hashed again, and the receipt to be written, by the next.
const TICKS_WORTH_WAITING: u32 = 10;

/// How to run plans.
#[derive(Clone)]
#[non_exhaustive]
pub struct Executor<'a> {
    /// How many actions run at once. By default, one for each processor.
    pub jobs: usize,
    /// Make's or Cargo's job slots. Each action beyond the first then needs one of them too.
    pub jobserver: Option<jobserver::Client>,
    /// How many actions may fail before the build stops. By default 1.
    pub failure_limit: usize,
    /// Only report what would start. Nothing is written.
    pub dry_run: bool,
    /// Collect what an action in the [console pool](crate::Pool::Console) prints, like that of any
    /// other.
    pub keeps_terminal: bool,
    /// Fill in [`Summary::sources`] and [`Summary::absent`].
    pub lists_sources: bool,
    /// Set this, from a signal handler or anywhere, to stop the build.
    pub interrupt: Arc<AtomicBool>,
    /// If given, it is written once nothing is left to do.
    pub receipt: Option<Receipt>,
    /// What carries out the steps.
    pub runner: &'a dyn Runner,
}

impl Default for Executor<'_> {
    fn default() -> Self {
        Self {
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            jobserver: None,
            failure_limit: 1,
            dry_run: false,
            keeps_terminal: false,
            lists_sources: false,
            interrupt: Arc::default(),
            receipt: None,
            runner: &Processes,
        }
    }
}

impl Executor<'_> {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Brings the plan's goals up to date. An action that fails is reported as an event and counted
    /// in the summary.
    pub fn run(&self, plan: &Plan, report: &mut dyn FnMut(Event)) -> Result<Summary, Error> {
        self.run_after(plan, &[], &mut |_| true, report)
    }

    /// Brings `first` up to date, and then the plan's goals if `goes_on` agrees. This is for a plan
    /// that makes the files which it was read from. Returns the summary of the last part that ran.
    pub fn run_after(
        &self,
        plan: &Plan,
        first: &[Word],
        goes_on: &mut dyn FnMut(&Summary) -> bool,
        report: &mut dyn FnMut(Event),
    ) -> Result<Summary, Error> {
        let begun = match &self.receipt {
            Some(receipt) => receipt.begun,
            None => Time::now(),
        };
        let root = absolute_root(plan)?;
        let mut lock = None;
        if !self.dry_run {
            lock = Lock::take(&root, &self.interrupt, report)?;
            if lock.is_none() {
                return Ok(Summary {
                    interrupted: true,
                    ..Summary::default()
                });
            }
        }
        let access = match &lock {
            Some(lock) => Access::Write { depth: lock.depth },
            None => Access::ReadOnly,
        };
        let mut state = State::open(&root, access);
        let graph = Graph::new(plan, &mut state.paths)?;
        let files = Files::new(&root, state);
        let mut judge = Judge::new(files, &graph, Builtins::new(self.runner, plan));

        let mut selections = Vec::new();
        if !first.is_empty() {
            let (summary, selection) = self.run_goals(Some(first), &mut judge, begun, report)?;
            judge.files.state.flush();
            if !summary.succeeded() || !goes_on(&summary) {
                return Ok(summary);
            }
            selections.push(selection);
            judge.start_pass();
        }
        let goals = plan.goals.as_deref();
        let (mut summary, selection) = self.run_goals(goals, &mut judge, begun, report)?;
        if self.lists_sources {
            list_sources(&selection, &mut judge, &mut summary);
        }
        selections.push(selection);

        // A nested build leaves the receipt to the one that it runs inside.
        if access == (Access::Write { depth: 0 }) {
            self.close(&selections, &mut judge, &summary, begun);
        }
        judge.files.state.finish();
        Ok(summary)
    }

    fn run_goals(
        &self,
        goals: Option<&[Word]>,
        judge: &mut Judge,
        begun: Time,
        report: &mut dyn FnMut(Event),
    ) -> Result<(Summary, Selection), Error> {
        let graph = judge.graph;
        let selection = graph.select(goals, &judge.files.state)?;
        let actions = &selection.order;
        if graph.plan.owns_root && !self.dry_run {
            guards::remove_leftovers(actions, graph, &mut judge.files);
        }
        judge.files.look_at_all(&judge.files_of(actions));
        let named = goals.unwrap_or_default();
        guards::check_nothing_is_missing(named, actions, graph, &mut judge.files)?;
        guards::check_no_output_is_a_source(actions, graph, &mut judge.files)?;
        let summary = Scheduler::new(self, judge, &selection, report).run(begun)?;
        Ok((summary, selection))
    }

    /// Spares the next build what work it can: hashing the last outputs, and reading the plan.
    fn close(&self, selections: &[Selection], judge: &mut Judge, summary: &Summary, begun: Time) {
        let has_run = judge.files.round() > 0;
        if has_run || !judge.files.are_all_settled() {
            if begun.elapsed() < TICK * TICKS_WORTH_WAITING {
                return;
            }
            std::thread::sleep(TICK);
            judge.files.start_closing_round();
        }
        let Some(receipt) = &self.receipt else {
            return;
        };
        if !summary.succeeded() {
            return;
        }
        // An action that ran may be one that always runs, or may have changed another's files.
        if judge.files.round() > 0 && !selections.iter().all(|all| judge.are_all_fresh(all)) {
            return;
        }
        if judge.files.are_all_settled() {
            receipt.write(&judge.files, summary.ran + summary.fresh);
        }
    }
}

pub(crate) fn absolute_root(plan: &Plan) -> Result<PathBuf, Error> {
    std::path::absolute(&plan.root)
        .map_err(|cause| Error::io(format!("cannot find {}", plan.root.display()), cause))
}

/// Fills in the files that the selected actions depend on and that none makes.
fn list_sources(selection: &Selection, judge: &mut Judge, summary: &mut Summary) {
    let graph = judge.graph;
    let mut listed = judge.files_of(&selection.order);
    let files = &mut judge.files;
    let mut lookups = HashSet::default();
    for &id in &selection.order {
        if let Some(record) = files.state.record(graph.key(id)) {
            lookups.extend(record.lookups.iter().copied());
        }
    }
    for lookup in lookups {
        let folders = files.state.lookup(lookup).folders;
        for position in 0..files.state.folders(folders).len() {
            let candidate = files.candidate(lookup, position as u32);
            listed.push(topmost_absent(candidate, files));
        }
    }
    listed.sort_unstable();
    listed.dedup();
    for file in listed {
        if graph.maker(file).is_some() {
            continue;
        }
        let path = files.state.paths.shown(file);
        match files.entry(file) {
            Some(_) => summary.sources.push(path),
            None => summary.absent.push(path),
        }
    }
}

/// The file, or its topmost folder that does not exist, which stands for all below it.
fn topmost_absent(mut file: FileId, files: &mut Files) -> FileId {
    loop {
        let folder = files.folder_of(file);
        if folder == file || files.entry(folder).is_some() {
            return file;
        }
        file = folder;
    }
}
