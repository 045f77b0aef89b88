//! Joins small requests that are made at about the same time into one call.
//!
//! Only a few batches are under way at once. Whatever is asked for meanwhile waits, and makes up
//! the next. So a lone request is sent at once, and a busy server gets few calls.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, oneshot};

use crate::error::{Error, ErrorKind, Result};

const BATCHES_AT_ONCE: usize = 3;

/// What a digest and the fields around it add to each item of a batch.
const FRAMING: u64 = 128;

pub(crate) struct Batcher<Item, Answer> {
    queue: Mutex<VecDeque<Waiting<Item, Answer>>>,
    turns: Semaphore,
    batch_size: u64,
}

struct Waiting<Item, Answer> {
    item: Item,
    size: u64,
    answer: oneshot::Sender<Result<Answer>>,
}

impl<Item: Clone + Send + 'static, Answer: Send + 'static> Batcher<Item, Answer> {
    pub fn new(batch_size: u64) -> Arc<Self> {
        Arc::new(Self {
            queue: Mutex::default(),
            turns: Semaphore::new(BATCHES_AT_ONCE),
            batch_size,
        })
    }

    /// Whether an item with that much data fits in a batch.
    pub fn takes(&self, size: u64) -> bool {
        size + FRAMING <= self.batch_size
    }

    /// `send` makes the call for some batch, not always the one with this item. It gives an answer
    /// for each item, in order.
    pub async fn submit<F>(
        self: &Arc<Self>,
        item: Item,
        size: u64,
        send: impl Fn(Vec<Item>) -> F + Send + Sync + 'static,
    ) -> Result<Answer>
    where
        F: Future<Output = Result<Vec<Result<Answer>>>> + Send,
    {
        let (answer, answered) = oneshot::channel();
        self.queue.lock().push_back(Waiting { item, size, answer });
        // There are as many turns as items, and each takes at least one, so none is left behind.
        let batcher = self.clone();
        tokio::spawn(async move {
            let _turn = batcher.turns.acquire().await;
            let (items, askers) = batcher.next_batch();
            if items.is_empty() {
                return;
            }
            let answers = send_or_split(items, &send).await;
            for (asker, answer) in askers.into_iter().zip(answers) {
                _ = asker.send(answer);
            }
        });
        let lost = |_| Error::new(ErrorKind::Isolated, "a batch got no answer");
        answered.await.map_err(lost)?
    }

    fn next_batch(&self) -> (Vec<Item>, Vec<oneshot::Sender<Result<Answer>>>) {
        let mut queue = self.queue.lock();
        let mut items = Vec::new();
        let mut askers = Vec::new();
        let mut total = 0;
        while let Some(waiting) = queue.pop_front() {
            if waiting.answer.is_closed() {
                continue;
            }
            total += waiting.size + FRAMING;
            if total > self.batch_size && !items.is_empty() {
                queue.push_front(waiting);
                break;
            }
            items.push(waiting.item);
            askers.push(waiting.answer);
        }
        (items, askers)
    }
}

/// A server may fail a whole call for one bad item. Each is then sent alone, to spare the others.
async fn send_or_split<Item: Clone, Answer, F>(
    items: Vec<Item>,
    send: &impl Fn(Vec<Item>) -> F,
) -> Vec<Result<Answer>>
where
    F: Future<Output = Result<Vec<Result<Answer>>>>,
{
    let error = match send(items.clone()).await {
        Ok(answers) => return answers,
        Err(error) => error,
    };
    if items.len() == 1 || !error.is_isolated() {
        return items.iter().map(|_| Err(error.clone())).collect();
    }
    let calls = items.into_iter().map(|item| send(vec![item]));
    let mut answers = Vec::new();
    for result in join_all(calls).await {
        match result {
            Ok(answer) => answers.extend(answer),
            Err(error) => answers.push(Err(error)),
        }
    }
    answers
}
