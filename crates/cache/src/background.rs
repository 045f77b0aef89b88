//! The threads on which a cache works, so that the scheduler never waits for a disk or a server.
//!
//! One thread runs every task, however many are in flight. A few more read and write files.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// Each may hold one whole result in memory.
const FILE_THREADS: usize = 4;

/// It starts no thread before it is used, so a build with nothing to do pays nothing.
#[derive(Default)]
pub(crate) struct Background {
    running: OnceLock<Option<Running>>,
    awaited: Arc<AwaitedTasks>,
}

struct Running {
    handle: Handle,
    /// Dropping this ends the thread.
    _stop: oneshot::Sender<()>,
}

/// Counts the tasks that a build waits for at its end.
#[derive(Default)]
struct AwaitedTasks {
    count: Mutex<usize>,
    changed: Condvar,
}

/// One such task. It is over when this is dropped.
pub(crate) struct Awaited(Arc<AwaitedTasks>);

impl Drop for Awaited {
    fn drop(&mut self) {
        let mut count = self.0.count.lock();
        *count -= 1;
        if *count == 0 {
            self.0.changed.notify_all();
        }
    }
}

impl Background {
    /// If the system gives no thread, the task is dropped.
    pub fn start(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(running) = self.running.get_or_init(Running::new) {
            running.handle.spawn(task);
        }
    }

    /// The same for a task that the build waits for at its end.
    pub fn start_awaited(&self, task: impl Future<Output = ()> + Send + 'static) {
        *self.awaited.count.lock() += 1;
        let awaited = Awaited(self.awaited.clone());
        self.start(async move {
            task.await;
            drop(awaited);
        });
    }

    /// Waits at most that long for those tasks. `true` if they have ended.
    pub fn wait(&self, timeout: Duration) -> bool {
        let mut count = self.awaited.count.lock();
        let changed = &self.awaited.changed;
        changed.wait_while_for(&mut count, |count| *count > 0, timeout);
        *count == 0
    }
}

impl Running {
    fn new() -> Option<Self> {
        let mut builder = Builder::new_current_thread();
        builder.enable_all().max_blocking_threads(FILE_THREADS);
        let runtime = builder.build().ok()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            _ = runtime.block_on(stopped);
            runtime.shutdown_background();
        });
        thread.ok()?;
        Some(Self {
            handle,
            _stop: stop,
        })
    }
}

/// Does some work that may wait for a disk.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and will drop the caller.
        Err(_) => std::future::pending().await,
    }
}

/// Does some work, and drops it if `stop` comes first.
#[cfg(feature = "remote")]
pub(crate) async fn unless<T>(stop: impl Future, work: impl Future<Output = T>) -> Option<T> {
    use std::task::Poll;

    let mut stop = std::pin::pin!(stop);
    let mut work = std::pin::pin!(work);
    std::future::poll_fn(|context| {
        if stop.as_mut().poll(context).is_ready() {
            return Poll::Ready(None);
        }
        work.as_mut().poll(context).map(Some)
    })
    .await
}
