//! What a build folder remembers: the state with its records and hashes, the receipt, and the lock.

mod file_state;
mod format1_reader;
mod loading;
mod lock;
mod log;
mod receipt;
mod schema;
mod stat_cache;
mod state;

pub(crate) use file_state::{Round, Writing};
pub(crate) use loading::OpenMode;
pub(crate) use lock::{Lock, absolute, lock_path};
pub use receipt::Receipt;
pub(crate) use schema::{
    Dep, DepListId, DepfileRecord, FoldersId, LookupId, Observed, Positions, Record, Signature,
    Status, ToolsId, TracedDep, TracedDepId, Version, VersionId, Versions, milliseconds,
};
pub(crate) use stat_cache::StatCache;
pub(crate) use state::State;
