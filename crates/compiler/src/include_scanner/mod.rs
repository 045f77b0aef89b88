//! Guesses which files a compile will read, before it has run, so that a worker can be sent them.

mod directives;
mod scanner;
mod search_path;

pub use scanner::IncludeScanner;
