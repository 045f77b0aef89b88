//! Removes toolchains, and nothing that an install did not make.

use std::path::PathBuf;

use llvm_components_resolver::Requirement;
use llvm_components_resolver::toolchain::{Home, Toolchain};

use crate::error::{Error, ErrorKind, Result};
use crate::store::Store;

/// A toolchain that is gone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Removed {
    /// Its folder.
    pub folder: PathBuf,
    /// Whether that is still there, with files that someone else has put in it.
    pub has_other_files: bool,
}

/// Removes the toolchain with this [name](Toolchain::name), or all that have one version. It is an
/// error if `which`, such as `21`, fits several versions. `on_wait` is called if another process
/// must be waited for.
pub fn remove(home: &Home, which: &str, on_wait: impl FnOnce()) -> Result<Vec<Removed>> {
    // A mistake must not even make the folder.
    choose(home, which)?;
    let store = Store::lock(home, on_wait)?;
    let mut removed = Vec::new();
    for Toolchain { folder, .. } in choose(home, which)? {
        let has_other_files = !store.uninstall(&folder)?;
        removed.push(Removed {
            folder,
            has_other_files,
        });
    }
    store.remove_unused();
    Ok(removed)
}

fn choose(home: &Home, which: &str) -> Result<Vec<Toolchain>> {
    let all = home.toolchains();
    // A name would be read as a version with a suffix.
    let requirement = which.parse::<Requirement>().ok();
    let requirement = requirement.filter(|wanted| wanted.as_version().is_some());
    let has_version = |one: &Toolchain| {
        requirement
            .as_ref()
            .is_some_and(|wanted| wanted.matches(&one.version))
    };
    let mut chosen = all.clone();
    chosen.retain(|one| one.name() == which || has_version(one));
    let problem = match &chosen[..] {
        [] => format!("no toolchain of LLVM {which} is installed"),
        [first, .., last] if first.version != last.version => {
            format!("several versions of LLVM {which} are installed")
        }
        _ => return Ok(chosen),
    };
    let error = Error::new(ErrorKind::NoSuchVersion, problem);
    if all.is_empty() {
        return Err(error);
    }
    let names: Vec<String> = all.iter().map(Toolchain::name).collect();
    Err(error.advise(format!(
        "give the whole version or the name of one of these: {}",
        names.join(", ")
    )))
}
