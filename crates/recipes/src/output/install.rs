//! Copies finished files to where they are used.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;

use crate::builtins::replace;
use crate::host::make_link;
use crate::language::file_name;
use crate::{Error, ErrorKind, Planned, Product, Result};

/// The built file that gets each name in each folder.
type Destinations<'a> = HashMap<(&'a str, &'a str), &'a str>;

impl Planned {
    /// Copies the finished files, which must have been built, to their folders under `prefix`.
    /// An alias stays a relative link. Returns what was written.
    ///
    /// `staging` is `DESTDIR`. It goes before every path, and into no file.
    pub fn install(&self, prefix: &Path, staging: Option<&Path>) -> Result<Vec<PathBuf>> {
        let destinations = destinations_of(&self.products)?;
        let mut installed = Vec::new();
        for product in &self.products {
            let Some(folder) = product.install.as_deref() else {
                continue;
            };
            let from = self.plan.root.join(&*product.path);
            let to = staged(prefix.join(folder), staging).join(file_name(&product.path));
            // This gives it one kind of separator.
            let to: PathBuf = to.components().collect();
            // An alias stays a link only if its target is installed beside it.
            let mut link_text = None;
            if let Some(target) = product.alias_of.as_deref()
                && destinations.get(&(folder, file_name(target))) == Some(&target)
                && from.is_symlink()
            {
                link_text = Some(Path::new(file_name(target)));
            }
            install_one(&from, &to, link_text).map_err(|cause| Error::io("install", &to, cause))?;
            installed.push(to);
        }
        Ok(installed)
    }
}

fn destinations_of(products: &[Product]) -> Result<Destinations<'_>> {
    let mut destinations = Destinations::default();
    for Product { path, install, .. } in products {
        if let Some(folder) = install
            && let Some(other) = destinations.insert((folder, file_name(path)), path)
        {
            let problem = format!(
                "{other} and {path} would be installed as one file; let `install` differ too"
            );
            return Err(Error::new(ErrorKind::Invalid, problem));
        }
    }
    Ok(destinations)
}

fn staged(folder: PathBuf, staging: Option<&Path>) -> PathBuf {
    let Some(staging) = staging else {
        return folder;
    };
    let mut path = staging.to_owned();
    for part in folder.components() {
        if !matches!(part, Component::RootDir | Component::Prefix(_)) {
            path.push(part);
        }
    }
    path
}

fn install_one(from: &Path, to: &Path, link_text: Option<&Path>) -> io::Result<()> {
    fs::create_dir_all(to.with_file_name(""))?;
    replace(to, |partial| match link_text {
        Some(target) => make_link(target, partial),
        None => fs::copy(from, partial).map(drop),
    })
}
