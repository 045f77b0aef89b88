//! Looks for the CMake packages that may be built on one LLVM. It reads none of them.

use std::hash::Hash;
use std::path::{Path, PathBuf};

use crate::distinct::distinct;
use crate::fs::root::Root;
use crate::graph::{PROJECTS, Project};
use crate::model::search_paths::SearchPaths;
use crate::{Error, Installation, Result};

/// Where, under a prefix, each package has a folder.
const CMAKE_FOLDERS: [&str; 3] = ["lib/cmake", "lib64/cmake", "share/cmake"];

const LIB_FOLDERS: [&str; 2] = ["lib", "lib64"];

const CONFIG_SUFFIX: &str = "Config.cmake";

/// A folder that may hold a package, such as `lib/cmake/clang`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PackageFolder(PathBuf);

impl PackageFolder {
    /// The package's name in lower case, as far as the folder tells it.
    pub fn name(&self) -> String {
        let name = self.0.file_name().unwrap_or_default();
        name.to_string_lossy().to_ascii_lowercase()
    }

    /// The package's name, and the real path of its `NAMEConfig.cmake`.
    pub fn config_file(&self, root: &Root) -> Option<(String, PathBuf)> {
        for file in root.list(&self.0, "") {
            if let Some(name) = file.strip_suffix(CONFIG_SUFFIX)
                && name.eq_ignore_ascii_case(&self.name())
            {
                return Some((name.to_owned(), root.resolve(&self.0.join(&file))?));
            }
        }
        None
    }
}

/// The folders in the order of choice: those that were named, those beside LLVM's, and those that
/// CMake or Homebrew has.
pub(crate) fn package_folders(
    llvm: &Installation,
    paths: &SearchPaths,
) -> Result<Vec<PackageFolder>> {
    let root = &llvm.root;
    let mut folders = Vec::new();
    for prefix in &paths.named {
        let found = under_prefix(&root.as_typed(prefix), root);
        // It may be the half of a split package that has the libraries.
        if found.is_empty() && !has_libraries_of_project(&root.as_typed(prefix), root) {
            let problem = format!("{} has no CMake package in lib/cmake", prefix.display());
            return Err(Error::not_found(problem).advise("name the prefix that it is installed in"));
        }
        folders.extend(found);
    }
    for prefix in &paths.of_variable {
        folders.extend(under_prefix(prefix, root));
    }
    if let Some(beside) = llvm.cmake_dir().parent() {
        folders.extend(inside(beside, root));
    }
    for prefix in paths.of_cmake.iter().chain(&of_homebrew(llvm)) {
        folders.extend(under_prefix(prefix, root));
    }
    folders.retain(|folder| folder.name() != "llvm");
    Ok(distinct(folders))
}

fn has_libraries_of_project(prefix: &Path, root: &Root) -> bool {
    let mut files = LIB_FOLDERS
        .iter()
        .flat_map(|name| root.list(&prefix.join(name), "lib"));
    files.any(|file| Project::of_component(&file["lib".len()..]).is_some())
}

/// The folders in which a package's libraries may lie if they are not beside its CMake files, as
/// under Nix. A prefix with CMake files of LLVM or of that package is another installation, whose
/// libraries may be of another version.
pub(crate) fn library_folders(package: &str, root: &Root, paths: &SearchPaths) -> Vec<PathBuf> {
    let mut prefixes: Vec<PathBuf> = paths.named.iter().map(|one| root.as_typed(one)).collect();
    prefixes.extend(paths.of_variable.iter().chain(&paths.of_cmake).cloned());
    let is_own = |folder: &PackageFolder| {
        let name = folder.name();
        name == "llvm" || name.eq_ignore_ascii_case(package)
    };
    let mut folders = Vec::new();
    for prefix in prefixes {
        if !under_prefix(&prefix, root).iter().any(is_own) {
            for name in LIB_FOLDERS {
                folders.extend(root.resolve(&prefix.join(name)));
            }
        }
    }
    folders
}

/// As for CMake, a package's own folder will do in place of its prefix.
fn under_prefix(prefix: &Path, root: &Root) -> Vec<PackageFolder> {
    let mut folders = Vec::new();
    for parent in CMAKE_FOLDERS {
        folders.extend(inside(&prefix.join(parent), root));
    }
    let itself = PackageFolder(prefix.to_owned());
    if folders.is_empty() && itself.config_file(root).is_some() {
        folders.push(itself);
    }
    folders
}

fn inside(parent: &Path, root: &Root) -> Vec<PackageFolder> {
    let names = root.list(parent, "").into_iter();
    names.map(|name| PackageFolder(parent.join(name))).collect()
}

/// Homebrew has LLVM in `Cellar/llvm/VERSION`, and links `opt/lld` or `opt/lld@19` to another
/// formula's prefix.
fn of_homebrew(llvm: &Installation) -> Vec<PathBuf> {
    let cellar = llvm.prefix().ancestors().nth(2);
    let Some(cellar) = cellar.filter(|folder| folder.ends_with("Cellar")) else {
        return Vec::new();
    };
    let links = cellar.with_file_name("opt");
    let mut prefixes = Vec::new();
    for project in &PROJECTS {
        for formula in llvm.root.list(&links, &project.name.to_ascii_lowercase()) {
            prefixes.push(links.join(formula));
        }
    }
    prefixes
}
