//! Decides what happens when. `main_loop.rs` has the loop of a build.

mod cache_queue;
mod cache_requests;
mod dry_run;
mod dyndep;
mod job_thread;
mod mailbox;
mod main_loop;
mod patience;
mod progress;
mod queue;
mod racing;
mod slots;
mod timings;
mod verify;

pub(crate) use main_loop::Scheduler;
pub use timings::{TimeShare, TimedAction, Timings};
