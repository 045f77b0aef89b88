//! The install layouts: where under a prefix the CMake package lies, or else the headers and the
//! libraries.

use std::path::{Path, PathBuf};

use super::binding::{Binding, SHIM_LINK};
use crate::fs::root::Root;

pub(crate) const PACKAGE_FILE: &str = "LLVMConfig.cmake";

/// Where the package lies under a prefix. [`prefix_of`] must know the depth of each.
const PACKAGE_FOLDERS: [&str; 7] = [
    "lib/cmake/llvm",
    "lib64/cmake/llvm",
    "lib32/cmake/llvm",
    "share/llvm/cmake",
    "share/cmake/llvm",
    "share/llvm",
    SHIM_LINK,
];

/// Every installation has this header, which states its version.
pub(crate) const CONFIG_HEADER: &str = "include/llvm/Config/llvm-config.h";

/// What an installation is read from.
#[derive(Clone)]
pub(crate) enum Layout {
    /// The real path of its `LLVMConfig.cmake`.
    Package(PathBuf),
    /// It is *bare*: it has headers and libraries, and no CMake files.
    Bare { prefix: PathBuf, lib_dir: PathBuf },
}

impl Layout {
    pub fn prefix(&self) -> PathBuf {
        match self {
            Self::Package(file) => prefix_of(file.parent().unwrap_or(file)),
            Self::Bare { prefix, .. } => prefix.clone(),
        }
    }
}

/// The `LLVMConfig.cmake` of a prefix or a CMake folder.
pub(crate) fn package_under(prefix: &Path, root: &Root) -> Option<PathBuf> {
    for folder in PACKAGE_FOLDERS {
        if let Some(package) = root.reach(&prefix.join(folder).join(PACKAGE_FILE)) {
            return Some(package);
        }
    }
    if let Some(location) = bound_location(prefix, root) {
        return root.reach(&location.join(PACKAGE_FILE));
    }
    root.reach(&prefix.join(PACKAGE_FILE))
}

/// What a shim's file names. One for an LLVM in a sysroot leads nowhere, since that would be taken
/// for this machine's.
fn bound_location(prefix: &Path, root: &Root) -> Option<PathBuf> {
    let binding = Binding::under(&root.reroot(prefix)).ok()??;
    match binding.sysroot {
        Some(_) => None,
        None => Some(binding.cmake_dir),
    }
}

/// The bare installation in a prefix, or that of a shim there.
pub(crate) fn bare_under(prefix: &Path, root: &Root) -> Option<Layout> {
    let mut candidates = vec![prefix.to_owned(), prefix.join(SHIM_LINK)];
    candidates.extend(bound_location(prefix, root));
    let has_headers = |prefix: &&PathBuf| root.reach(&prefix.join(CONFIG_HEADER)).is_some();
    let prefix = root.resolve(candidates.iter().find(has_headers)?)?;
    for name in ["lib", "lib64", "lib32"] {
        let lib_dir = prefix.join(name);
        let is_llvms = |file: &String| file.starts_with("libLLVM") || file == "LLVMSupport.lib";
        if root.list(&lib_dir, "").iter().any(is_llvms) {
            let lib_dir = root.reach(&lib_dir)?;
            return Some(Layout::Bare { prefix, lib_dir });
        }
    }
    None
}

/// The prefix that one of the [`PACKAGE_FOLDERS`] lies in, going by its place alone.
pub(crate) fn prefix_of(cmake_dir: &Path) -> PathBuf {
    let depth = if cmake_dir.ends_with("share/llvm") {
        2
    } else {
        3
    };
    let prefix = cmake_dir.ancestors().nth(depth);
    prefix.unwrap_or(cmake_dir).to_owned()
}
