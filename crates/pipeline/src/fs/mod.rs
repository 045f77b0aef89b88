//! Paths, `stat` and hashes. Knows nothing of actions or of the state.

mod dependency_kind;
mod digest;
mod own_files;
mod parallel;
mod paths;
mod root_spellings;
mod stat;

pub use dependency_kind::DependencyKind;
pub(crate) use dependency_kind::{ALL_VARIABLES, current_value};
pub(crate) use digest::{Content, Digest, ListHasher};
pub use own_files::STATE_FOLDER;
pub(crate) use own_files::{is_own_name, partial};
pub(crate) use parallel::{CHUNK, in_chunks};
pub use paths::Word;
pub(crate) use paths::{
    FileId, Paths, below, candidates_on_path, joined, split, text_of, text_of_bytes,
};
pub(crate) use root_spellings::RootPaths;
pub(crate) use stat::{Entry, FileType, Stat, TICK, Time};
