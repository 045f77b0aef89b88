//! The files below a home's folder of toolchains, under its lock.
//!
//! Beside the toolchains is a work folder. It has the channel's index and the unpacked packages, to
//! whose files the toolchains' are hard links. A toolchain is put together there, and one rename
//! installs it. So whatever stops an install, it leaves nothing outside the work folder.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Component, Path, PathBuf};

use llvm_components_resolver::toolchain::{Description, Home, RECORD_FILE, Toolchain};
use walkdir::WalkDir;

use crate::error::{Error, ErrorKind, Result};

const WORK_FOLDER: &str = ".llvm-components-work";
const LOCK_FILE: &str = ".llvm-components-lock";

/// A toolchain's list of all that was installed in it, each path ending in a NUL. What is in a
/// folder comes before the folder.
const FILE_LIST: &str = "llvm-components-toolchain.files";

/// No other process installs or removes a toolchain until this is dropped.
pub(crate) struct Store<'a> {
    home: &'a Home,
    work: PathBuf,
    _lock: File,
}

impl<'a> Store<'a> {
    /// Calls `on_wait` if another process has the lock.
    pub fn lock(home: &'a Home, on_wait: impl FnOnce()) -> Result<Self> {
        let folder = home.toolchains_folder();
        fs::create_dir_all(&folder).map_err(Error::io("make", &folder))?;
        let path = folder.join(LOCK_FILE);
        let lock = File::create(&path).map_err(Error::io("write", &path))?;
        let locked = match lock.try_lock() {
            Ok(()) => Ok(()),
            Err(TryLockError::WouldBlock) => {
                on_wait();
                lock.lock()
            }
            Err(TryLockError::Error(cause)) => Err(cause),
        };
        locked.map_err(Error::io("lock", &path))?;
        let store = Self {
            home,
            work: folder.join(WORK_FOLDER),
            _lock: lock,
        };
        store.remove_unfinished();
        Ok(store)
    }

    pub fn index_folder(&self) -> PathBuf {
        self.work.join("index")
    }

    pub fn packages_folder(&self) -> PathBuf {
        self.work.join("packages")
    }

    /// Where a toolchain is put together.
    pub fn staging_folder(&self) -> PathBuf {
        self.work.join("staging")
    }

    /// Removes what an install has left halfway. Whole packages stay for the next try.
    pub fn remove_unfinished(&self) {
        _ = fs::remove_dir_all(self.staging_folder());
        // rattler unpacks into a folder whose name starts with a dot.
        self.remove_packages(|name| name.starts_with('.'));
    }

    /// Removes the packages that no toolchain has, and the index too if no toolchain is left.
    pub fn remove_unused(&self) {
        let toolchains = self.home.toolchains();
        if toolchains.is_empty() {
            _ = fs::remove_dir_all(&self.work);
            return;
        }
        let packages = toolchains
            .iter()
            .flat_map(|one| one.description.own_packages().unwrap_or_default());
        let files: Vec<&str> = packages
            .map(|package| package.folder_and_file().1)
            .collect();
        self.remove_packages(|name| {
            let start = format!("{}.", name.trim_end_matches(".lock"));
            !files.iter().any(|file| file.starts_with(&start))
        });
    }

    fn remove_packages(&self, is_needless: impl Fn(&str) -> bool) {
        for entry in fs::read_dir(self.packages_folder())
            .into_iter()
            .flatten()
            .flatten()
        {
            if is_needless(&entry.file_name().to_string_lossy()) {
                _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
            }
        }
    }

    /// Makes what is in the staging folder the toolchain in `folder`, and returns its size.
    pub fn commit(&self, description: &Description, folder: &Path) -> Result<u64> {
        let staging = self.staging_folder();
        let mut list = Vec::new();
        let mut bytes = 0;
        for entry in WalkDir::new(&staging).min_depth(1).contents_first(true) {
            let entry = entry
                .map_err(io::Error::from)
                .map_err(Error::io("read", &staging))?;
            let path = entry.path().strip_prefix(&staging).unwrap_or(entry.path());
            list.extend(path.to_string_lossy().bytes().chain([0]));
            if entry.file_type().is_file() {
                bytes += entry.metadata().map_or(0, |metadata| metadata.len());
            }
        }
        for (name, content) in [
            (FILE_LIST, list),
            (RECORD_FILE, description.to_string().into()),
        ] {
            let file = staging.join(name);
            // A package's own file of that name may be a link.
            _ = fs::remove_file(&file);
            fs::write(&file, content).map_err(Error::io("write", &file))?;
        }
        fs::rename(&staging, folder).map_err(Error::io("make", folder))?;
        Ok(bytes)
    }

    /// Finishes a removal that was stopped, so that a toolchain can be installed in `folder`.
    pub fn make_room(&self, folder: &Path) -> Result<()> {
        if let Some(other) = Toolchain::at(folder.to_owned()) {
            let name = other.name();
            let problem = format!("a toolchain of other packages has the name {name}");
            let advice = format!("run `llvm-components toolchain remove {name}` first");
            return Err(Error::new(ErrorKind::Io, problem).advise(advice));
        }
        if folder.symlink_metadata().is_err() || self.uninstall(folder)? {
            return Ok(());
        }
        let problem = format!(
            "{} has files that llvm-components did not install",
            folder.display()
        );
        Err(Error::new(ErrorKind::Io, problem).advise("move that folder away, and try again"))
    }

    /// Removes what was installed in `folder`. `false` if other files are left in it.
    pub fn uninstall(&self, folder: &Path) -> Result<bool> {
        let list_file = folder.join(FILE_LIST);
        if let Ok(list) = fs::read_to_string(&list_file) {
            // From here on it does not count as installed.
            remove_if_there(&folder.join(RECORD_FILE))?;
            for path in list.split_terminator('\0').map(Path::new) {
                if is_plainly_inside(folder, path) {
                    remove_if_there(&folder.join(path))?;
                }
            }
            remove_if_there(&list_file)?;
        }
        Ok(fs::remove_dir(folder).is_ok())
    }
}

/// The user may have put a link to a folder of their own in the place of one of ours.
fn is_plainly_inside(folder: &Path, path: &Path) -> bool {
    let mut above = path
        .ancestors()
        .skip(1)
        .filter(|above| above.file_name().is_some());
    path.components()
        .all(|part| matches!(part, Component::Normal(_)))
        && !above.any(|above| folder.join(above).is_symlink())
}

/// A folder stays if it is not empty.
fn remove_if_there(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => _ = fs::remove_dir(path),
        Ok(_) => fs::remove_file(path).map_err(Error::io("remove", path))?,
        Err(_) => {}
    }
    Ok(())
}
