//! The commands that build, or that ask about a recipe.

pub mod cache_command;
mod cache_settings;
mod cache_stats;
pub mod clean;
pub mod command;
pub mod devices;
pub mod export;
pub mod init;
pub mod sources;
pub mod step;

// Several commands share these flags.
pub mod choice;
pub mod manifest;
pub mod run_flags;

// These show a build while it runs.
mod json_events;
mod reporter;
