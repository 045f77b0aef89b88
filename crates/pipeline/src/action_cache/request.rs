//! How the cache speaks with the scheduler about one action, from any thread.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use llvm_components_preload::Trace;
use parking_lot::{Mutex, RwLock};

use super::action_context::Task;
use super::action_result::{ActionResult, OutputDigest};
use super::input_set::{Dependency, InputSet};
use crate::deps::Program;
use crate::fs::Word;
use crate::plan::ActionId;

/// An action that waits for the cache's answer. Dropping the request declines it.
pub struct CacheRequest {
    pub(crate) id: ActionId,
    pub(crate) task: Task,
    pub(crate) channel: Arc<Channel>,
    pub(crate) state: Arc<RequestState>,
}

/// What one request shares with the scheduler.
#[derive(Default)]
pub(crate) struct RequestState {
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

impl RequestState {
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
        let mut stage = self.stage.lock();
        if *stage != Stage::Open {
            return false;
        }
        *stage = Stage::Racing;
        true
    }

    /// Call this when the run here has ended first.
    pub fn close(&self) {
        *self.stage.lock() = Stage::Closed;
    }
}

/// What all requests of a build share.
pub(crate) struct Channel {
    to_scheduler: Box<dyn Fn(CacheMessage) + Send + Sync>,
    /// Whoever writes in the build folder or waits for a reply holds this for reading.
    is_open: RwLock<bool>,
}

pub(crate) enum CacheMessage {
    Query(InputSetQuery),
    Answer(ActionId, Answer),
}

/// A question about an action's files.
pub(crate) struct InputSetQuery {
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
    Restored {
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
    /// Something to compare the action's run with. Another answer follows.
    Expected(Expectation),
    Declined {
        why: String,
        can_be_sent: bool,
    },
}

/// What one store has for an action's files.
pub(crate) struct Expectation {
    pub store: String,
    pub files: Vec<(Word, OutputDigest)>,
}

impl Channel {
    pub fn new(to_scheduler: impl Fn(CacheMessage) + Send + Sync + 'static) -> Self {
        Self {
            to_scheduler: Box::new(to_scheduler),
            is_open: RwLock::new(true),
        }
    }

    /// Waits for any outputs that are being written. After this, no request changes or sends
    /// anything.
    pub fn close(&self) {
        *self.is_open.write() = false;
    }

    /// Sends the message that `make` gives, unless the build has ended.
    fn send(&self, make: impl FnOnce() -> io::Result<CacheMessage>) -> io::Result<()> {
        let is_open = self.is_open.read();
        if *is_open {
            (self.to_scheduler)(make()?);
        }
        Ok(())
    }
}

impl CacheRequest {
    /// The action.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// Whether the build still waits for an answer.
    pub fn is_wanted(&self) -> bool {
        *self.channel.is_open.read() && *self.state.stage.lock() != Stage::Closed
    }

    /// Says that the answer now depends on another machine. If that takes long while a job slot is
    /// free, the action starts here too, and whichever ends first counts.
    pub fn allow_race(&self) {
        if *self.state.stage.lock() == Stage::Open {
            self.state.may_race.store(true, Ordering::Relaxed);
            self.state.is_remote.store(true, Ordering::Relaxed);
        }
    }

    /// Asks for the action's input set now, if it were to have these dependencies. `reply` is
    /// called on the scheduler's thread, or dropped if the build has ended.
    pub fn inspect(
        &self,
        dependencies: Vec<Dependency>,
        reply: impl FnOnce(InputSet) + Send + 'static,
    ) {
        self.ask(Question::Inspect(dependencies), for_input_set(reply));
    }

    /// The same for the dependencies of a run on another machine, whose depfile has `listed` some
    /// files. The reply has that run's programs too. An error says why that run's outputs cannot
    /// stand for it.
    pub fn inspect_trace(
        &self,
        trace: Trace,
        listed: Vec<Word>,
        reply: impl FnOnce(Result<(InputSet, Vec<Program>), String>) + Send + 'static,
    ) {
        self.ask(Question::InspectTrace { trace, listed }, Box::new(reply));
    }

    /// The same with a header for each file that its last run in this folder read. Nothing can be
    /// restored for this input set.
    pub fn recall(&self, reply: impl FnOnce(InputSet) + Send + 'static) {
        self.ask(Question::Recall, for_input_set(reply));
    }

    fn ask(&self, question: Question, reply: Reply) {
        let query = InputSetQuery {
            id: self.id,
            question,
            reply,
        };
        _ = self.channel.send(|| Ok(CacheMessage::Query(query)));
    }

    /// Writes the action's outputs. `result` must be what the action makes of the input set that
    /// [`inspect`](Self::inspect) gave last, since that goes on record. After an error the request
    /// is still open.
    pub fn restore(&self, result: &ActionResult) -> io::Result<()> {
        self.channel.send(|| {
            let mut stage = self.state.stage.lock();
            let answer = match *stage {
                Stage::Closed => return Err(io::Error::other("the request has had its answer")),
                Stage::Racing => Answer::Overtaken(Box::new(result.to_owned())),
                Stage::Open => {
                    let clock = Instant::now();
                    result.write(&self.task)?;
                    Answer::Restored {
                        printed: result.printed.to_vec(),
                        took: result.took,
                        written_in: clock.elapsed(),
                    }
                }
            };
            *stage = Stage::Closed;
            Ok(CacheMessage::Answer(self.id, answer))
        })
    }

    /// Has `guard` dropped once the action has ended in any way, and after any
    /// [offer](crate::ActionCache::store) of its result.
    pub fn hold_until_end(&self, guard: impl Send + 'static) {
        self.answer(Answer::Held(Box::new(guard)));
    }

    /// Has the action's next run compared with a result that is kept in `store`. The request stays
    /// open.
    pub fn expect(&self, result: &ActionResult, store: impl Into<String>) {
        let mut files = Vec::new();
        for (path, output) in self.task.action.outputs.iter().zip(&result.outputs) {
            files.push((path.clone(), OutputDigest::of(output)));
        }
        for side in &result.side_outputs {
            if let Some(output) = &side.content {
                files.push((side.path.clone(), OutputDigest::of(output)));
            }
        }
        let store = store.into();
        self.answer(Answer::Expected(Expectation { store, files }));
    }

    /// Has the action run on this machine. `why` is for [`Event::Started`](crate::Event::Started).
    pub fn decline(&self, why: impl Into<String>) {
        self.answer_without_outputs(why.into(), false);
    }

    /// The same for a lookup, where the action may also be [sent](crate::ActionCache::execute)
    /// away.
    pub fn decline_for_now(&self, why: impl Into<String>) {
        self.answer_without_outputs(why.into(), true);
    }

    fn answer(&self, answer: Answer) {
        let message = CacheMessage::Answer(self.id, answer);
        _ = self.channel.send(|| Ok(message));
    }

    fn answer_without_outputs(&self, why: String, can_be_sent: bool) {
        let before = std::mem::replace(&mut *self.state.stage.lock(), Stage::Closed);
        if before != Stage::Closed {
            self.answer(Answer::Declined { why, can_be_sent });
        }
    }
}

fn for_input_set(reply: impl FnOnce(InputSet) + Send + 'static) -> Reply {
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
