//! Finds the folder whose `llvm-toolchain.toml` counts for a build script, and has Cargo watch it.

use std::path::{Path, PathBuf};

use llvm_components_resolver::toolchain::Pin;

use crate::Directive;
use crate::environment::Environment;

/// That is the package's folder. A package from a registry lies outside the project, and goes by
/// the folder that it is built in, so that all packages agree.
pub(crate) fn project_folder(environment: &mut Environment) -> Option<PathBuf> {
    let [package, out] =
        ["CARGO_MANIFEST_DIR", "OUT_DIR"].map(|name| PathBuf::from(environment.of_cargo(name)));
    let folders = match package.ancestors().find(|folder| is_fetched(folder)) {
        // Its own pin is for its own developers. A vendored package still lies inside the project.
        Some(top) => [&out, top.parent().unwrap_or(top)],
        None => [&*package, &out],
    };
    let mut absent = Vec::new();
    let mut found = None;
    for folder in folders {
        if folder.is_relative() || found.is_some() {
            continue;
        }
        for file in Pin::places_for(folder) {
            if file.exists() {
                environment.watched.push(Directive::RerunIfChanged(file));
                found = Some(folder.to_owned());
                break;
            }
            if !absent.contains(&file) {
                absent.push(file);
            }
        }
    }
    if out.is_dir()
        && let Some(links) = links_to(&absent, &out)
    {
        environment.watched.push(Directive::RerunIfChanged(links));
    }
    found
}

/// Whether Cargo has put a package or a repository in this folder.
fn is_fetched(folder: &Path) -> bool {
    folder.join(".cargo-ok").exists() || folder.join(".cargo-checksum.json").exists()
}

/// Cargo reruns a script in every build if a file that it watches is missing. But in a folder that it
/// watches, it passes over a link until that leads somewhere. So this makes a folder of such links.
#[cfg(unix)]
fn links_to(files: &[PathBuf], out: &Path) -> Option<PathBuf> {
    let folder = out.join("llvm-toolchain-links");
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir(&folder).ok()?;
    for (number, file) in files.iter().enumerate() {
        std::os::unix::fs::symlink(file, folder.join(number.to_string())).ok()?;
    }
    // The folder must not look newer than this run.
    let opened = std::fs::File::open(&folder).ok()?;
    opened.set_modified(std::time::UNIX_EPOCH).ok()?;
    Some(folder)
}

#[cfg(not(unix))]
fn links_to(_: &[PathBuf], _: &Path) -> Option<PathBuf> {
    None
}
