//! Ninja's own `.ninja_log`, for a folder in which both tools build.
//!
//! Each line has a start, an end, an mtime, an output and a hash of the command, between tabs. The
//! last line for an output counts.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

use foldhash::HashSet;
use llvm_components_pipeline::{Action, Tracking};

use crate::paths::below;

/// No command has this hash, so Ninja runs an output's command again after such a line.
const WITHDRAWN: &str = "0";

#[derive(Clone, Debug)]
pub(crate) struct NinjaLog {
    pub path: PathBuf,
    pub root: String,
}

impl NinjaLog {
    /// Keeps Ninja from taking the action's new outputs for those of the command in its log.
    pub fn withdraw(&self, action: &Action) -> io::Result<()> {
        // Ninja does not compare a generator's command.
        if action.tracking == Tracking::Timestamps {
            return Ok(());
        }
        let mut file = match OpenOptions::new().append(true).open(&self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
            other => other?,
        };
        let mut lines = String::new();
        for path in &action.outputs {
            lines += &format!("0\t0\t0\t{path}\t{WITHDRAWN}\n");
            if !path.starts_with('/') {
                lines += &format!("0\t0\t0\t{}/{path}\t{WITHDRAWN}\n", self.root);
            }
        }
        file.write_all(lines.as_bytes())
    }

    /// The outputs that Ninja has made, each by its absolute spelling too if it has that.
    pub fn made(&self) -> HashSet<String> {
        let bytes = fs::read(&self.path).unwrap_or_default();
        let mut made = HashSet::default();
        for line in String::from_utf8_lossy(&bytes).lines() {
            let fields: Vec<&str> = line.split('\t').collect();
            if let [_, _, _, path, hash] = fields[..]
                && hash != WITHDRAWN
            {
                made.insert(path.to_owned());
                made.extend(below(&self.root, path).map(String::from));
            }
        }
        made
    }
}
