//! The local storage: a folder that any number of builds share.

mod cleanup;
mod files;
mod folder;
mod limit;
mod stats_file;

pub use folder::{LocalStorage, Usage};
