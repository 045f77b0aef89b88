//! One HTTP/2 connection, with how much it has to carry and when it last moved a byte.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tonic::transport::{Channel, Endpoint};

use super::socket::{self, LastMoved, Target};

/// Bytes that have left this process may still be in a tunnel or a proxy, where nobody sees them
/// move. At most this many are taken to be there, and to leave at this rate.
const BUFFERED: u64 = 1 << 20;
const BYTES_PER_SECOND: u32 = 256 << 10;

/// The time for fewer bytes than this is the server's, and not the line's.
const LOADED: u64 = 32 << 10;

pub(crate) struct MeteredChannel {
    pub grpc: Channel,
    last_moved: LastMoved,
    /// The bytes of the calls that are under way.
    load: AtomicU64,
}

/// An amount that is in a total until this is dropped.
pub(crate) struct Counted<'a> {
    total: &'a AtomicU64,
    amount: u64,
}

impl<'a> Counted<'a> {
    pub fn new(total: &'a AtomicU64, amount: u64) -> Self {
        total.fetch_add(amount, Ordering::Relaxed);
        Self { total, amount }
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.total.fetch_sub(self.amount, Ordering::Relaxed);
    }
}

impl MeteredChannel {
    /// It connects when it is first used.
    pub fn new(endpoint: &Endpoint, target: &Target) -> Self {
        let last_moved = LastMoved::now();
        let target = target.clone();
        let watcher = last_moved.clone();
        let open = move |uri| socket::open(uri, target.clone(), watcher.clone());
        Self {
            grpc: endpoint.connect_with_connector_lazy(tower::service_fn(open)),
            last_moved,
            load: AtomicU64::new(0),
        }
    }

    pub fn carry(&self, bytes: u64) -> Counted<'_> {
        Counted::new(&self.load, bytes)
    }

    pub fn load(&self) -> u64 {
        self.load.load(Ordering::Relaxed)
    }

    /// How long no byte has moved in either direction.
    pub fn silence(&self) -> Duration {
        self.last_moved.elapsed()
    }

    /// Whether it has much to carry, and is getting on with it.
    pub fn is_flowing(&self) -> bool {
        self.load() >= LOADED && self.silence() < time_in_buffers(self.load())
    }
}

/// How long a load may still travel after its last byte was seen to move.
pub(crate) fn time_in_buffers(load: u64) -> Duration {
    Duration::from_secs(load.min(BUFFERED)) / BYTES_PER_SECOND
}
