//! The file system that an installation lives in: the running machine's, or a sysroot.

use std::path::{Component, Path, PathBuf};

use crate::{Error, ErrorKind, Result};

/// Linux gives up on a path after as many.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug, Default)]
pub(crate) struct Root {
    sysroot: Option<PathBuf>,
}

impl Root {
    pub(crate) fn new(sysroot: Option<&Path>) -> Result<Self> {
        let real = |folder: &Path| {
            Self::default()
                .resolve(folder)
                .filter(|real| real.is_dir())
                .ok_or_else(|| {
                    Error::new(
                        ErrorKind::NotFound,
                        format!("the sysroot {} is not a folder", folder.display()),
                    )
                })
        };
        Ok(Self {
            sysroot: sysroot.map(real).transpose()?,
        })
    }

    pub(crate) fn sysroot(&self) -> Option<&Path> {
        self.sysroot.as_deref()
    }

    /// Where `path` lies on this machine, when it may be written as the target sees it.
    pub(crate) fn reroot(&self, path: &Path) -> PathBuf {
        match &self.sysroot {
            Some(sysroot) if !path.starts_with(sysroot) => {
                sysroot.join(path.strip_prefix("/").unwrap_or(path))
            }
            _ => path.to_owned(),
        }
    }

    /// Where a path that a user typed lies. Under a sysroot it may be given from inside or from outside.
    pub(crate) fn as_typed(&self, path: &Path) -> PathBuf {
        let inside = |sysroot: &Path| {
            let absolute = std::path::absolute(path).ok()?;
            let top = absolute
                .ancestors()
                .find(|folder| folder.canonicalize().is_ok_and(|real| real == sysroot))?;
            Some(sysroot.join(absolute.strip_prefix(top).ok()?))
        };
        self.sysroot()
            .and_then(inside)
            .unwrap_or_else(|| self.reroot(path))
    }

    /// The real path of a file that exists. No link and no `..` leads out of a sysroot.
    pub(crate) fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let Some(sysroot) = &self.sysroot else {
            // Compilers do not take the `\\?\` paths that Windows canonicalises to.
            let real = if cfg!(windows) {
                std::path::absolute(path)
            } else {
                path.canonicalize()
            };
            return real.ok().filter(|real| !cfg!(windows) || real.exists());
        };
        let mut real = sysroot.clone();
        let mut rest = self.reroot(path).strip_prefix(sysroot).ok()?.to_owned();
        let mut links = 0;
        loop {
            let mut components = rest.components();
            let Some(first) = components.next() else {
                return Some(real);
            };
            let mut after = components.as_path().to_owned();
            match first {
                Component::RootDir | Component::Prefix(_) => real.clone_from(sysroot),
                Component::ParentDir if real != *sysroot => drop(real.pop()),
                Component::ParentDir | Component::CurDir => {}
                Component::Normal(name) => {
                    real.push(name);
                    if real.symlink_metadata().ok()?.is_symlink() {
                        links += 1;
                        after = real
                            .read_link()
                            .ok()
                            .filter(|_| links <= MAX_LINKS)?
                            .join(after);
                        real.pop();
                    }
                }
            }
            rest = after;
        }
    }

    /// A path by which a linker on this machine opens the file, if it exists: `path` itself, re-rooted, unless one
    /// of its links would lead out of the sysroot.
    pub(crate) fn reach(&self, path: &Path) -> Option<PathBuf> {
        if self.sysroot.is_none() {
            return path.exists().then(|| path.to_owned());
        }
        let (path, real) = (self.reroot(path), self.resolve(path)?);
        Some(if path.canonicalize().is_ok_and(|seen| seen == real) {
            path
        } else {
            real
        })
    }

    /// The names in a folder that begin with `start`, sorted. None if it cannot be read.
    pub(crate) fn list(&self, folder: &Path, start: &str) -> Vec<String> {
        let folder = if self.sysroot.is_some() {
            self.reach(folder)
        } else {
            Some(folder.to_owned())
        };
        let entries = folder
            .and_then(|folder| folder.read_dir().ok())
            .into_iter()
            .flatten();
        let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let mut names: Vec<String> = names.filter(|name| name.starts_with(start)).collect();
        names.sort();
        names
    }
}
