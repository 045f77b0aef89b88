//! Spreads many calls of `stat` over the processors, since they are most of a small build.

use llvm_components_support::parallel_map;

/// A thread does not pay for fewer items than this.
pub(crate) const CHUNK: usize = 500;

const MAX_THREADS: usize = 8;

/// Cuts `items` into chunks, and returns what `work` gives for each, in order.
pub(crate) fn in_chunks<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    let chunks: Vec<&[T]> = items.chunks(CHUNK).collect();
    parallel_map(&chunks, MAX_THREADS, |chunk| work(chunk))
}
