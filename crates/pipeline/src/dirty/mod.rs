//! Decides whether an action must run. The rules are in `rules.rs`.

mod gather;
mod ninja_import;
mod old_records;
mod reason;
mod rules;
mod shared_lists;
#[cfg(test)]
mod tests;

pub(crate) use gather::DirtyChecker;
pub(crate) use ninja_import::logged_producers;
pub use reason::DirtyReason;
