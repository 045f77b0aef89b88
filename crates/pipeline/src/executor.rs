//! One build, from taking the folder's lock to the summary.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use foldhash::HashMap;

use crate::files::{ABSENT, Files, TICK, now};
use crate::freshness::Judge;
use crate::graph::Graph;
use crate::schedule::Schedule;
use crate::state::{self, FileId, State};
use crate::{
    Error, Event, Outcome, Plan, Pool, Processes, Reason, Receipt, Runner, Stop, Summary, job::Job,
};

/// How often a waiting build looks whether it has been interrupted.
const POLL: Duration = Duration::from_millis(20);

/// How long stopped programs get to clean up.
const GRACE: Duration = Duration::from_secs(2);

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
    /// Collect what an action in the [console pool](crate::Pool::Console) prints, like that of any other.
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
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        let interrupt = Arc::default();
        Self {
            jobs,
            jobserver: None,
            failure_limit: 1,
            dry_run: false,
            keeps_terminal: false,
            lists_sources: false,
            interrupt,
            receipt: None,
            runner: &Processes,
        }
    }
}

enum Message {
    Ended {
        index: usize,
        slot: usize,
        started: i64,
        took: Duration,
        outcome: Outcome,
        output: Vec<u8>,
    },
    Token(std::io::Result<jobserver::Acquired>),
}

impl Executor<'_> {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Brings the plan's goals up to date. An action that fails is reported as an event and counted in the summary.
    pub fn run(&self, plan: &Plan, report: &mut dyn FnMut(Event)) -> Result<Summary, Error> {
        let begun = Instant::now();
        let lock = (!self.dry_run)
            .then(|| lock(&plan.root, &self.interrupt, report))
            .transpose()?;
        if matches!(lock, Some(None)) {
            return Ok(Summary {
                interrupted: true,
                ..Summary::default()
            });
        }
        let root = std::path::absolute(&plan.root)
            .map_err(|cause| Error(format!("cannot find {}: {cause}", plan.root.display())))?;
        let mut state = State::open(&root, !self.dry_run);
        let graph = Graph::new(plan, &mut state)?;
        let timed = |index: usize| {
            state
                .record(graph.nodes[index].outputs[0])
                .map(|record| Duration::from_millis(record.milliseconds.into()))
        };
        let costs = plan
            .actions
            .iter()
            .enumerate()
            .map(|(index, action)| timed(index).unwrap_or(action.cost))
            .collect();
        if plan.owns_root && !self.dry_run {
            remove_leftovers(plan, &graph, &state);
        }
        let mut files = Files::new(&root, state);
        files.look_at_all(&mentioned(plan, &graph, &files.state));
        check_sources(plan, &graph, &mut files)?;

        let judge = Judge::new(files, &graph, &root, self.runner.builtin_version());
        let schedule = Schedule::new(plan, &graph, costs);
        let (reasons, would_run) = (HashMap::default(), vec![false; plan.actions.len()]);
        let mut build = Build {
            executor: self,
            plan,
            judge,
            schedule,
            reasons,
            would_run,
            summary: Summary::default(),
            report,
        };
        build.judge_all();
        if self.dry_run {
            build.announce_all();
        } else if build.schedule.has_runnable() {
            // What was saved just before the build must not look as if it changed during a command.
            std::thread::sleep(TICK.saturating_sub(begun.elapsed()));
            build.run_all(&root);
        }
        let Build {
            judge: Judge { mut files, .. },
            mut summary,
            ..
        } = build;
        files.settle();
        files.state.flush();
        let listed = if self.lists_sources {
            mentioned(plan, &graph, &files.state)
        } else {
            Vec::new()
        };
        for file in listed {
            let list = if files.get(file).digest == ABSENT {
                &mut summary.absent
            } else {
                &mut summary.sources
            };
            list.extend(
                graph
                    .producer(file)
                    .is_none()
                    .then(|| files.state.path(file).clone()),
            );
        }
        if let Some(receipt) = self
            .receipt
            .as_ref()
            .filter(|_| summary.succeeded() && !self.dry_run)
        {
            self.write_receipt(receipt, plan, &graph, &root, files.state);
        }
        Ok(summary)
    }

    /// Judges everything afresh, since an action may be one that always runs, or may have touched another's files.
    fn write_receipt(
        &self,
        receipt: &Receipt,
        plan: &Plan,
        graph: &Graph,
        root: &Path,
        state: State,
    ) -> Option<()> {
        let mut files = Files::new(root, state);
        files.look_at_all(&mentioned(plan, graph, &files.state));
        check_sources(plan, graph, &mut files).ok()?;
        let (mut judge, mut fresh) = (
            Judge::new(files, graph, root, self.runner.builtin_version()),
            0,
        );
        for (index, action) in graph
            .order
            .iter()
            .map(|&index| (index, &plan.actions[index]))
        {
            (action.steps.is_empty() || judge.reason_to_run(index, action).is_none())
                .then_some(())?;
            fresh += usize::from(!action.steps.is_empty());
            judge.settle(index, action);
        }
        receipt.write(root, &judge.files.all_stamps()?, fresh)
    }
}

