//! What is on disk now. Knows nothing of actions.

mod aspect;
mod files;
mod look;
mod parallel;
mod search;
mod stamp;

pub use aspect::DependencyKind;
pub(crate) use aspect::{ALL_VARIABLES, Place, is_own_name};
pub(crate) use files::Files;
pub(crate) use look::{Look, Round, Writing};
pub(crate) use parallel::in_parts;
pub(crate) use search::Searcher;
pub(crate) use stamp::{Entry, FileType, Stamp, TICK, Time};
