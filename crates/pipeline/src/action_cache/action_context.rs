//! An action with all that a cache must know of its build.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::fs::Word;
use crate::plan::Action;

/// An action, and where it is to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Task {
    /// The action.
    pub action: Action,
    /// The plan's root, made absolute.
    pub root: Arc<Path>,
    /// The same with its links resolved.
    pub real_root: Arc<Path>,
    /// The [base folder](crate::Executor::base_folder), if there is one.
    pub base: Option<Arc<BaseFolder>>,
    /// What the build does with the results that are kept.
    pub reuse: Reuse,
    /// Text that changes whenever a built-in step may give other bytes.
    pub builtin_version: Word,
}

/// The spellings of a base folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BaseFolder {
    /// As the user gave it.
    pub written: PathBuf,
    /// With its links resolved.
    pub real: PathBuf,
    /// From the root.
    pub relative: String,
}

/// What a build does with the results of earlier runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reuse {
    /// It skips what is up to date, and takes what the cache has.
    #[default]
    Take,
    /// It runs every action again, and offers the new results to the cache.
    Rebuild,
    /// It runs the actions that the cache has results for, and compares the outputs.
    Verify,
}
