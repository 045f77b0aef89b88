#![doc = include_str!("../README.md")]

// A result is found in two steps, as in ccache, since only a run shows what a command depends on.
//
// 1. The command's key leads to a manifest, which lists what earlier runs were seen to depend on.
// 2. The present state of one such list is an input digest. Its key leads to an entry, which has
//    the outputs.
//
// `lookup` takes those steps. After a run, `pack` makes its entry and `save` puts that in `storage`.

mod background;
mod cache;
mod checksum;
mod config;
mod config_report;
mod entry;
mod error;
mod in_flight;
mod key;
mod lookup;
mod manifest;
mod pack;
#[cfg_attr(not(feature = "remote"), path = "remote_execution/disabled.rs")]
mod remote_execution;
mod save;
mod stats;
mod storage;
mod uncacheable;
mod warnings;

pub use cache::Cache;
pub use config::{
    Configuration, Level, NestedEnvironment, Remote, SHIM_VARIABLE, Setting, Settings, WorkerTools,
    shim_lines,
};
pub use config_report::SettingReport;
pub use error::{Error, ErrorKind};
pub use stats::{Counter, Stats};
pub use storage::{LocalStorage, Usage};
