//! The command line itself: help, usage errors and messages.

mod output;
mod snapshots;
mod version_and_completions;
