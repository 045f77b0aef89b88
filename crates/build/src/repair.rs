//! Makes copies of the archives that GNU ld would mislink, which any linker links rightly.
//!
//! A command line prevents the fault with `-Wl,--no-relax`, but the flag is not enough here. Cargo does
//! not pass it on to dependent packages, and a static position-independent program cannot start with it.

use std::fs;
use std::path::Path;

use llvm_components_resolver::{LinkLine, Linkage};
use llvm_components_symbols::repair_relaxations;

use crate::{Error, ErrorKind};

/// Puts a repaired copy in `folder` in the place of each such archive on `line`. Returns whether
/// every archive could be examined.
pub(crate) fn archives(line: &mut LinkLine, folder: &Path) -> Result<bool, Error> {
    let mut is_whole = true;
    for library in &mut line.libraries {
        let (Some(path), Linkage::Static) = (&library.path, library.linkage) else {
            continue;
        };
        let mut bytes = fs::read(path).map_err(|cause| failure("read", path, cause))?;
        let Some(places) = repair_relaxations(&mut bytes) else {
            is_whole = false;
            continue;
        };
        if places == 0 {
            continue;
        }
        // Under its old name, the linker might find the original first.
        library.name += "-repaired";
        library.file_name = line.platform.file_name(&library.name, Linkage::Static);
        library.found_by_name = false;
        let copy = folder.join(&library.file_name);
        fs::write(&copy, bytes).map_err(|cause| failure("write", &copy, cause))?;
        library.path = Some(copy);
    }
    Ok(is_whole)
}

fn failure(verb: &str, path: &Path, cause: std::io::Error) -> Error {
    let problem = format!("cannot {verb} {}: {cause}", path.display());
    Error::new(ErrorKind::Environment, problem)
}
