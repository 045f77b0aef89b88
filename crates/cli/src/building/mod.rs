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
mod manifest;
mod running;

// These show a build while it runs.
mod events;
mod report;
