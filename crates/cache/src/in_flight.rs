//! Lets a compile wait for another of the same build that differs only in its output's name.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use llvm_components_pipeline::Task;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::key::Key;

/// The others wait until every copy of this is dropped.
pub(crate) type Lease = Arc<watch::Sender<()>>;
type WeakLease = Weak<watch::Sender<()>>;

/// The compiles whose results are on their way.
#[derive(Default)]
pub(crate) struct InFlight {
    by_command: Mutex<HashMap<Key, WeakLease>>,
    /// This spares the scheduler's thread from working out a key.
    by_output: Mutex<HashMap<PathBuf, WeakLease>>,
}

impl InFlight {
    /// If another task has the lease on this command, this waits for its end and gives `None`.
    pub async fn lease_or_wait(&self, command: Key, task: &Task) -> Option<Lease> {
        let mut ended = {
            let mut leases = self.by_command.lock();
            let Some(other) = leases.get(&command).and_then(Weak::upgrade) else {
                let lease = Arc::new(watch::Sender::new(()));
                let weak = Arc::downgrade(&lease);
                leases.insert(command, weak.clone());
                self.by_output.lock().insert(output_of(task)?, weak);
                return Some(lease);
            };
            other.subscribe()
        };
        _ = ended.changed().await;
        None
    }

    /// A copy of a task's lease, if it has one.
    pub fn lease_of(&self, task: &Task) -> Option<Lease> {
        self.by_output.lock().remove(&output_of(task)?)?.upgrade()
    }
}

fn output_of(task: &Task) -> Option<PathBuf> {
    Some(task.root.join(&**task.action.outputs.first()?))
}
