//! Finds an action's result, first in the folder and then on the server.

use std::sync::Arc;

use llvm_components_compiler::OutputNames;
use llvm_components_pipeline::{ActionResult, CacheRequest, Dependency, InputSet, Reuse};
use tokio::sync::oneshot;

use crate::background::on_disk;
use crate::cache::Stores;
use crate::entry;
use crate::fitness::{why_files_are_unfit, why_result_is_unfit, why_side_outputs_are_unfit};
use crate::index::{Index, Note};
use crate::key::Key;
use crate::reading::Reading;
use crate::seal::opened;
use crate::warnings::locked;

pub(crate) const ENDED: &str = "the build has ended";

#[derive(Clone, Copy, PartialEq)]
enum Store {
    Folder,
    Server,
}

/// How one try ended.
enum Attempt {
    Delivered,
    /// The result was found, and the run is to be compared with it.
    Expected,
    /// There is none, for this reason.
    Absent(String),
    /// Nothing else is worth trying.
    Failed(String),
}

/// What the searches for one action have found in place of a result.
struct Miss {
    why: Option<String>,
    may_be_sent: bool,
}

/// One action's lookup in one store.
struct Lookup {
    stores: Arc<Stores>,
    request: Arc<CacheRequest>,
    store: Store,
    command: Key,
    index: Index,
}

/// The things that one run in the index depended on, as they are now.
struct Candidate {
    /// The position of that run.
    position: usize,
    input_set: InputSet,
    reading: Reading,
    key: Key,
}

/// `None` if the build has ended.
pub(crate) async fn inspect(
    request: &CacheRequest,
    dependencies: Vec<Dependency>,
) -> Option<InputSet> {
    let (reply, input_set) = oneshot::channel();
    request.inspect(dependencies, |input_set| _ = reply.send(input_set));
    input_set.await.ok()
}

impl Stores {
    pub async fn look_up(self: Arc<Self>, request: Arc<CacheRequest>) {
        let reuse = request.task().reuse;
        if reuse == Reuse::Rebuild {
            return request.decline("the build replaces what is kept");
        }
        let command = Key::of_command(request.task());
        let mut miss = Miss {
            why: None,
            may_be_sent: reuse == Reuse::Take,
        };
        if self
            .search(Store::Folder, command, &request, &mut miss)
            .await
        {
            return;
        }
        if self.has_waited_for_twin(command, &request).await {
            miss.why = None;
            if self
                .search(Store::Folder, command, &request, &mut miss)
                .await
            {
                return;
            }
        }
        if self
            .search(Store::Server, command, &request, &mut miss)
            .await
        {
            return;
        }
        let why = miss
            .why
            .unwrap_or("the cache has not seen this command".into());
        let shared = self.shared.as_ref();
        if miss.may_be_sent && shared.is_some_and(|shared| shared.could_run(request.task())) {
            request.decline_for_now(why);
        } else {
            request.decline(why);
        }
    }

    /// `true` if the request has been answered.
    async fn search(
        self: &Arc<Self>,
        store: Store,
        command: Key,
        request: &Arc<CacheRequest>,
        miss: &mut Miss,
    ) -> bool {
        let index = self.index_in(store, command, request).await;
        if let Some(refusal) = &index.refusal {
            // What was refused once would most likely come back from a worker undone.
            miss.may_be_sent = false;
            miss.why.get_or_insert(refusal.clone());
        }
        let lookup = Arc::new(Lookup {
            stores: self.clone(),
            request: request.clone(),
            store,
            command,
            index,
        });
        for position in 0..lookup.index.readings.len() {
            match lookup.clone().try_reading(position).await {
                Attempt::Delivered => return true,
                Attempt::Expected => {
                    miss.why = Some("its kept result is to be verified".into());
                    break;
                }
                Attempt::Absent(why) => _ = miss.why.get_or_insert(why),
                Attempt::Failed(why) => {
                    request.decline(why);
                    return true;
                }
            }
        }
        false
    }

    /// Waits for a compile of this build that differs only in its output's name, if one came first.
    async fn has_waited_for_twin(&self, command: Key, request: &CacheRequest) -> bool {
        let task = request.task();
        if task.reuse != Reuse::Take
            || !self.can_write_local()
            || OutputNames::of(&task.action, &task.root).is_none()
        {
            return false;
        }
        let Some(claim) = self.claims.claim_or_wait(command).await else {
            return true;
        };
        request.hold_until_end(claim);
        false
    }

