//! One build, from taking the folder's lock to the summary.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::disk::{Files, Round, TICK, Time};
use crate::graph::{ActionId, Graph, Hearsay, Selection};
use crate::judge::Judge;
use crate::lock::Lock;
use crate::relative::{Relative, with_relative_commands};
use crate::run::{Builtins, Scheduler};
use crate::sources::list_sources;
use crate::state::{Access, Content, State};
use crate::{Error, Event, Executor, NinjaLog, Plan, Receipt, Reuse, Summary, Word, guards};

/// A build that has taken this many ticks can afford to wait one more for its last outputs to
/// settle. A shorter one leaves them to be hashed again, and the receipt to be written, by the
/// next.
const TICKS_WORTH_WAITING: u32 = 10;

/// A receipt also takes a second pass over all actions. That is worth it only after a build that has
/// taken this long for each.
const TIME_WORTH_A_PASS: Duration = Duration::from_micros(20);

/// A build folder that is locked, with its state loaded.
///
/// [`Executor::run`] is enough for most callers. This is for one whose plan takes long to make, so
/// that another thread can make it meanwhile, or whose plan makes the files that it was read from.
pub struct BuildFolder<'a> {
    /// What the build is run with.
    pub executor: Executor<'a>,
    /// Another tool that builds in this folder.
    pub peer: Option<Box<dyn NinjaLog + 'a>>,
    files: Files,
    /// `None` in a dry run, and in a throwaway build.
    lock: Option<Lock>,
    opened: Time,
}

impl<'a> BuildFolder<'a> {
    /// Waits for any other build in `root`. `None` if that wait was interrupted.
    pub fn open(
        root: &Path,
        executor: &Executor<'a>,
        report: &mut dyn FnMut(Event),
    ) -> Result<Option<Self>, Error> {
        let opened = Time::now();
        let root = absolute(root)?;
        let mut lock = None;
        let mut access = Access::ReadOnly;
        if !executor.dry_run && !executor.is_throwaway {
            let Some(taken) = Lock::take(&root, &executor.interrupt, report)? else {
                return Ok(None);
            };
            access = Access::Write { depth: taken.depth };
            lock = Some(taken);
        }
        Ok(Some(Self {
            executor: executor.clone(),
            peer: None,
            files: Files::new(&root, State::open(&root, access)),
            lock,
            opened,
        }))
    }

    /// Looks at the files of earlier builds, which the plan will most likely name again, until
    /// `is_plan_ready`.
    pub fn look_ahead(&mut self, is_plan_ready: impl Fn() -> bool) {
        self.files.look_ahead(is_plan_ready);
    }

    /// Brings `first` up to date, and then the plan's goals if `goes_on` agrees. Returns the
    /// summary of the last part that ran. The plan's root must be this folder.
    pub fn run(
        self,
        plan: &Plan,
        first: &[Word],
        goes_on: &mut dyn FnMut(&Summary) -> bool,
        report: &mut dyn FnMut(Event),
    ) -> Result<Summary, Error> {
        let executor = &self.executor;
        let mut files = self.files;
        let respelt;
        let mut plan = plan;
        let mut relative = None;
        if let Some(base) = &executor.base_folder {
            respelt = with_relative_commands(plan, base, files.root());
            plan = &respelt;
            relative = Relative::new(base, files.root(), files.root());
        }
        files.state.reserve(plan.actions.len());
        let graph = Graph::new(plan, &mut files.state.paths)?;
        let mut build = Build {
            executor,
            judge: Judge::new(files, &graph, Builtins::new(executor.runner, plan)),
            begun: match &executor.receipt {
                Some(receipt) => receipt.begun,
                None => self.opened,
            },
            selections: Vec::new(),
        };
        build.judge.supplied.relative = relative;
        build.judge.observes = executor.can_observe();
        build.judge.vouched = &executor.vouched;
        if !executor.is_throwaway {
            build.judge.peer = self.peer;
        }
        if !first.is_empty() {
            // These files would never be up to date if all before them ran each time.
            let summary = build.run_goals(Some(first), Reuse::Take, report)?;
            if !summary.succeeded() || !goes_on(&summary) {
                return Ok(summary);
            }
            build.judge.start_pass();
        }
        let summary = build.run_goals(plan.goals.as_deref(), executor.reuse, report)?;
        // A nested build leaves this to the one that it runs inside.
        if self.lock.as_ref().is_some_and(|lock| lock.depth == 0) {
            build.close(&summary);
        }
        build.judge.files.state.finish();
        Ok(summary)
    }
}

pub(crate) fn absolute(root: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(root)
        .map_err(|cause| Error::io(format!("cannot find {}", root.display()), cause))
}

