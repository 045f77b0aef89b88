//! Recipes: their format, their steps, and the commands that inspect what they build.

mod build_systems;
mod built_in;
mod devices;
mod diff_misses_nothing;
mod embedding;
mod example;
mod export_ninja;
mod extends;
mod file_kinds;
mod finding_tools;
mod format;
mod manual;
mod selection;
mod steps;
mod symbol_names;
mod symbols_and_diff;
mod test_step;
mod warnings;