/// Held until it is dropped or the process ends. `None` if the wait for it was interrupted.
pub(crate) fn lock(
    root: &Path,
    interrupt: &AtomicBool,
    report: &mut dyn FnMut(Event),
) -> Result<Option<File>, Error> {
    let folder = root.join(state::FOLDER);
    let file = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock")));
    let file =
        file.map_err(|cause| Error(format!("cannot write in {}: {cause}", root.display())))?;
    let mut has_told = false;
    // On a file system without locks, the build goes ahead.
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        if interrupt.load(Ordering::SeqCst) {
            return Ok(None);
        } else if !std::mem::replace(&mut has_told, true) {
            report(Event::Waiting);
        }
        std::thread::sleep(POLL);
    }
    Ok(Some(file))
}

/// Each file that a wanted action declares or has on record, once.
fn mentioned(plan: &Plan, graph: &Graph, state: &State) -> Vec<FileId> {
    let mut is_mentioned = vec![false; state.file_count()];
    for &index in &graph.order {
        let node = &graph.nodes[index];
        let discovered = state.discovered(node.outputs[0]).map(|(file, _)| file);
        let declared = node.inputs.iter().chain(&node.outputs).copied();
        declared
            .chain(discovered)
            .for_each(|file| is_mentioned[file.0 as usize] = true);
    }
    let is_name_only = |file: FileId| {
        graph
            .producer(file)
            .is_some_and(|index| plan.actions[index].steps.is_empty())
    };
    (0..)
        .map(FileId)
        .zip(is_mentioned)
        .filter(|&(file, is)| is && !is_name_only(file))
        .map(|(file, _)| file)
        .collect()
}

/// A clean build would not find a header whose action has left the plan.
fn remove_leftovers(plan: &Plan, graph: &Graph, state: &State) {
    let is_left = |file: &FileId| graph.producer(*file).is_none() && state.record(*file).is_some();
    mentioned(plan, graph, state)
        .into_iter()
        .filter(is_left)
        .for_each(|file| _ = fs::remove_file(plan.root.join(&**state.path(file))));
}

fn check_sources(plan: &Plan, graph: &Graph, files: &mut Files) -> Result<(), Error> {
    for &index in &graph.order {
        let (node, action) = (&graph.nodes[index], &plan.actions[index]);
        // CMake orders a name after a folder that need not exist.
        let after = node.after.iter().filter(|_| !action.steps.is_empty());
        let mut sources = node
            .inputs
            .iter()
            .chain(after)
            .filter(|&&file| graph.producer(file).is_none());
        if let Some(&file) = sources.find(|&&file| files.get(file).digest == ABSENT) {
            let (place, file, output) =
                (action.place(), files.state.path(file), &action.outputs[0]);
            return Err(Error(format!(
                "{place}{output} needs {file}, which is missing or unreadable and which nothing makes"
            )));
        }
    }
    Ok(())
}

struct Build<'a> {
    executor: &'a Executor<'a>,
    plan: &'a Plan,
    judge: Judge<'a>,
    schedule: Schedule<'a>,
    reasons: HashMap<usize, Reason>,
    would_run: Vec<bool>,
    summary: Summary,
    report: &'a mut dyn FnMut(Event),
}

