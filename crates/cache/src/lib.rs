#![doc = include_str!("../README.md")]

// A result is found in two steps, since only a run shows what a command depends on.
//
// 1. The key of the command (`key.rs`) leads to an index (`index.rs`), which has what earlier runs
//    were seen to depend on.
// 2. For one such run, all those things as they are now make a reading (`reading.rs`). The key of
//    that leads to an entry (`entry.rs`), which has the outputs.
//
// `fitness.rs` says what must not be kept, and `ties.rs` what else goes in the key of some results.

mod argument_files;
mod background;
mod cache;
mod claims;
mod entry;
mod error;
mod fitness;
mod folder;
mod folder_ties;
mod hidden_paths;
mod identities;
mod index;
mod keeping;
mod key;
mod looking_up;
mod reading;
mod roots;
mod seal;
mod settings;
#[cfg_attr(not(feature = "remote"), path = "shared/absent.rs")]
mod shared;
mod stats;
mod stats_file;
mod ties;
mod warnings;

pub use cache::Cache;
pub use error::Error;
pub use folder::{Folder, Usage};
pub use settings::{
    Configuration, HandDown, Level, Remote, SHIM_VARIABLE, Setting, SettingReport, Settings, Tools,
    shim_lines,
};
pub use stats::{Stats, Tally};
