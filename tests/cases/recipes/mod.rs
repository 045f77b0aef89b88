//! Recipes: their format, their steps, and the commands that inspect what they build.

mod build_systems;
mod built_in;
mod embedding;
mod extends;
mod format;
mod symbols_and_diff;
pub mod warnings;