impl Build<'_> {
    fn judge_all(&mut self) {
        while let Some(index) = self.schedule.next_to_judge() {
            let action = &self.plan.actions[index];
            let pending = self
                .executor
                .dry_run
                .then(|| self.pending_input(index))
                .flatten();
            self.would_run[index] = pending.is_some();
            match (!action.steps.is_empty())
                .then(|| self.judge.reason_to_run(index, action).or(pending))
                .flatten()
            {
                Some(reason) => {
                    self.reasons.insert(index, reason);
                    let inputs = self.judge.graph.nodes[index].inputs.iter();
                    self.schedule.must_run(
                        index,
                        inputs
                            .map(|&file| self.judge.files.get(file).stamp.size)
                            .sum(),
                    );
                }
                None => {
                    self.summary.fresh += usize::from(!action.steps.is_empty());
                    self.judge.settle(index, action);
                    self.schedule.is_fresh(index);
                }
            }
        }
    }

    fn pending_input(&self, index: usize) -> Option<Reason> {
        let (graph, state) = (self.judge.graph, &self.judge.files.state);
        let discovered = state
            .discovered(graph.nodes[index].outputs[0])
            .map(|(file, _)| file);
        let mut inputs = graph.nodes[index].inputs.iter().copied().chain(discovered);
        let pending = inputs.find(|&file| {
            graph
                .producer(file)
                .is_some_and(|producer| self.would_run[producer])
        })?;
        Some(Reason::MayChange(state.path(pending).clone()))
    }

    fn announce(&mut self, index: usize) {
        let (action, progress) = (
            &self.plan.actions[index],
            self.schedule.progress(self.executor.jobs),
        );
        (self.report)(Event::Started {
            action,
            reason: &self.reasons.remove(&index).unwrap_or(Reason::New),
            progress,
        });
    }

    fn announce_all(&mut self) {
        while let Some(index) = self.schedule.next_to_start() {
            self.announce(index);
            (self.would_run[index], self.summary.ran) = (true, self.summary.ran + 1);
            self.schedule.has_ended(index, Duration::ZERO, true);
            self.judge_all();
        }
    }

    fn run_all(&mut self, root: &Path) {
        let (executor, plan, stop) = (self.executor, self.plan, &Stop::default());
        let (sender, messages) = mpsc::channel();
        let to_build = sender.clone();
        let helper = executor.jobserver.clone().and_then(|client| {
            client
                .into_helper_thread(move |token| _ = to_build.send(Message::Token(token)))
                .ok()
        });
        let (mut tokens, mut awaits_token) = (Vec::new(), false);
        let (mut running, mut free_slots) = (0, Vec::new());
        let mut stopped_at: Option<Instant> = None;
        std::thread::scope(|scope| {
            loop {
                self.summary.interrupted |= executor.interrupt.load(Ordering::SeqCst);
                if self.summary.interrupted || self.summary.failed >= executor.failure_limit.max(1)
                {
                    let is_overdue = stopped_at.is_some_and(|since| since.elapsed() > GRACE);
                    if stopped_at.is_none() || is_overdue {
                        stop.request(is_overdue);
                    }
                    stopped_at.get_or_insert_with(Instant::now);
                }
                while stopped_at.is_none()
                    && running < executor.jobs.max(1)
                    && self.schedule.has_runnable()
                {
                    if let Some(helper) = helper.as_ref().filter(|_| running > tokens.len()) {
                        (!std::mem::replace(&mut awaits_token, true))
                            .then(|| helper.request_token());
                        break;
                    }
                    let Some(index) = self.schedule.next_to_start() else {
                        break;
                    };
                    let (slot, sender, action) = (
                        free_slots.pop().unwrap_or(running),
                        sender.clone(),
                        &plan.actions[index],
                    );
                    running += 1;
                    self.announce(index);
                    self.judge.starting(index, action);
                    let has_terminal =
                        action.pool == Some(Pool::Console) && !executor.keeps_terminal;
                    let (runner, started, clock) = (executor.runner, now(), Instant::now());
                    scope.spawn(move || {
                        let (outcome, output) = Job {
                            action,
                            root,
                            runner,
                            stop,
                            has_terminal,
                        }
                        .run();
                        _ = sender.send(Message::Ended {
                            index,
                            slot,
                            started,
                            took: clock.elapsed(),
                            outcome,
                            output,
                        });
                    });
                }
                tokens.truncate(running.saturating_sub(1));
                if running == 0 {
                    break;
                }
                match messages.recv_timeout(POLL) {
                    Ok(Message::Token(Ok(token))) => {
                        (awaits_token, _) = (false, tokens.push(token))
                    }
                    Ok(Message::Ended {
                        index,
                        slot,
                        started,
                        took,
                        outcome,
                        output,
                    }) => {
                        running -= 1;
                        free_slots.push(slot);
                        let outcome = self.take_in(index, started, took, outcome);
                        let (action, progress) =
                            (&plan.actions[index], self.schedule.progress(executor.jobs));
                        (self.report)(Event::Finished {
                            action,
                            outcome: &outcome,
                            output: &output,
                            duration: took,
                            slot,
                            progress,
                        });
                    }
                    // A broken jobserver leaves the one slot that every process has.
                    Ok(Message::Token(Err(_))) | Err(_) => {}
                }
            }
        });
    }

    fn take_in(&mut self, index: usize, started: i64, took: Duration, outcome: Outcome) -> Outcome {
        let action = &self.plan.actions[index];
        self.judge.ended(index, action);
        let outcome = match outcome {
            Outcome::Succeeded => self
                .judge
                .record(index, &self.plan.actions, started, took)
                .map_or_else(Outcome::Failed, |()| Outcome::Succeeded),
            // A terminal's Ctrl-C reaches a command on the console before it reaches this loop.
            Outcome::Failed(_) if self.executor.interrupt.load(Ordering::SeqCst) => {
                Outcome::Stopped
            }
            other => other,
        };
        self.summary.ran += usize::from(outcome == Outcome::Succeeded);
        self.summary.failed += usize::from(matches!(outcome, Outcome::Failed(_)));
        self.judge.settle(index, action);
        self.schedule
            .has_ended(index, took, outcome == Outcome::Succeeded);
        self.judge_all();
        outcome
    }
}
