//! Drops the repeated items of a list, and keeps its order.

use std::hash::Hash;

use foldhash::HashSet;

/// `items` without the later copies of any.
pub(crate) fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::default();
    let mut items: Vec<T> = items.into_iter().collect();
    items.retain(|item| seen.insert(item.clone()));
    items
}
