//! Recipes: their format, their steps, and the commands that inspect what they build.

mod build_systems;
mod built_in;
mod embedding;
mod export_ninja;
mod extends;
mod finding_tools;
mod format;
mod manual;
mod selection;
mod steps;
mod symbols_and_diff;
mod warnings;
