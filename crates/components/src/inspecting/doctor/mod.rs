//! Checks an installation. Only `trial` runs anything.

pub(super) mod archives;
mod finding;
mod libraries;
mod packages;
mod system;
mod trial;
mod version_marks;
mod versions;

use std::path::PathBuf;

use crate::reading;
use crate::{Llvm, Result, Setting};
pub use finding::{Fault, Finding};
pub use trial::Compiler;
pub(crate) use trial::trial;

pub(crate) fn doctor(llvm: &Llvm, library_path: &[PathBuf]) -> Result<Vec<Finding>> {
    let installation = llvm.installation()?;
    let mut findings: Vec<Finding> = llvm.doubts().iter().map(Finding::not_followed).collect();
    if !installation.has_cmake_files() {
        findings = vec![Finding::minor(
            Fault::NoCmakeFiles,
            "it has no CMake files, so each query reads its archives and CMake cannot find it",
            "install its lib/cmake, or give CMake the output of `llvm-components cmake`",
        )];
    }
    if llvm.check(&[Setting::Libraries, Setting::LibDir]).is_err() {
        for finding in &mut findings {
            finding.breaks_linking = true;
        }
        return Ok(findings);
    }
    let all = llvm.components.known_closure_of(&["all"])?;
    findings.extend(libraries::check_files(llvm, &all)?);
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
    findings.extend(archives::check_bitcode(llvm));
    findings.extend(archives::check_libcxx(llvm));

    let (llvm, errors) = reading::packages::those(llvm, |_| true);
    findings.extend(errors.iter().map(packages::of_unreadable));
    for package in llvm.packages() {
        match packages::check(&llvm, package) {
            Ok(found) => findings.extend(found),
            Err(error) => findings.push(packages::of_unreadable(&error)),
        }
    }
    // This reads every member of every archive, and so also finds damage that lies deep in one.
    if !findings.iter().any(|one| one.fault == Fault::Damaged) {
        match archives::check_one_release(&llvm) {
            Ok(found) => findings.extend(found),
            Err(error) => findings.push(Finding::damaged(&error)),
        }
    }
    findings.sort_by_key(|finding| !finding.breaks_linking);
    Ok(findings)
}
