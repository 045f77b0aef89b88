//! Checks the packages beside LLVM. What is wrong with one does not break LLVM's own links.

use super::libraries;
use crate::graph::{LibraryKind, Project, projects};
use crate::model::{library_files, missing};
use crate::{Error, ErrorKind, Fault, Finding, Library, Linkage, Llvm, Package, Result};

pub(super) fn of_unreadable(error: &Error) -> Finding {
    let mut finding = Finding::damaged(error);
    finding.breaks_linking = false;
    if error.kind() == ErrorKind::VersionMismatch {
        finding.fault = Fault::MixedVersions;
    }
    finding
}

pub(super) fn check(llvm: &Llvm, package: &Package) -> Result<Vec<Finding>> {
    let graph = &llvm.components.graph;
    let mut paths = Vec::new();
    let mut absent: Vec<&Library> = Vec::new();
    for id in graph.ids_of(package.name()) {
        if graph[id].kind != LibraryKind::Static {
            continue;
        }
        match library_files::path_of(llvm, id, Linkage::Static)? {
            Some(path) => paths.push(path),
            None => absent.push(&graph[id]),
        }
    }
    // Debian ships Clang's package files with the compiler, and the archives apart.
    if paths.is_empty() {
        return Ok(Vec::new());
    }

    let mut findings = Vec::from_iter(libraries::check_whole(llvm, &paths));
    if !absent.is_empty() {
        let error = missing::libraries(llvm, &absent, Linkage::Static, false);
        findings.push(Finding::of_error(Fault::MissingArchives, &error));
    }
    findings.extend(check_headers(llvm, package));
    for finding in &mut findings {
        finding.breaks_linking = false;
    }
    Ok(findings)
}

/// A package has its headers in a folder of its own name, such as `include/clang`.
fn check_headers(llvm: &Llvm, package: &Package) -> Option<Finding> {
    let installation = package.installation()?;
    let name = package.name().to_ascii_lowercase();
    let folders = installation.include_dirs();
    let exists = |folder: &std::path::Path| installation.root.reach(folder).is_some();
    let problem = match folders.iter().find(|folder| !exists(folder)) {
        Some(absent) => format!(
            "{}'s header folder {} does not exist",
            package.name(),
            absent.display()
        ),
        None if folders.iter().any(|folder| exists(&folder.join(&name))) => return None,
        None if Project::named(&name).is_none() => return None,
        None => format!("{} has no folder {name}", folders[0].display()),
    };
    let advice = projects::install_advice(package.name(), llvm.version().major());
    Some(Finding::minor(Fault::MissingHeaders, problem, advice))
}
