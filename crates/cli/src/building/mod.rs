//! The commands that build, or that ask about a recipe.

pub mod build;
pub mod clean;
pub mod devices;
pub mod export;
pub mod init;
pub mod sources;
pub mod step;

// Several commands share these flags.
pub mod choice;
pub mod manifest;
pub mod running;

// These show a build while it runs.
pub mod events;
mod report;
