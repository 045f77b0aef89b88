//! Finds Clang's resource folder.

use std::path::PathBuf;

use super::load::load_packages;
use crate::model::{library_files, missing};
use crate::{Error, ErrorKind, Linkage, Llvm, Result};

impl Llvm {
    /// Clang's resource folder, which has headers such as `stddef.h`. A tool on Clang's libraries
    /// passes it as `-resource-dir`.
    pub fn clang_resource_dir(&self) -> Result<PathBuf> {
        self.installation()?;
        let (llvm, errors) = load_packages(self, |name| name == "clang");
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        let Some(installation) = llvm.package("Clang").and_then(|clang| clang.installation())
        else {
            return Err(missing::package(&llvm, "Clang", "the resource folder"));
        };
        let mut folders = vec![
            installation.lib_dir().to_owned(),
            installation.prefix().join("lib"),
        ];
        // Nix has it beside the libraries, in a prefix of their own.
        if let Some(id) = llvm.components.library("clangbasic")
            && let Some(path) = library_files::path_of(&llvm, id, Linkage::Shared)?
        {
            folders.push(path.with_file_name(""));
        }
        // Up to release 15, its name is the whole version.
        let version = llvm.version();
        let major = version.major();
        let names = [
            major.to_string(),
            format!("{major}.{}.{}", version.minor(), version.patch()),
        ];
        let root = &installation.root;
        for folder in &folders {
            for name in &names {
                let resources = folder.join("clang").join(name);
                if root.reach(&resources.join("include")).is_some() {
                    return Ok(root.reach(&resources).unwrap_or(resources));
                }
            }
        }
        let problem = format!("{} has no clang/{major}/include", folders[0].display());
        Err(
            Error::new(ErrorKind::MissingPackage, problem).advise_below(format!(
                "install Clang's own headers (libclang-common-{major}-dev on Debian and Ubuntu)"
            )),
        )
    }
}
