//! How a supplier speaks with the scheduler about one action, from any thread.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use llvm_components_preload::Trace;

use super::{ActionResult, Dependency, InputSet, Left};
use crate::graph::ActionId;
use crate::run::{Mailbox, Message};
use crate::{Action, Program, Reuse, Word};

/// An action, and where it is to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Task {
    /// The action.
    pub action: Action,
    /// The plan's root, made absolute.
    pub root: Arc<Path>,
    /// The same with its links resolved.
    pub real_root: Arc<Path>,
    /// The [base folder](crate::Executor::base_folder), if there is one.
    pub base: Option<Arc<BaseFolder>>,
    /// What the build does with the results that are kept.
    pub reuse: Reuse,
    /// Text that changes whenever a built-in step may give other bytes.
    pub builtin_version: Word,
}

/// The spellings of a base folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BaseFolder {
    /// As the user gave it.
    pub written: PathBuf,
    /// With its links resolved.
    pub real: PathBuf,
    /// From the root.
    pub relative: String,
}

/// An action that waits for a supplier's answer. Dropping the request declines it.
pub struct CacheRequest {
    id: ActionId,
    task: Task,
    desk: Arc<Desk>,
    ticket: Arc<Ticket>,
}

/// What one request shares with the scheduler.
#[derive(Default)]
pub(crate) struct Ticket {
    /// Whoever writes the action's outputs holds this.
    stage: Mutex<Stage>,
    may_race: AtomicBool,
    is_remote: AtomicBool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Open,
    /// The action is to run here too, so only the scheduler may write its outputs.
    Racing,
    Closed,
}

impl Ticket {
    pub fn may_race(&self) -> bool {
        self.may_race.load(Ordering::Relaxed)
    }

    /// Whether another machine was asked.
    pub fn is_remote(&self) -> bool {
        self.is_remote.load(Ordering::Relaxed)
    }

    /// `false` if the request has been answered.
    pub fn start_race(&self) -> bool {
        self.may_race.store(false, Ordering::Relaxed);
        let mut stage = self.stage();
        if *stage != Stage::Open {
            return false;
        }
        *stage = Stage::Racing;
        true
    }

    /// Call this when the run here has ended first.
    pub fn close(&self) {
        *self.stage() = Stage::Closed;
    }

    fn stage(&self) -> MutexGuard<'_, Stage> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What all requests of a build share.
pub(crate) struct Desk {
    messages: Arc<Mailbox<Message>>,
    /// Whoever writes in the build folder or waits for a reply holds this for reading.
    is_open: RwLock<bool>,
}

/// A question about an action's files.
pub(crate) struct Inquiry {
    pub id: ActionId,
    pub question: Question,
    pub reply: Reply,
}

type Reply = Box<dyn FnOnce(Result<(InputSet, Vec<Program>), String>) + Send>;

pub(crate) enum Question {
    Inspect(Vec<Dependency>),
    InspectTrace { trace: Trace, listed: Vec<Word> },
    Recall,
}

pub(crate) enum Answer {
    Delivered {
        printed: Vec<u8>,
        /// How long the action took when it ran.
        took: Duration,
        /// How long it took to write its outputs.
        written_in: Duration,
    },
    /// The result of an action that is racing. It has not been written.
    Overtaken(Box<ActionResult<'static>>),
    /// Something to keep until the action has ended. Another answer follows.
    Held(Box<dyn Send>),
    /// What a store has for each file. Another answer follows.
    Expected {
        store: String,
        files: Vec<(Word, Left)>,
    },
    Declined {
        why: String,
        can_be_sent: bool,
    },
}

impl Desk {
    pub fn new(messages: Arc<Mailbox<Message>>) -> Self {
        Self {
            messages,
            is_open: RwLock::new(true),
        }
    }

    /// Waits for any outputs that are being written. After this, no request changes or sends
    /// anything.
    pub fn close(&self) {
        *self.is_open.write().unwrap_or_else(PoisonError::into_inner) = false;
    }

    fn is_open(&self) -> bool {
        *self.is_open.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends the message that `make` gives, unless the build has ended.
    fn send(&self, make: impl FnOnce() -> io::Result<Message>) -> io::Result<()> {
        let is_open = self.is_open.read().unwrap_or_else(PoisonError::into_inner);
        if *is_open {
            self.messages.send(make()?);
        }
        Ok(())
    }
}

impl CacheRequest {
    pub(crate) fn new(id: ActionId, task: Task, desk: Arc<Desk>, ticket: Arc<Ticket>) -> Self {
        Self {
            id,
            task,
            desk,
            ticket,
        }
    }

    /// The action.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// Whether the build still waits for an answer.
    pub fn is_wanted(&self) -> bool {
        self.desk.is_open() && *self.ticket.stage() != Stage::Closed
    }

