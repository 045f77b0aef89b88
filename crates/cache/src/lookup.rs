//! Finds an action's result and restores it, from the local storage or else from the remote one.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use llvm_components_compiler::OutputNames;
use llvm_components_pipeline::{ActionResult, CacheRequest, Dependency, InputSet, Reuse};
use tokio::sync::oneshot;

use crate::background::blocking;
use crate::checksum::without_checksum;
use crate::entry;
use crate::key::{InputDigest, Key, command_key};
use crate::manifest::{Manifest, ManifestUpdate};
use crate::storage::Storage;
use crate::storage::remote::RemoteStorage;
use crate::uncacheable::{check_inputs, check_result, check_side_outputs};

pub(crate) const BUILD_ENDED: &str = "the build has ended";

/// Why no storage has given a result.
pub(crate) struct Miss {
    pub why: Option<String>,
    /// Whether a worker is worth a try.
    pub may_be_sent: bool,
}

/// How the try of one input digest ended.
enum Attempt {
    Restored,
    /// The result was found, and the run is to be compared with it.
    Expected,
    /// There is none, for this reason.
    Absent(String),
    /// Nothing else is worth trying.
    Failed(String),
}

/// One action's lookup.
#[derive(Clone)]
struct Lookup {
    storage: Arc<Storage>,
    request: Arc<CacheRequest>,
    command: Key,
    /// The server, once the local storage has missed.
    remote: Option<Arc<RemoteStorage>>,
    /// From the storage in which it looks now.
    manifest: Arc<Manifest>,
}

/// What one run in the manifest depended on, as it is now.
struct Candidate {
    /// The position of that run.
    position: usize,
    input_set: InputSet,
    digest: InputDigest,
    key: Key,
}

/// The present state of these dependencies. `None` if the build has ended.
pub(crate) async fn inspect(
    request: &CacheRequest,
    dependencies: Vec<Dependency>,
) -> Option<InputSet> {
    let (reply, input_set) = oneshot::channel();
    request.inspect(dependencies, |input_set| _ = reply.send(input_set));
    input_set.await.ok()
}

/// It breaks if the request has been answered.
pub(crate) async fn look_up(
    storage: Arc<Storage>,
    request: Arc<CacheRequest>,
) -> ControlFlow<(), Miss> {
    let mut miss = Miss {
        why: None,
        may_be_sent: request.task().reuse == Reuse::Take,
    };
    let mut lookup = Lookup {
        command: command_key(request.task()),
        remote: None,
        manifest: Arc::default(),
        storage,
        request,
    };
    lookup.search(&mut miss).await?;
    if lookup.has_waited_for_same_compile().await {
        miss.why = None;
        lookup.search(&mut miss).await?;
    }
    lookup.remote = lookup.storage.remote.clone();
    if lookup.remote.is_some() {
        lookup.search(&mut miss).await?;
    }
    Continue(miss)
}

impl Lookup {
    async fn search(&mut self, miss: &mut Miss) -> ControlFlow<()> {
        self.manifest = Arc::new(self.read_manifest().await);
        if let Some(why) = &self.manifest.uncacheable {
            // A worker's run would most likely be uncacheable too, and so be of no use.
            miss.may_be_sent = false;
            miss.why.get_or_insert(why.clone());
        }
        for position in 0..self.manifest.digests.len() {
            match self.clone().try_digest(position).await {
                Attempt::Restored => return Break(()),
                Attempt::Expected => {
                    miss.why = Some("its cached result is to be verified".into());
                    break;
                }
                Attempt::Absent(why) => _ = miss.why.get_or_insert(why),
                Attempt::Failed(why) => {
                    self.request.decline(why);
                    return Break(());
                }
            }
        }
        Continue(())
    }

    /// Waits for a compile of this build that differs only in its output's name, if one came first.
    async fn has_waited_for_same_compile(&self) -> bool {
        let task = self.request.task();
        if task.reuse != Reuse::Take
            || !self.storage.can_write_local()
            || OutputNames::of(&task.action, &task.root).is_none()
        {
            return false;
        }
        let in_flight = &self.storage.in_flight;
        let Some(lease) = in_flight.lease_or_wait(self.command, task).await else {
            return true;
        };
        self.request.hold_until_end(lease);
        false
    }

