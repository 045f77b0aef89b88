//! Where each dirty action stands with the cache: to be looked up, asked for, or with a worker.

use std::collections::BinaryHeap;
use std::sync::Arc;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use llvm_components_support::real_path;

use super::idle_budget::IdleBudget;
use super::job_thread::Message;
use super::mailbox::Mailbox;
use super::queue::Priority;
use crate::action_cache::{
    ActionCache, ActionResult, BaseFolder, CacheRequest, Channel, Expectation, RemotePolicy,
    RequestState, Restorer, Reuse, Task,
};
use crate::executor::Executor;
use crate::plan::{Action, ActionId};
use crate::process::Stop;
use crate::scan::DependencyScan;

/// This many lookups hide a distant server's delay, and still take little memory.
const MAX_LOOKUPS: usize = 256;

pub(super) struct CacheQueue<'a> {
    pub cache: &'a dyn ActionCache,
    pub channel: Arc<Channel>,
    pub restorer: Restorer,
    /// The task of every action, but for the action itself.
    blank_task: Task,
    pub to_look_up: BinaryHeap<Priority>,
    /// The actions that are being looked up, or are with a worker.
    pub open: HashMap<ActionId, OpenRequest>,
    /// How many of those are with a worker.
    remote: usize,
    /// The actions that may run here or on a worker.
    pub short: BinaryHeap<Priority>,
    pub long: BinaryHeap<Priority>,
    /// The workers' slots that were used and are free again. They are numbered from 0.
    free_slots: Vec<usize>,
    /// Why the cache had no result for each action that has not started yet.
    pub misses: HashMap<ActionId, String>,
    /// The actions that have been announced, and must not be so again when they start here.
    pub announced: HashSet<ActionId>,
    pub idle_budget: IdleBudget,
    pub races: HashMap<ActionId, Race>,
    /// What the cache wants dropped when each action ends.
    pub held: HashMap<ActionId, Box<dyn Send>>,
    /// The kept results that each action's run is to be compared with.
    pub expected: HashMap<ActionId, Vec<Expectation>>,
}

pub(super) struct OpenRequest {
    pub state: Arc<RequestState>,
    priority: Priority,
    /// `None` for a lookup.
    pub remote: Option<RemoteJob>,
}

pub(super) struct RemoteJob {
    pub slot: usize,
    pub sent: Instant,
}

/// An action that runs here, or is about to, while its request is still open.
#[derive(Default)]
pub(super) struct Race {
    /// It is there once the action has started.
    pub stop: Option<Arc<Stop>>,
    /// It is there once the cache has won.
    pub result: Option<Box<ActionResult<'static>>>,
}

/// Which of the actions that may run on a worker are sent now.
#[derive(Clone, Copy)]
pub(super) enum ActionLength {
    Long,
    All,
}

impl<'a> CacheQueue<'a> {
    pub fn new(
        cache: &'a dyn ActionCache,
        executor: &Executor,
        reuse: Reuse,
        scan: &DependencyScan,
        messages: Arc<Mailbox<Message>>,
    ) -> Self {
        let root = scan.files.root();
        let blank_task = Task {
            action: Action::default(),
            root: root.into(),
            real_root: real_path(root).unwrap_or(root.to_owned()).into(),
            base: base_folder_of(executor, scan).map(Arc::new),
            reuse,
            builtin_version: scan.graph.plan.builtin_version().into(),
        };
        Self {
            cache,
            channel: Arc::new(Channel::new(move |message| {
                messages.send(Message::Cache(message))
            })),
            restorer: Restorer::default(),
            blank_task,
            to_look_up: BinaryHeap::new(),
            open: HashMap::default(),
            remote: 0,
            short: BinaryHeap::new(),
            long: BinaryHeap::new(),
            free_slots: Vec::new(),
            misses: HashMap::default(),
            announced: HashSet::default(),
            idle_budget: IdleBudget::new(cache.patience(), executor.jobs),
            races: HashMap::default(),
            held: HashMap::default(),
            expected: HashMap::default(),
        }
    }

