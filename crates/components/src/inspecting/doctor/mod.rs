//! Checks an installation, without running any of it.

mod finding;
mod libraries;
mod system;
mod version_marks;
mod versions;

use std::path::PathBuf;

use crate::{Llvm, Result};
pub use finding::{Fault, Finding};

pub(crate) fn doctor(llvm: &Llvm, library_path: &[PathBuf]) -> Result<Vec<Finding>> {
    let installation = llvm.installation()?;
    let all = llvm.components.closure_of(&["all"])?;
    let mut findings = libraries::check_files(llvm, &all)?;
    findings.extend(libraries::check_libllvm_link(llvm, installation));
    findings.extend(versions::check_headers_and_libraries(llvm, installation)?);
    findings.extend(system::check(llvm, installation, &all, library_path));
    findings.extend(versions::check_tools(llvm, installation));
    if let Some(old) = installation.moved_from() {
        findings.push(Finding::minor(
            Fault::BakedInPath,
            format!("the package files were written for {}", old.display()),
            "CMake will look there, though llvm-components does not; move it back",
        ));
    }
    findings.sort_by_key(|finding| !finding.breaks_linking);
    Ok(findings)
}
