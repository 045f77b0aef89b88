//! One build, from taking the folder's lock to the summary.

use std::path::Path;
use std::time::Duration;

use crate::action_cache::Reuse;
use crate::db::{Lock, OpenMode, Receipt, Round, StatCache, State, absolute};
use crate::dirty::{DirtyChecker, logged_producers};
use crate::error::Error;
use crate::events::Event;
use crate::executor::Executor;
use crate::fs::{Content, TICK, Time, Word};
use crate::ninja_log::NinjaLog;
use crate::plan::{
    ActionId, Graph, LoggedProducers, Plan, Rebaser, Selection, check_no_output_is_a_source,
    check_nothing_is_missing, remove_stale_outputs, with_rebased_commands,
};
use crate::record::RunRecorder;
use crate::scan::{DependencyScan, list_sources};
use crate::schedule::Scheduler;
use crate::summary::Summary;

/// A build that has taken this many ticks can afford to wait one more for its last outputs to
/// settle. A shorter one leaves them to be hashed again, and the receipt to be written, by the
/// next.
const TICKS_WORTH_WAITING: u32 = 10;

/// A receipt also takes a second pass over all actions. That is worth it only after a build that
/// has taken this long for each.
const TIME_WORTH_A_PASS: Duration = Duration::from_micros(20);

/// A build folder that is locked, with its state loaded.
///
/// [`Executor::run`] is enough for most callers. This is for one whose plan takes long to make, so
/// that another thread can make it meanwhile, or whose plan makes the files that it was read from.
pub struct BuildFolder<'a> {
    /// What the build is run with.
    pub executor: Executor<'a>,
    /// Ninja's logs, if it builds in this folder too.
    pub ninja_log: Option<Box<dyn NinjaLog + 'a>>,
    files: StatCache,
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
        let mut mode = OpenMode::ReadOnly;
        if !executor.dry_run && !executor.is_throwaway {
            let Some(taken) =
                Lock::take(&root, &executor.interrupt, &mut || report(Event::Waiting))?
            else {
                return Ok(None);
            };
            mode = OpenMode::Write { depth: taken.depth };
            lock = Some(taken);
        }
        Ok(Some(Self {
            executor: executor.clone(),
            ninja_log: None,
            files: StatCache::new(&root, State::open(&root, mode)),
            lock,
            opened,
        }))
    }

    /// Stats the files of earlier builds, which the plan will most likely name again, until
    /// `is_plan_ready`.
    pub fn stat_ahead(&mut self, is_plan_ready: impl Fn() -> bool) {
        self.files.stat_ahead(is_plan_ready);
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
        let rebased;
        let mut plan = plan;
        let mut rebaser = None;
        if let Some(base) = &executor.base_folder {
            rebased = with_rebased_commands(plan, base, files.root());
            plan = &rebased;
            rebaser = Rebaser::new(base, files.root(), files.root());
        }
        files.state.reserve(plan.actions.len());
        let graph = Graph::new(plan, &mut files.state.paths)?;
        let mut build = Build {
            executor,
            scan: DependencyScan::new(files, &graph),
            recorder: RunRecorder::default(),
            begun: match &executor.receipt {
                Some(receipt) => receipt.begun,
                None => self.opened,
            },
            selections: Vec::new(),
        };
        build.scan.rebaser = rebaser;
        build.scan.observes = executor.can_observe();
        build.scan.vouched = &executor.vouched;
        if !executor.is_throwaway {
            build.scan.ninja_log = self.ninja_log;
        }
        if !first.is_empty() {
            // These files would never be up to date if all before them ran each time.
            let summary = build.run_goals(Some(first), Reuse::Take, report)?;
            if !summary.succeeded() || !goes_on(&summary) {
                return Ok(summary);
            }
            build.scan.start_pass();
        }
        let summary = build.run_goals(plan.goals.as_deref(), executor.reuse, report)?;
        // A nested build leaves this to the one that it runs inside.
        if self.lock.as_ref().is_some_and(|lock| lock.depth == 0) {
            build.close(&summary);
        }
        build.scan.files.state.finish();
        Ok(summary)
    }
}

impl Executor<'_> {
    /// Brings the plan's goals up to date. An action that fails is reported as an event and counted
    /// in the summary.
    pub fn run(&self, plan: &Plan, report: &mut dyn FnMut(Event)) -> Result<Summary, Error> {
        match BuildFolder::open(&plan.root, self, report)? {
            Some(folder) => folder.run(plan, &[], &mut |_| true, report),
            None => Ok(Summary::interrupted()),
        }
    }
}

