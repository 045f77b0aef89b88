//! Checks that LLVM's own libraries are there, and are whole.

use std::path::PathBuf;

use crate::graph::{Id, LibraryKind};
use crate::model::{library_files, missing};
use crate::symbols::libraries::defined_in;
use crate::symbols::machine_check::check_library;
use crate::{Fault, Finding, Installation, Library, Linkage, Llvm, Result};

pub(super) fn check_files(llvm: &Llvm, ids: &[Id]) -> Result<Vec<Finding>> {
    let linkage = llvm.components.linkage();
    let mut paths = Vec::from_iter(llvm.libllvm()?.and_then(|file| file.path));
    let mut absent = Vec::new();
    for &id in ids {
        let library = &llvm.components.graph[id];
        if let Some(path) = library_files::path_of(llvm, id, linkage)? {
            paths.push(path);
        } else if matches!(library.kind, LibraryKind::Static | LibraryKind::Shared) {
            absent.push(library);
        }
    }
    let mut findings = Vec::from_iter(check_whole(llvm, &paths));
    findings.extend(of_absent(llvm, absent)?);
    Ok(findings)
}

pub(super) fn check_whole(llvm: &Llvm, paths: &[PathBuf]) -> Option<Finding> {
    let mut errors = Vec::new();
    for path in paths {
        let readable = defined_in(path, |_| {});
        let whole = readable.and_then(|()| check_library(path, &llvm.settings.host_triple));
        errors.extend(whole.err());
    }
    let (first, others) = errors.split_first()?;
    let mut finding = Finding::damaged(first);
    if !others.is_empty() {
        finding.problem += &format!(", like {} more", others.len());
    }
    Some(finding)
}

fn of_absent(llvm: &Llvm, mut absent: Vec<&Library>) -> Result<Vec<Finding>> {
    let linkage = llvm.components.linkage();
    let pollys = absent.extract_if(.., |library| missing::is_pollys(library));
    let pollys: Vec<&Library> = pollys.collect();
    let mut findings = Vec::new();
    if !absent.is_empty() {
        let error = missing::libraries(llvm, &absent, linkage, false);
        let mut finding = Finding::of_error(Fault::MissingArchives, &error);
        // With next to no archives, the default link takes libLLVM and works.
        finding.breaks_linking = library_files::ships(llvm, linkage)? || llvm.libllvm()?.is_none();
        findings.push(finding);
    }
    if !pollys.is_empty() {
        findings.push(Finding::minor(
            Fault::MissingPolly,
            "Polly is not installed, so `lto`, `extensions` and llvm-config's `all` have no \
             static link",
            missing::package_advice(llvm, &pollys),
        ));
    }
    Ok(findings)
}

/// A development package has only a link, and the library itself is in another package.
pub(super) fn check_libllvm_link(llvm: &Llvm, installation: &Installation) -> Option<Finding> {
    for name in library_files::libllvm_names(llvm) {
        let file_name = llvm.settings.platform.file_name(&name, Linkage::Shared);
        let link = installation.lib_dir().join(file_name);
        if let Ok(target) = link.read_link()
            && installation.root.resolve(&link).is_none()
        {
            let major = llvm.version().major();
            return Some(Finding::fatal(
                Fault::DanglingLibllvm,
                format!(
                    "{} links to {}, which leads nowhere",
                    link.display(),
                    target.display()
                ),
                format!("install the shared library (libllvm{major} on Debian and Ubuntu)"),
            ));
        }
    }
    None
}
