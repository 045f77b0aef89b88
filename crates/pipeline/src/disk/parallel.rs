//! Spreads many calls of `stat` over the processors, since they are most of a small build.

use std::thread;

/// A thread does not pay for fewer items than this.
const MIN_PART: usize = 500;

const MAX_THREADS: usize = 8;

/// Cuts `items` into parts, and returns what `work` gives for each part, in order.
pub(crate) fn in_parts<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    if items.len() <= MIN_PART {
        return vec![work(items)];
    }
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let size = items.len().div_ceil(threads.min(MAX_THREADS)).max(MIN_PART);
    let (first, rest) = items.split_at(size);
    thread::scope(|scope| {
        let mut others = Vec::new();
        for part in rest.chunks(size) {
            let thread = thread::Builder::new().spawn_scoped(scope, || work(part));
            others.push((part, thread));
        }
        let mut results = vec![work(first)];
        for (part, thread) in others {
            match thread.map(thread::ScopedJoinHandle::join) {
                Ok(Ok(result)) => results.push(result),
                // The system has no thread to spare.
                _ => results.push(work(part)),
            }
        }
        results
    })
}
