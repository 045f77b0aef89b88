//! Shows an install on stderr. A terminal also gets a last line that counts the bytes.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr};
use std::sync::atomic::{AtomicU64, Ordering};

use llvm_components_toolchains::Event;

pub const WAITING: &str = "Waiting for another install or removal.";

pub struct Progress {
    /// The size of all packages, or 0 if that is not known.
    total: AtomicU64,
    /// How many whole megabytes the last line shows.
    shown: AtomicU64,
}

fn can_redraw() -> bool {
    stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb")
}

/// Writes a line, in the place of any that counts bytes.
pub fn say(line: impl Display) {
    let erase = if can_redraw() { "\r\x1b[K" } else { "" };
    _ = stderr().write_all(format!("{erase}{line}\n").as_bytes());
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

impl Progress {
    pub fn new() -> Self {
        Self {
            total: AtomicU64::new(0),
            shown: AtomicU64::new(0),
        }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Waiting => say(WAITING),
            Event::Solving => say("Choosing the packages."),
            Event::Chosen {
                version,
                packages,
                bytes,
            } => {
                self.total.store(bytes.unwrap_or(0), Ordering::Relaxed);
                let size = bytes.map(|bytes| format!(" of {}", megabytes(bytes)));
                say(format!(
                    "LLVM {version} is {packages} packages{}.",
                    size.unwrap_or_default()
                ));
            }
            Event::Progress { bytes } => self.count(bytes),
            Event::Downloaded { package, bytes } => {
                say(format!("{:>10}  {package}", megabytes(bytes)))
            }
            Event::Installed { bytes } => say(format!("Installed {} of files.", megabytes(bytes))),
            _ => {}
        }
    }

    fn count(&self, bytes: u64) {
        let whole = bytes / 1_000_000;
        if self.shown.fetch_max(whole, Ordering::Relaxed) >= whole || !can_redraw() {
            return;
        }
        let line = match self.total.load(Ordering::Relaxed) / 1_000_000 {
            0 => format!("\rDownloading: {whole} MB"),
            total => format!("\rDownloading: {whole} of {total} MB"),
        };
        _ = stderr().write_all(line.as_bytes());
    }
}