    pub fn next_to_look_up(&mut self) -> Option<Priority> {
        if self.lookups() >= MAX_LOOKUPS {
            return None;
        }
        self.to_look_up.pop()
    }

    /// Whether an action waits to be looked up, is being so, or waits to be sent.
    pub fn has_work(&self) -> bool {
        self.lookups() + self.to_look_up.len() + self.short.len() + self.long.len() > 0
    }

    /// Once no action may start, none can race a stuck worker, so that is not waited for.
    pub fn awaits_workers(&self, may_start: bool) -> bool {
        self.remote > 0 && (may_start || !self.idle_budget.is_used_up())
    }

    fn lookups(&self) -> usize {
        self.open.len() - self.remote
    }

    /// The most urgent of the actions that wait for another machine.
    pub fn next_to_race(&self) -> Option<ActionId> {
        let waiting = self.open.values().filter(|open| open.state.may_race());
        Some(waiting.map(|open| open.priority).max()?.action())
    }

    /// Whether an action that could be sent may take a job slot instead.
    pub fn has_local_work(&self) -> bool {
        if self.short.is_empty() && self.long.is_empty() {
            return false;
        }
        let workers = self.cache.workers();
        workers.is_none_or(|workers| workers.policy == RemotePolicy::Auto)
    }

    pub fn next_local(&mut self) -> Option<ActionId> {
        if !self.has_local_work() {
            return None;
        }
        // Without workers, the long ones must not be left until last.
        let next = match self.cache.workers() {
            Some(_) => self.short.pop().or_else(|| self.long.pop()),
            None => self.long.pop().or_else(|| self.short.pop()),
        };
        Some(next?.action())
    }

    pub fn task(&self, id: ActionId, scan: &DependencyScan) -> Task {
        Task {
            action: scan.graph.action(id).clone(),
            ..self.blank_task.clone()
        }
    }

    pub fn open_request(
        &mut self,
        priority: Priority,
        remote: Option<RemoteJob>,
        scan: &DependencyScan,
    ) -> CacheRequest {
        let id = priority.action();
        let state = Arc::new(RequestState::default());
        self.remote += usize::from(remote.is_some());
        let open = OpenRequest {
            state: state.clone(),
            priority,
            remote,
        };
        self.open.insert(id, open);
        let task = self.task(id, scan);
        let channel = self.channel.clone();
        CacheRequest {
            id,
            task,
            channel,
            state,
        }
    }

    /// Gives the worker's slot that the action had, if it was sent.
    pub fn close_request(&mut self, id: ActionId) -> Option<RemoteJob> {
        let open = self.open.remove(&id)?;
        open.state.close();
        let remote = open.remote?;
        self.remote -= 1;
        self.free_slots.push(remote.slot);
        Some(remote)
    }

    /// Takes a worker's slot for the next action that is to go.
    pub fn next_to_send(&mut self, lengths: ActionLength) -> Option<(Priority, RemoteJob)> {
        if self.remote >= self.cache.workers()?.slots {
            return None;
        }
        let next = match lengths {
            ActionLength::Long => self.long.pop()?,
            ActionLength::All => self.long.pop().or_else(|| self.short.pop())?,
        };
        let remote = RemoteJob {
            slot: self.free_slots.pop().unwrap_or(self.remote),
            sent: Instant::now(),
        };
        Some((next, remote))
    }
}

fn base_folder_of(executor: &Executor, scan: &DependencyScan) -> Option<BaseFolder> {
    let written = executor.base_folder.clone()?;
    Some(BaseFolder {
        real: real_path(&written).ok()?,
        relative: scan.rebaser.as_ref()?.path(written.to_str()?)?,
        written,
    })
}

impl Drop for CacheQueue<'_> {
    fn drop(&mut self) {
        self.channel.close();
    }
}
