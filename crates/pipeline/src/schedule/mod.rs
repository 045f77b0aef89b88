//! Decides what happens when. `main_loop.rs` has the loop of a build.

mod cache_queue;
mod dry_run;
mod dyndep;
mod idle_budget;
mod job_thread;
mod local_fallback;
mod mailbox;
mod main_loop;
mod progress;
mod queue;
mod slots;
mod verify;
mod with_cache;

pub(crate) use main_loop::Scheduler;
