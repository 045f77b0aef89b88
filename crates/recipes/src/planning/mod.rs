//! Applies a recipe to a tree, and gives the actions that build it.
//!
//! A library is built once for each *point*: a variant, and a value for each axis of its matrix.
//! Such a build starts from its sources, and each of its steps takes the files of the one before.

// Each of these uses only those above it.
mod item;

mod globs;

mod tree;

mod scope;

mod matrix;

mod oversights;

mod library_build;

mod sources;

mod steps;

mod goals;

mod planner;

pub(crate) use goals::Wishes;
pub(crate) use library_build::Purpose;
pub(crate) use planner::Planner;
pub(crate) use scope::{Context, Scope};
