//! What each name stands for, and which library needs which. Nothing here touches the disk.

mod components;
pub(crate) mod family;
pub(crate) mod graph;
pub(crate) mod groups;
mod misnamed;
pub(crate) mod releases;
mod targets;
mod umbrellas;

use std::hash::Hash;

use foldhash::HashSet;

pub use components::Components;
pub use graph::Library;
pub use targets::{Among, Targets};

/// `items` without the later copies of any.
pub(crate) fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::default();
    let mut items: Vec<T> = items.into_iter().collect();
    items.retain(|item| seen.insert(item.clone()));
    items
}
