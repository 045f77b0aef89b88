//! The file system that an installation lives in: the running machine's, or a sysroot.

use std::path::{Component, Path, PathBuf};

use llvm_components_support::real_path;

use crate::{Error, Result};

/// Linux gives up on a path after following this many links.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug, Default)]
pub(crate) struct Root {
    sysroot: Option<PathBuf>,
}

impl Root {
    pub fn new(sysroot: Option<&Path>) -> Result<Self> {
        let Some(folder) = sysroot else {
            return Ok(Self::default());
        };
        match real_path(folder).ok() {
            Some(real) if real.is_dir() => Ok(Self {
                sysroot: Some(real),
            }),
            _ => {
                let problem = format!("the sysroot {} is not a folder", folder.display());
                Err(Error::not_found(problem))
            }
        }
    }

    pub fn sysroot(&self) -> Option<&Path> {
        self.sysroot.as_deref()
    }

    /// Puts the sysroot before a path that does not start with it yet.
    pub fn reroot(&self, path: &Path) -> PathBuf {
        match &self.sysroot {
            Some(sysroot) if !path.starts_with(sysroot) => {
                sysroot.join(path.strip_prefix("/").unwrap_or(path))
            }
            _ => path.to_owned(),
        }
    }

    /// A path in the sysroot as the other machine sees it.
    pub fn as_seen_inside(&self, path: &Path) -> PathBuf {
        match self
            .sysroot()
            .and_then(|sysroot| path.strip_prefix(sysroot).ok())
        {
            Some(rest) => Path::new("/").join(rest),
            None => path.to_owned(),
        }
    }

    /// Where a path that a user typed lies. Under a sysroot it may be given as the other machine
    /// sees it, or as this one does, by any spelling of the sysroot.
    pub fn as_typed(&self, path: &Path) -> PathBuf {
        if let Some(sysroot) = &self.sysroot
            && let Ok(absolute) = std::path::absolute(path)
        {
            for above in absolute.ancestors() {
                if real_path(above).is_ok_and(|real| real == *sysroot)
                    && let Ok(rest) = absolute.strip_prefix(above)
                {
                    return sysroot.join(rest);
                }
            }
        }
        self.reroot(path)
    }

    /// The real path of a file that exists. No link and no `..` leads out of a sysroot.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        match &self.sysroot {
            Some(sysroot) => resolve_inside(sysroot, self.reroot(path).strip_prefix(sysroot).ok()?),
            None => real_path(path).ok(),
        }
    }

    /// A path by which a linker on this machine opens the file, if it exists. That is `path` under
    /// the sysroot, unless one of its links would lead out of there. Then it is the real path.
    pub fn reach(&self, path: &Path) -> Option<PathBuf> {
        if self.sysroot.is_none() {
            if !path.exists() {
                return None;
            }
            return Some(path.to_owned());
        }
        let real = self.resolve(path)?;
        let rerooted = self.reroot(path);
        if real_path(&rerooted).is_ok_and(|seen| seen == real) {
            Some(rerooted)
        } else {
            Some(real)
        }
    }

    /// The names in a folder that begin with `start`, sorted. There are none if it cannot be read.
    pub fn list(&self, folder: &Path, start: &str) -> Vec<String> {
        let folder = match self.sysroot {
            Some(_) => self.reach(folder),
            None => Some(folder.to_owned()),
        };
        let Some(entries) = folder.and_then(|folder| folder.read_dir().ok()) else {
            return Vec::new();
        };
        let mut names = Vec::new();
        for entry in entries.flatten() {
            if let Ok(name) = entry.file_name().into_string()
                && name.starts_with(start)
            {
                names.push(name);
            }
        }
        names.sort();
        names
    }
}

/// Follows `path` one part at a time, as the kernel would after a `chroot` to `sysroot`.
fn resolve_inside(sysroot: &Path, path: &Path) -> Option<PathBuf> {
    let mut real = sysroot.to_owned();
    let mut rest = path.to_owned();
    let mut links = 0;
    loop {
        let mut parts = rest.components();
        let Some(first) = parts.next() else {
            return Some(real);
        };
        let mut after = parts.as_path().to_owned();
        match first {
            Component::RootDir | Component::Prefix(_) => real = sysroot.to_owned(),
            Component::ParentDir if real != sysroot => {
                real.pop();
            }
            Component::ParentDir | Component::CurDir => {}
            Component::Normal(name) => {
                real.push(name);
                if real.symlink_metadata().ok()?.is_symlink() {
                    links += 1;
                    if links > MAX_LINKS {
                        return None;
                    }
                    after = real.read_link().ok()?.join(after);
                    real.pop();
                }
            }
        }
        rest = after;
    }
}
