#![doc = include_str!("../README.md")]

// A result is found in two steps, since only a run shows which headers a compile reads.
//
// 1. The key of the command (`key.rs`) leads to an index (`index.rs`), which has the lists of
//    headers that earlier runs read.
// 2. For one such list, all that the run would depend on now is a reading (`reading.rs`). The key
//    of that leads to an entry (`entry.rs`), which has the outputs.
//
// `rules/` says what must not be kept, and what must be kept for one build folder only.

mod background;
mod cache;
mod entry;
mod error;
mod folder;
mod index;
mod keeping;
mod key;
mod looking_up;
mod probe;
mod reading;
mod roots;
mod rules;
mod seal;
mod settings;
#[cfg_attr(not(feature = "remote"), path = "shared/absent.rs")]
mod shared;
mod warnings;

pub use cache::Cache;
pub use error::Error;
pub use folder::{Folder, Usage};
pub use settings::{Remote, Setting, Settings, Tools};
