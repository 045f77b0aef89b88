//! Changes what the packages have installed, so that it works outside conda.

use std::fs;
use std::path::Path;

use llvm_components_resolver::toolchain::{Description, PLATFORM};
use llvm_components_support::parallel_map;
use llvm_components_symbols::repair_relaxations;

use crate::error::{Error, Result};

pub(crate) fn adjust(prefix: &Path, description: &Description) -> Result<()> {
    add_plain_names_of_clang(prefix, description)?;
    if *PLATFORM == "linux-64" {
        repair_archives(&prefix.join("lib"))?;
    }
    Ok(())
}

/// CMake's packages and llvm-sys link without `--no-relax`, and GNU ld would give them a JIT that crashes.
fn repair_archives(folder: &Path) -> Result<()> {
    let mut archives = Vec::new();
    for entry in fs::read_dir(folder)
        .map_err(Error::io("read", folder))?
        .flatten()
    {
        let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
        if is_file && entry.path().extension().is_some_and(|ending| ending == "a") {
            archives.push(entry.path());
        }
    }
    parallel_map(&archives, usize::MAX, |archive| repair(archive))
        .into_iter()
        .collect()
}

fn repair(archive: &Path) -> Result<()> {
    let mut bytes = fs::read(archive).map_err(Error::io("read", archive))?;
    if repair_relaxations(&mut bytes).unwrap_or(0) == 0 {
        return Ok(());
    }
    // It is a hard link to the package's own file, which must not change.
    fs::remove_file(archive).map_err(Error::io("replace", archive))?;
    fs::write(archive, bytes).map_err(Error::io("write", archive))
}

/// The package has only `clang-21`, and another release's `clang` on `PATH` must not stand in.
#[cfg(unix)]
fn add_plain_names_of_clang(prefix: &Path, description: &Description) -> Result<()> {
    let major = description
        .version
        .as_version()
        .map_or(0, |version| version.major());
    let program = format!("clang-{major}");
    for name in ["clang", "clang++"] {
        let link = prefix.join("bin").join(name);
        if link.symlink_metadata().is_err() && link.with_file_name(&program).exists() {
            std::os::unix::fs::symlink(&program, &link).map_err(Error::io("make", &link))?;
        }
    }
    Ok(())
}

#[cfg(not(unix))]
fn add_plain_names_of_clang(_: &Path, _: &Description) -> Result<()> {
    Ok(())
}
