//! Copies finished files to where they are used.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::builtins::{make_link, replace};
use crate::words::file_name;
use crate::{Error, Planned, Result};

impl Planned {
    /// Installs the files, which must have been built, under `prefix`. `staging` is `DESTDIR`: it goes before every
    /// path, and into no file. An alias points at the installed file. Returns what was written.
    pub fn install(&self, prefix: &Path, staging: Option<&Path>) -> Result<Vec<PathBuf>> {
        let mut installed = Vec::new();
        let mut taken = std::collections::BTreeMap::new();
        for product in self
            .products
            .iter()
            .filter(|product| product.install.is_some())
        {
            if let Some(other) =
                taken.insert((&product.install, file_name(&product.path)), &product.path)
            {
                return Err(Error::new(format!(
                    "{other} and {} would be installed as one file; let `install` differ too",
                    product.path
                )));
            }
        }
        for (product, folder) in self
            .products
            .iter()
            .filter_map(|product| Some((product, product.install.as_ref()?)))
        {
            let folder = prefix.join(&**folder);
            let inside = folder
                .components()
                .filter(|part| !matches!(part, Component::RootDir | Component::Prefix(_)));
            let folder = staging.map_or(folder.clone(), |staging| {
                staging.join(inside.collect::<PathBuf>())
            });
            let (from, to) = (
                self.plan.root.join(&*product.path),
                folder.join(file_name(&product.path)),
            );
            let is_beside = |target: &&crate::pipeline::Word| {
                self.products
                    .iter()
                    .any(|other| other.path == **target && other.install == product.install)
            };
            let write = || -> io::Result<()> {
                fs::create_dir_all(&folder)?;
                replace(&to, |partial| {
                    match product
                        .alias_of
                        .as_ref()
                        .filter(|_| from.is_symlink())
                        .filter(is_beside)
                    {
                        Some(target) => make_link(Path::new(file_name(target)), partial),
                        None => fs::copy(&from, partial).map(drop),
                    }
                })
            };
            write()
                .map_err(|cause| Error::new(format!("cannot install {}: {cause}", to.display())))?;
            installed.push(to);
        }
        Ok(installed)
    }
}