    async fn read_manifest(&self) -> Manifest {
        if let Some(remote) = &self.remote {
            // A run that ended first would have nothing to be compared with.
            if self.request.task().reuse == Reuse::Take {
                self.request.allow_race();
            }
            return remote.manifest(self.command).await.unwrap_or_default();
        }
        if self.storage.local.is_none() {
            return Manifest::default();
        }
        let lookup = self.clone();
        blocking(move || lookup.storage.local_manifest(lookup.command)).await
    }

    /// Looks for the result of a run that has the same dependencies as one in the manifest.
    async fn try_digest(self, position: usize) -> Attempt {
        let stored = &self.manifest.digests[position];
        if stored.extra.image && self.storage.image.is_empty() {
            return Attempt::Absent("the cached run had the tools of a worker's image".into());
        }
        let Some(input_set) = inspect(&self.request, stored.dependencies()).await else {
            return Attempt::Failed(BUILD_ENDED.into());
        };
        if let Err(why) = check_inputs(self.request.task(), &input_set) {
            return Attempt::Absent(why.reason);
        }
        let Some(remote) = &self.remote else {
            return blocking(move || {
                let candidate = self.candidate(position, input_set);
                let bytes = self.storage.read_local(candidate.key);
                self.take(candidate, bytes.as_deref())
            })
            .await;
        };
        let lookup = self.clone();
        let candidate = blocking(move || lookup.candidate(position, input_set)).await;
        let bytes = remote.get(candidate.key).await.unwrap_or_default();
        blocking(move || self.take(candidate, bytes.as_deref())).await
    }

    /// This may look at the disk.
    fn candidate(&self, position: usize, input_set: InputSet) -> Candidate {
        let extra = &self.manifest.digests[position].extra;
        let digest = InputDigest::new(self.request.task(), &input_set, extra, &self.storage.image);
        Candidate {
            position,
            input_set,
            key: digest.key(self.command),
            digest,
        }
    }

    /// `bytes` are the candidate's entry, if the storage has one.
    fn take(&self, candidate: Candidate, bytes: Option<&[u8]>) -> Attempt {
        let task = self.request.task();
        let Some(bytes) = bytes else {
            let stored = &self.manifest.digests[candidate.position];
            return Attempt::Absent(candidate.digest.difference_from(stored));
        };
        let content = without_checksum(candidate.key, bytes);
        let result = content
            .as_ref()
            .and_then(|bytes| entry::decode(bytes, task));
        let Some(result) = result else {
            match &self.remote {
                Some(remote) => remote.report_damage(),
                None => self.storage.discard_damaged(candidate.key),
            }
            return Attempt::Absent("its cached result is damaged".into());
        };
        if task.reuse == Reuse::Verify {
            let place = match self.remote {
                None => "the local cache",
                Some(_) => "the server",
            };
            self.request.expect(&result, place);
            return Attempt::Expected;
        }
        // The build may end as soon as it has its answer, so these come first. The next miss is then
        // explained against what the build folder has now.
        if self.remote.is_some() {
            self.storage.write_local(candidate.key, bytes);
        }
        if self.remote.is_some() || candidate.digest != self.manifest.digests[0] {
            let update = ManifestUpdate::new(self.command, Ok(candidate.digest), task.reuse);
            self.storage.update_local_manifest(&update);
        }
        match self.restore(&result, &candidate.input_set) {
            Ok(()) => Attempt::Restored,
            Err(why) => Attempt::Failed(why),
        }
    }

    fn restore(&self, result: &ActionResult, input_set: &InputSet) -> Result<(), String> {
        check_result(self.request.task(), result).map_err(|why| why.reason)?;
        check_side_outputs(input_set, result)?;
        // The build may end as soon as it has its answer, and must not miss this hit in its counts.
        let _restoring = self.storage.restoring.read();
        if let Err(cause) = self.request.restore(result) {
            return Err(format!("its cached result could not be written: {cause}"));
        }
        self.storage.stats.lock().hits.count(result.cpu_time);
        Ok(())
    }
}
