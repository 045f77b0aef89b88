//! Spreads work over the processors.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// What `work` gives for each item, in order. At most `max_threads` work at once, this one among
/// them, and no more than there are processors. No thread outlives the call.
///
/// ```
/// assert_eq!(llvm_components_support::parallel_map(&[1, 2, 3], 8, |n| n * 2), [2, 4, 6]);
/// ```
pub fn parallel_map<Item: Sync, Output: Send>(
    items: &[Item],
    max_threads: usize,
    work: impl Fn(&Item) -> Output + Sync,
) -> Vec<Output> {
    if items.len() < 2 {
        return items.iter().map(work).collect();
    }
    let processors = thread::available_parallelism().map_or(1, usize::from);
    let next = AtomicUsize::new(0);
    let take_items = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else {
                return done;
            };
            done.push((index, work(item)));
        }
    };
    let mut done = thread::scope(|scope| {
        let mut others = Vec::new();
        for _ in 1..processors.min(max_threads).min(items.len()) {
            // If the system has no thread to spare, the others do more.
            others.extend(thread::Builder::new().spawn_scoped(scope, take_items));
        }
        let mut done = take_items();
        for other in others {
            match other.join() {
                Ok(more) => done.extend(more),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
        done
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, output)| output).collect()
}
