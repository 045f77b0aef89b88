//! The action cache: hits, misses, local storage and settings.

pub mod hits;
pub mod local_storage;
mod settings;
mod verify_and_stats;