    async fn index_in(
        self: &Arc<Self>,
        store: Store,
        command: Key,
        request: &CacheRequest,
    ) -> Index {
        match (store, &self.shared) {
            (Store::Folder, _) if self.folder.is_some() => {
                let stores = self.clone();
                on_disk(move || stores.local_index(command)).await
            }
            (Store::Server, Some(shared)) => {
                // A run that ended first would have nothing to be compared with.
                if request.task().reuse == Reuse::Take {
                    request.allow_race();
                }
                shared.index(command).await
            }
            _ => Index::default(),
        }
    }

    /// What names the workers' image. It is empty unless they use its tools.
    pub fn image(&self) -> &str {
        self.shared.as_ref().map_or("", |shared| shared.image())
    }
}

impl Lookup {
    /// Looks for the result of a run that depends on the same things as one in the index.
    async fn try_reading(self: Arc<Self>, position: usize) -> Attempt {
        let kept = &self.index.readings[position];
        if kept.ties.to_image && self.stores.image().is_empty() {
            return Attempt::Absent("the kept run had the tools of a worker's image".into());
        }
        let Some(input_set) = inspect(&self.request, kept.dependencies()).await else {
            return Attempt::Failed(ENDED.into());
        };
        if let Some(refusal) = why_files_are_unfit(self.request.task(), &input_set) {
            return Attempt::Absent(refusal.reason);
        }
        let lookup = self.clone();
        let (Store::Server, Some(shared)) = (self.store, &self.stores.shared) else {
            return on_disk(move || {
                let candidate = lookup.candidate(position, input_set);
                let bytes = lookup.stores.read_local(candidate.key);
                lookup.take(candidate, bytes.as_deref())
            })
            .await;
        };
        let candidate = on_disk(move || lookup.candidate(position, input_set)).await;
        let bytes = shared.get(candidate.key).await;
        on_disk(move || self.take(candidate, bytes.as_deref())).await
    }

    /// This may look at the disk.
    fn candidate(&self, position: usize, input_set: InputSet) -> Candidate {
        let ties = &self.index.readings[position].ties;
        let reading = Reading::new(self.request.task(), &input_set, ties, self.stores.image());
        Candidate {
            position,
            input_set,
            key: reading.key(self.command),
            reading,
        }
    }

    /// `bytes` are what the store has for the candidate.
    fn take(&self, candidate: Candidate, bytes: Option<&[u8]>) -> Attempt {
        let task = self.request.task();
        let Some(bytes) = bytes else {
            let kept = &self.index.readings[candidate.position];
            return Attempt::Absent(candidate.reading.difference_from(kept));
        };
        let content = opened(candidate.key, bytes);
        let Some(made) = content
            .as_ref()
            .and_then(|content| entry::decode(content, task))
        else {
            match (self.store, &self.stores.shared) {
                (Store::Server, Some(shared)) => shared.report_damage(),
                _ => self.stores.discard_damaged(candidate.key),
            }
            return Attempt::Absent("its kept result is damaged".into());
        };
        if task.reuse == Reuse::Verify {
            let store = match self.store {
                Store::Folder => "the local cache",
                Store::Server => "the server",
            };
            self.request.expect(&made, store);
            return Attempt::Expected;
        }
        // The build may end as soon as it has its answer, so these come first. The next miss is then
        // explained against what the build folder has now.
        if self.store == Store::Server {
            self.stores.write_local(candidate.key, bytes);
        }
        if self.store == Store::Server || candidate.reading != self.index.readings[0] {
            self.stores
                .note_in_folder(self.command, &Note::Kept(candidate.reading));
        }
        self.deliver(&made, &candidate.input_set)
    }

    fn deliver(&self, made: &ActionResult, input_set: &InputSet) -> Attempt {
        if let Some(refusal) = why_result_is_unfit(self.request.task(), made) {
            return Attempt::Failed(refusal.reason);
        }
        if let Some(why) = why_side_outputs_are_unfit(input_set, made) {
            return Attempt::Failed(why);
        }
        // The build may end as soon as it has its answer, and must not miss this hit in its counts.
        let _delivering = self.stores.deliveries.read();
        match self.request.deliver(made) {
            Ok(()) => {
                locked(&self.stores.stats).hits.count(made.cpu_time);
                Attempt::Delivered
            }
            Err(cause) => Attempt::Failed(format!("its kept result could not be written: {cause}")),
        }
    }
}