/// The actions that some goals need, with their files looked at.
fn select(
    goals: Option<&[Word]>,
    executor: &Executor,
    judge: &mut Judge,
) -> Result<Selection, Error> {
    let graph = judge.graph;
    let mut hearsay = Hearsay::default();
    // A header that only the peer knows of can bring in further actions, with such headers again.
    loop {
        let selection = graph.select(goals, &judge.files.state, &hearsay)?;
        if graph.plan.owns_root && !executor.dry_run {
            guards::remove_leftovers(&selection.order, graph, &mut judge.files);
        }
        judge.files.look_at_all(&judge.files_of(&selection.order));
        let known = hearsay.len();
        for &id in &selection.order {
            let needs = judge.needs_known_to_peer(id);
            if !needs.is_empty() {
                hearsay.insert(id, needs);
            }
        }
        if hearsay.len() == known {
            return Ok(selection);
        }
    }
}

/// Reads the amendments that no action makes.
fn amend_by_sources(actions: &[ActionId], judge: &mut Judge) -> Result<(), Error> {
    let graph = judge.graph;
    for &id in actions {
        if let Some(file) = graph.awaited_by(id, &judge.files.state.paths)
            && graph.maker(file).is_none()
            && judge.files.is_regular(file)
        {
            judge.amend_by(file)?;
        }
    }
    Ok(())
}

/// Whether an action has turned out to read a file whose maker was no part of this build. The next
/// build takes that maker in, and may have work for it.
fn has_new_needs(selections: &[Selection], judge: &Judge) -> bool {
    let graph = judge.graph;
    let mut is_selected = vec![false; graph.plan.actions.len()];
    let selected = selections.iter().flat_map(|selection| &selection.order);
    for id in selected.clone() {
        is_selected[id.index()] = true;
    }
    for &id in selected {
        for version in judge.files.state.discovered(graph.key(id)) {
            if let Some(maker) = graph.maker(version.file)
                && !is_selected[maker.index()]
                && version.content != Content::Absent
            {
                return true;
            }
        }
    }
    false
}

struct Build<'a> {
    executor: &'a Executor<'a>,
    judge: Judge<'a>,
    /// When the caller began to prepare it.
    begun: Time,
    /// The actions of each part that has run.
    selections: Vec<Selection>,
}

impl Build<'_> {
    fn run_goals(
        &mut self,
        goals: Option<&[Word]>,
        reuse: Reuse,
        report: &mut dyn FnMut(Event),
    ) -> Result<Summary, Error> {
        let judge = &mut self.judge;
        let graph = judge.graph;
        let mut selection = select(goals, self.executor, judge)?;
        let actions = &selection.order;
        let named = goals.unwrap_or_default();
        if graph.can_grow() {
            amend_by_sources(actions, judge)?;
            // The scheduler checks the actions, once it knows what the amendments make.
            guards::check_nothing_is_missing(named, &[], graph, &mut judge.files)?;
        } else {
            guards::check_nothing_is_missing(named, actions, graph, &mut judge.files)?;
        }
        guards::check_no_output_is_a_source(actions, graph, &mut judge.files)?;

        let scheduler = Scheduler::new(self.executor, reuse, judge, &mut selection, report);
        let mut summary = scheduler.run(self.begun)?;
        if summary.succeeded() {
            judge.adopt_changes_by_followers(&selection);
        }
        judge.absorb_own_work(&selection);
        judge.files.state.flush();
        if self.executor.lists_sources {
            list_sources(&selection, judge, &mut summary);
        }
        self.selections.push(selection);
        Ok(summary)
    }

    /// Spares the next build what work it can: hashing the last outputs, and reading the plan.
    fn close(&mut self, summary: &Summary) {
        let judge = &mut self.judge;
        let has_run = judge.files.round() > Round::FIRST;
        if has_run {
            Receipt::discard(judge.files.root());
        }
        if has_run || !judge.files.are_all_settled() {
            let elapsed = self.begun.elapsed();
            let actions = judge.graph.plan.actions.len() as u32;
            if elapsed < TICK * TICKS_WORTH_WAITING
                || (has_run && elapsed < TIME_WORTH_A_PASS * actions)
            {
                return;
            }
            std::thread::sleep(TICK);
            judge.files.start_closing_round();
        }
        let Some(receipt) = &self.executor.receipt else {
            return;
        };
        if !summary.succeeded() {
            return;
        }
        // An action that ran may be one that always runs, or may have changed another's files.
        if judge.files.round() > Round::FIRST {
            for selection in &self.selections {
                if !judge.are_all_fresh(selection) {
                    return;
                }
            }
        }
        if judge.files.are_all_settled() && !has_new_needs(&self.selections, judge) {
            receipt.write(
                &judge.files,
                &judge.learnt_without_looks(),
                summary.made() + summary.fresh,
            );
        }
    }
}
