//! The run path for a package's shared libraries.
//!
//! As with `llvm-config`, the user sees to it that the loader finds libLLVM. But Debian has that in
//! a system folder and libMLIR elsewhere, and Nix has each in a prefix of its own.

use std::path::{Path, PathBuf};

use super::files;
use super::system_folders::SystemFolders;
use crate::names::distinct;
use crate::{LibraryFile, LinkLine, Linkage, Llvm, Platform, Result};

/// The options that name each folder with a package's shared library, unless the loader searches it
/// by itself or libLLVM lies in it too.
pub(super) fn options(llvm: &Llvm, line: &LinkLine) -> Result<Vec<String>> {
    let mut options = Vec::new();
    let Some(installation) = &llvm.installation else {
        return Ok(options);
    };
    let has_run_paths = matches!(line.platform, Platform::Unix | Platform::Apple);
    if llvm.packages.is_empty() || !has_run_paths || installation.sysroot().is_some() {
        return Ok(options);
    }
    let folder_of = |file: &LibraryFile| -> Option<PathBuf> {
        Some(
            installation
                .root
                .resolve(file.path.as_ref()?)?
                .parent()?
                .to_owned(),
        )
    };
    let mut known = SystemFolders::new(installation, &llvm.settings).of_system();
    match files::libllvm(llvm)? {
        Some(libllvm) => known.extend(folder_of(&libllvm)),
        None => known.push(installation.lib_dir().to_owned()),
    }
    let shared = line
        .libraries
        .iter()
        .filter(|file| file.linkage == Linkage::Shared);
    for folder in distinct(shared.filter_map(folder_of)) {
        if !known.contains(&folder) {
            options.extend(words_for(&folder));
        }
    }
    Ok(options)
}

/// `-Wl,` splits at commas.
fn words_for(folder: &Path) -> Vec<String> {
    let folder = folder.display().to_string();
    if folder.contains(',') {
        return ["-Xlinker", "-rpath", "-Xlinker", &folder]
            .map(String::from)
            .into();
    }
    vec![format!("-Wl,-rpath,{folder}")]
}
