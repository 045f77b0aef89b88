//! Lets one build at a time use a folder.
//!
//! A command may start a build of its own folder, as `cmake --build .` in a custom target does.
//! That build would wait forever for the one that waits for it. So each lock file names the
//! process that holds it, and a build that descends from that process takes a deeper lock instead.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::error::Error;
use crate::fs::STATE_FOLDER;
use crate::host::parent_of;

const RETRY: Duration = Duration::from_millis(20);

pub(crate) fn absolute(root: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(root)
        .map_err(|cause| Error::io(format!("cannot find {}", root.display()), cause))
}

/// It is held until it is dropped or the process ends.
pub(crate) struct Lock {
    file: File,
    /// The number of builds of this folder that this one runs inside.
    pub depth: usize,
}

pub(crate) fn lock_path(root: &Path, depth: usize) -> PathBuf {
    match depth {
        0 => root.join(STATE_FOLDER).join("lock"),
        _ => root.join(STATE_FOLDER).join(format!("lock.{depth}")),
    }
}

impl Lock {
    /// Calls `on_wait` once if another build holds it. `None` if the wait for it was interrupted.
    pub fn take(
        root: &Path,
        interrupt: &AtomicBool,
        on_wait: &mut dyn FnMut(),
    ) -> Result<Option<Self>, Error> {
        let cannot_write = |cause| Error::io(format!("cannot write in {}", root.display()), cause);
        fs::create_dir_all(root.join(STATE_FOLDER)).map_err(cannot_write)?;
        let mut depth = 0;
        let mut has_told = false;
        loop {
            let path = lock_path(root, depth);
            let mut file = open(&path).map_err(cannot_write)?;
            // On a file system without locks, the build goes ahead.
            if !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
                _ = file.write_all(format!("{:<10}", std::process::id()).as_bytes());
                return Ok(Some(Self { file, depth }));
            }
            if is_held_by_ancestor(&path) {
                depth += 1;
                continue;
            }
            if interrupt.load(Ordering::SeqCst) {
                return Ok(None);
            }
            if !has_told {
                has_told = true;
                on_wait();
            }
            std::thread::sleep(RETRY);
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = self.file.set_len(0);
        // A process that another thread is just starting may still have a copy of the descriptor.
        _ = self.file.unlock();
    }
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(false).open(path)
}

fn is_held_by_ancestor(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    let Ok(holder) = text.trim().parse::<u32>() else {
        return false;
    };
    let mut process = std::process::id();
    while let Some(parent) = parent_of(process) {
        if parent == holder {
            return true;
        }
        if parent <= 1 {
            break;
        }
        process = parent;
    }
    false
}
