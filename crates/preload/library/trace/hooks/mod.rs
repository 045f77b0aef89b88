//! The functions that stand in for the C library's. Each calls the real one, and records what it
//! found. Files that the C library opens for itself, such as its locale data, are not seen.

mod exec;
mod loader;
mod read;
mod system;
mod write;
