//! Lets a compile wait for another of the same build that differs only in its output's name.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::watch;

use crate::key::Key;
use crate::warnings::locked;

/// Others wait until every copy of this is dropped.
pub(crate) type Claim = Arc<watch::Sender<()>>;

/// The commands whose results are on their way.
#[derive(Default)]
pub(crate) struct Claims(Mutex<HashMap<Key, Weak<watch::Sender<()>>>>);

impl Claims {
    /// `None` if another had the claim, once that is over.
    pub async fn claim_or_wait(&self, command: Key) -> Option<Claim> {
        let mut over = {
            let mut claims = locked(&self.0);
            let Some(other) = claims.get(&command).and_then(Weak::upgrade) else {
                let claim = Arc::new(watch::Sender::new(()));
                claims.insert(command, Arc::downgrade(&claim));
                return Some(claim);
            };
            other.subscribe()
        };
        _ = over.changed().await;
        None
    }

    /// A copy of the claim on a command, if there is one.
    pub fn share(&self, command: Key) -> Option<Claim> {
        locked(&self.0).get(&command)?.upgrade()
    }
}