    /// Says that the answer now depends on another machine. If that takes long while a job slot is
    /// free, the action starts here too, and whichever ends first counts.
    pub fn allow_race(&self) {
        if *self.ticket.stage() == Stage::Open {
            self.ticket.may_race.store(true, Ordering::Relaxed);
            self.ticket.is_remote.store(true, Ordering::Relaxed);
        }
    }

    /// Asks for the action's input set now, if it were to have these dependencies. `reply` is called
    /// on the scheduler's thread, or dropped if the build has ended.
    pub fn inspect(
        &self,
        dependencies: Vec<Dependency>,
        reply: impl FnOnce(InputSet) + Send + 'static,
    ) {
        self.ask(Question::Inspect(dependencies), for_footprint(reply));
    }

    /// The same for the dependencies of a run on another machine, whose depfile has `listed` some
    /// files. The reply has that run's programs too. An error says why that run's outputs cannot stand for it.
    pub fn inspect_trace(
        &self,
        trace: Trace,
        listed: Vec<Word>,
        reply: impl FnOnce(Result<(InputSet, Vec<Program>), String>) + Send + 'static,
    ) {
        self.ask(Question::InspectTrace { trace, listed }, Box::new(reply));
    }

    /// The same with a header for each file that its last run in this folder read. Nothing can be
    /// delivered for this input set.
    pub fn recall(&self, reply: impl FnOnce(InputSet) + Send + 'static) {
        self.ask(Question::Recall, for_footprint(reply));
    }

    fn ask(&self, question: Question, reply: Reply) {
        let inquiry = Inquiry {
            id: self.id,
            question,
            reply,
        };
        _ = self.desk.send(|| Ok(Message::Inquiry(inquiry)));
    }

    /// Writes the action's outputs. `made` must be what the action makes of the input set that
    /// [`inspect`](Self::inspect) gave last, since that goes on record. After an error the request
    /// is still open.
    pub fn deliver(&self, made: &ActionResult) -> io::Result<()> {
        self.desk.send(|| {
            let mut stage = self.ticket.stage();
            let answer = match *stage {
                Stage::Closed => return Err(io::Error::other("the request has had its answer")),
                Stage::Racing => Answer::Overtaken(Box::new(made.to_owned())),
                Stage::Open => {
                    let clock = Instant::now();
                    made.write(&self.task)?;
                    Answer::Delivered {
                        printed: made.printed.to_vec(),
                        took: made.took,
                        written_in: clock.elapsed(),
                    }
                }
            };
            *stage = Stage::Closed;
            Ok(Message::Answer(self.id, answer))
        })
    }

    /// Has `guard` dropped once the action has ended in any way, and after any
    /// [offer](crate::ActionCache::keep) of its result.
    pub fn hold_until_end(&self, guard: impl Send + 'static) {
        let answer = Answer::Held(Box::new(guard));
        _ = self.desk.send(|| Ok(Message::Answer(self.id, answer)));
    }

    /// Has the action's next run compared with a result that is kept in `store`. The request stays
    /// open.
    pub fn expect(&self, made: &ActionResult, store: impl Into<String>) {
        let mut files = Vec::new();
        for (path, output) in self.task.action.outputs.iter().zip(&made.outputs) {
            files.push((path.clone(), Left::of(output)));
        }
        for side in &made.side_outputs {
            if let Some(output) = &side.content {
                files.push((side.path.clone(), Left::of(output)));
            }
        }
        let store = store.into();
        let answer = Answer::Expected { store, files };
        _ = self.desk.send(|| Ok(Message::Answer(self.id, answer)));
    }

    /// Has the action run on this machine. `why` is for [`Event::Started`](crate::Event::Started).
    pub fn decline(&self, why: impl Into<String>) {
        self.answer_without_outputs(why.into(), false);
    }

    /// The same for a lookup, where the action may also be [sent](crate::ActionCache::execute) away.
    pub fn decline_for_now(&self, why: impl Into<String>) {
        self.answer_without_outputs(why.into(), true);
    }

    fn answer_without_outputs(&self, why: String, can_be_sent: bool) {
        let before = std::mem::replace(&mut *self.ticket.stage(), Stage::Closed);
        if before != Stage::Closed {
            let answer = Answer::Declined { why, can_be_sent };
            _ = self.desk.send(|| Ok(Message::Answer(self.id, answer)));
        }
    }
}

fn for_footprint(reply: impl FnOnce(InputSet) + Send + 'static) -> Reply {
    Box::new(|result| {
        if let Ok((input_set, _)) = result {
            reply(input_set);
        }
    })
}

impl Drop for CacheRequest {
    fn drop(&mut self) {
        self.decline("the cache gave no answer");
    }
}
