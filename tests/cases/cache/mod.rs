//! The action cache: hits, misses, local storage and settings.

mod checkouts;
mod hits;
mod local_storage;
mod misses;
mod rebasing;
mod secrets;
mod settings;
mod verify_and_stats;
mod vouching;
