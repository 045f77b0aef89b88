//! Saves the result of a run on this machine, first in the local storage and then in the remote one.

use std::sync::Arc;

use llvm_components_pipeline::{FinishedRun, Reuse, Uncacheable};

use crate::background::blocking;
use crate::in_flight::Lease;
use crate::key::command_key;
use crate::pack::PackedRun;
use crate::storage::Storage;

/// The lease ends once the result is in the local storage.
pub(crate) async fn save(storage: Arc<Storage>, run: FinishedRun, lease: Option<Lease>) {
    let run = Arc::new(run);
    let mut packed = None;
    if storage.can_write_local() {
        let storage = storage.clone();
        let run = run.clone();
        packed = blocking(move || save_locally(&storage, &run)).await;
    }
    // A full disk takes no new manifest, but the old one must not give hits.
    if run.task.reuse == Reuse::Rebuild && !storage.can_write_local() {
        let storage = storage.clone();
        let command = command_key(&run.task);
        blocking(move || storage.remove_local(command)).await;
    }
    drop(lease);
    if let Some(remote) = &storage.remote {
        remote.upload_run(run, packed).await;
    }
}

fn save_locally(storage: &Storage, run: &FinishedRun) -> Option<PackedRun> {
    let packed = PackedRun::of_run(run)?;
    let save_and_count = |packed: &PackedRun| {
        storage.save_local(packed);
        let mut stats = storage.stats.lock();
        match &packed.update.run {
            Ok(digest) => stats.count_miss(run, digest.may_gain_by_vouching()),
            Err(why) => stats.count_uncacheable(run, why),
        }
    };
    if let Some(entry) = &packed.entry
        && !storage.local.as_ref()?.has_room_for(packed.size())
    {
        if run.task.reuse == Reuse::Rebuild {
            storage.remove_local(entry.key);
        }
        let why = Uncacheable::new("its outputs would fill the whole cache");
        save_and_count(&PackedRun::uncacheable(&run.task, why));
    } else {
        save_and_count(&packed);
    }
    Some(packed)
}