/// The actions that some goals need, with their files looked at.
fn select(
    goals: Option<&[Word]>,
    executor: &Executor,
    scan: &mut DependencyScan,
) -> Result<Selection, Error> {
    let graph = scan.graph;
    let mut logged = LoggedProducers::default();
    // A header that only Ninja's log knows of can bring in further actions, with such headers
    // again.
    loop {
        let selection = graph.select(goals, &scan.files.state, &logged)?;
        if graph.plan.owns_root && !executor.dry_run {
            remove_stale_outputs(&selection.order, graph, &mut scan.files);
        }
        scan.files.stat_all(&scan.files_of(&selection.order));
        let known = logged.len();
        for &id in &selection.order {
            let needs = logged_producers(scan, id);
            if !needs.is_empty() {
                logged.insert(id, needs);
            }
        }
        if logged.len() == known {
            return Ok(selection);
        }
    }
}

/// Reads the dyndep files that no action makes.
fn load_dyndep_sources(actions: &[ActionId], scan: &mut DependencyScan) -> Result<(), Error> {
    let graph = scan.graph;
    for &id in actions {
        if let Some(file) = graph.pending_dyndep(id, &scan.files.state.paths)
            && graph.producer(file).is_none()
            && scan.files.is_regular(file)
        {
            scan.load_dyndep(file)?;
        }
    }
    Ok(())
}

/// Whether an action has turned out to read a file whose producer was no part of this build. The
/// next build takes that producer in, and may have work for it.
fn has_new_needs(selections: &[Selection], scan: &DependencyScan) -> bool {
    let graph = scan.graph;
    let mut is_selected = vec![false; graph.plan.actions.len()];
    let selected = selections.iter().flat_map(|selection| &selection.order);
    for id in selected.clone() {
        is_selected[id.index()] = true;
    }
    for &id in selected {
        for version in scan.files.state.discovered(graph.key(id)) {
            if let Some(producer) = graph.producer(version.file)
                && !is_selected[producer.index()]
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
    scan: DependencyScan<'a>,
    recorder: RunRecorder,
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
        let scan = &mut self.scan;
        let graph = scan.graph;
        let mut selection = select(goals, self.executor, scan)?;
        let actions = &selection.order;
        let named = goals.unwrap_or_default();
        if graph.has_dyndep() {
            load_dyndep_sources(actions, scan)?;
            // The scheduler checks the actions, once it knows what the dyndep files add.
            check_nothing_is_missing(named, &[], graph, &mut scan.files)?;
        } else {
            check_nothing_is_missing(named, actions, graph, &mut scan.files)?;
        }
        check_no_output_is_a_source(actions, graph, &mut scan.files)?;

        let scheduler = Scheduler::new(
            self.executor,
            reuse,
            scan,
            &mut self.recorder,
            &mut selection,
            report,
        );
        let mut summary = scheduler.run(self.begun)?;
        self.recorder.finish(scan, &selection, summary.succeeded());
        if self.executor.lists_sources {
            list_sources(&selection, scan, &mut summary);
        }
        self.selections.push(selection);
        Ok(summary)
    }

    /// Spares the next build what work it can: hashing the last outputs, and reading the plan.
    fn close(&mut self, summary: &Summary) {
        let scan = &mut self.scan;
        let has_run = scan.files.round() > Round::FIRST;
        if has_run {
            Receipt::remove(scan.files.root());
        }
        if has_run || !scan.files.are_all_settled() {
            let elapsed = self.begun.elapsed();
            let actions = scan.graph.plan.actions.len() as u32;
            if elapsed < TICK * TICKS_WORTH_WAITING
                || (has_run && elapsed < TIME_WORTH_A_PASS * actions)
            {
                return;
            }
            std::thread::sleep(TICK);
            scan.files.start_closing_round();
        }
        let Some(receipt) = &self.executor.receipt else {
            return;
        };
        if !summary.succeeded() {
            return;
        }
        // An action that ran may be one that always runs, or may have changed another's files.
        if scan.files.round() > Round::FIRST {
            let mut checker = DirtyChecker::default();
            for selection in &self.selections {
                if !checker.are_all_clean(scan, selection) {
                    return;
                }
            }
        }
        if scan.files.are_all_settled() && !has_new_needs(&self.selections, scan) {
            receipt.write(
                &scan.files,
                &scan.values_beyond_stat(),
                summary.made() + summary.fresh,
            );
        }
    }
}
