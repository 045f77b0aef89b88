//! Checks that a linker will find the system libraries that LLVM's files name.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::graph::Id;
use crate::link::system::entry::{OF_TOOLCHAIN, SystemEntry, debian_package};
use crate::model::system_folders::SystemFolders;
use crate::{Fault, Finding, Installation, Linkage, Llvm, Platform};

pub(super) fn check(
    llvm: &Llvm,
    installation: &Installation,
    ids: &[Id],
    library_path: &[PathBuf],
) -> Vec<Finding> {
    let root = &installation.root;
    let platform = llvm.settings.platform;
    let system = SystemFolders::new(installation, &llvm.settings);
    let standard = system.standard();
    let mut folders = [&standard, library_path, &system.nearby()].concat();
    let mut findings = Vec::new();
    // The entries are sorted, so a `-L` comes before the names that it serves.
    for (written, users) in users_by_entry(llvm, ids) {
        let Some(entry) = SystemEntry::parse(written, platform) else {
            continue;
        };
        if let SystemEntry::Recorded(path) | SystemEntry::Folder(path) = entry {
            if let Some(found) = root.reach(path) {
                if found.is_dir() {
                    folders.push(found);
                }
                continue;
            }
            // A file that is missing from a standard folder only lacks its package.
            let rerooted = root.reroot(path);
            if !standard
                .iter()
                .any(|folder| rerooted.parent() == Some(folder))
            {
                findings.push(Finding::minor(
                    Fault::BakedInPath,
                    format!(
                        "{} names {}, which does not exist here",
                        quoted(&users),
                        path.display()
                    ),
                    "llvm-components links by name instead; for other tools, correct it in \
                     LLVMExports.cmake",
                ));
            }
        }
        let names = entry.link_names();
        // On other platforms, system libraries lie in an SDK whose place only the compiler knows.
        if let Some(name) = names.first()
            && platform == Platform::Unix
            && !OF_TOOLCHAIN.contains(&&**name)
            && system.find(&names, &folders).is_none()
        {
            findings.push(missing_library(llvm, name, &users));
        }
    }
    findings
}

/// Each entry of the libraries' link lists, with the components that have it.
fn users_by_entry<'a>(llvm: &'a Llvm, ids: &[Id]) -> BTreeMap<&'a str, Vec<String>> {
    let mut users: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for library in llvm.components.graph.libraries(ids) {
        for entry in &library.system {
            users.entry(entry).or_default().push(library.component());
        }
    }
    users
}

fn missing_library(llvm: &Llvm, name: &str, users: &[String]) -> Finding {
    let package = debian_package(name);
    let mut finding = Finding::fatal(
        Fault::MissingSystemLibrary,
        format!(
            "the linker will not find -l{name}, which {} needs",
            quoted(users)
        ),
        format!("install its development package ({package} on Debian and Ubuntu)"),
    );
    // Every static link has `support` in it.
    finding.breaks_linking =
        llvm.components.linkage() == Linkage::Static && users.iter().any(|user| user == "support");
    finding
}

fn quoted(names: &[String]) -> String {
    format!("`{}`", names.join("`, `"))
}
