//! Where LLVM is usually installed, and where in an installation its CMake package lies.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use super::{Binding, Root};
use crate::Version;

pub(crate) const PACKAGE_FILE: &str = "LLVMConfig.cmake";

/// Where, under its prefix, a shim has a link to the CMake folder of the LLVM that it stands for.
/// On Windows it is a file with a [`Binding`].
pub const SHIM_LINK: &str = "share/llvm-components/bound-to";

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

/// Why a location has no package.
pub(crate) enum Absence {
    /// Nothing there looks like LLVM.
    Nothing(&'static str),
    /// LLVM is there without its development files.
    RuntimeOnly { problem: String, advice: String },
}

impl Display for Absence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Nothing(reason) => formatter.write_str(reason),
            Self::RuntimeOnly { problem, advice } => write!(formatter, "{problem}; {advice}"),
        }
    }
}

/// The paths that a pattern of a usual place stands for.
pub(super) fn expand(pattern: &Path, root: &Root) -> Vec<PathBuf> {
    let (Some(folder), Some(start)) = (pattern.parent(), name_of(pattern).strip_suffix('*')) else {
        return vec![root.reroot(pattern)];
    };
    let mut names = root.list(folder, "");
    // Windows has `LLVM` and `llvm-19` alike.
    names.retain(|name| {
        name.get(..start.len())
            .is_some_and(|own| own.eq_ignore_ascii_case(start))
    });
    let names = names.into_iter();
    names.map(|name| root.reroot(&folder.join(name))).collect()
}

/// The `LLVMConfig.cmake` of a prefix or a CMake folder.
pub(super) fn package_under(prefix: &Path, root: &Root) -> Option<PathBuf> {
    for folder in PACKAGE_FOLDERS {
        if let Some(package) = root.reach(&prefix.join(folder).join(PACKAGE_FILE)) {
            return Some(package);
        }
    }
    // A shim for an LLVM in a sysroot leads nowhere, since that would be taken for this machine's.
    if let Ok(Some(binding)) = Binding::under(&root.reroot(prefix))
        && binding.sysroot.is_none()
    {
        return root.reach(&binding.cmake_dir.join(PACKAGE_FILE));
    }
    root.reach(&prefix.join(PACKAGE_FILE))
}

/// The real path of the `LLVMConfig.cmake` that belongs to a prefix, a CMake folder or an
/// `llvm-config`.
pub(crate) fn package_at(location: &Path, root: &Root) -> Result<PathBuf, Absence> {
    let in_prefix = |prefix: &Path| root.resolve(&package_under(prefix, root)?);
    if !location.is_file()
        && let Some(package) = in_prefix(location)
    {
        return Ok(package);
    }
    let Some(real) = root.resolve(location) else {
        return Err(Absence::Nothing("it does not exist"));
    };
    if real.ends_with(PACKAGE_FILE) {
        return Ok(real);
    }
    if real.is_dir() {
        return Err(absence_in(&real, root));
    }
    let Some(prefix) = prefix_of_llvm_config(&real) else {
        return Err(Absence::Nothing(
            "it is not an installation's own llvm-config",
        ));
    };
    in_prefix(prefix).ok_or_else(|| absence_in(prefix, root))
}

/// The program lies in `bin`, or in vcpkg's `tools/llvm`.
fn prefix_of_llvm_config(program: &Path) -> Option<&Path> {
    if !name_of(program).contains("llvm-config") {
        return None;
    }
    let folder = program.parent()?;
    if folder.ends_with("tools/llvm") {
        return folder.parent()?.parent();
    }
    folder.parent()
}

/// Tells a prefix that lacks only the development files from one without any LLVM.
fn absence_in(prefix: &Path, root: &Root) -> Absence {
    let has = |file: &str| root.reach(&prefix.join(file)).is_some();
    if has("bin/LLVM-C.dll") || has("bin/clang.exe") {
        return Absence::RuntimeOnly {
            problem: "LLVM's Windows installer has no development files".into(),
            advice: "unpack the `clang+llvm` archive of that release".into(),
        };
    }
    let problem = format!("it has no development files ({PACKAGE_FILE})");
    if let Some(number) = name_of(prefix).strip_prefix("llvm-")
        && let Ok(debian_release) = number.parse::<u32>()
        && (has("bin") || has("lib"))
    {
        let advice = format!("install llvm-{debian_release}-dev");
        return Absence::RuntimeOnly { problem, advice };
    }
    let has_libllvm = !root.list(&prefix.join("lib"), "libLLVM").is_empty();
    if has("bin/llvm-ar") || has("bin/opt") || has_libllvm {
        let advice = "install LLVM's development package".into();
        return Absence::RuntimeOnly { problem, advice };
    }
    Absence::Nothing("it has no LLVMConfig.cmake in lib/cmake/llvm, lib64/cmake/llvm or share/llvm")
}

/// The 19 of `llvm-19` or `llvm@19`, for an installation whose files are too damaged to say.
pub(super) fn version_in_name(prefix: &Path) -> Option<Version> {
    let rest = name_of(prefix).trim_start_matches("llvm");
    rest.trim_start_matches(['-', '@']).parse().ok()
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

/// The last part of a path, or nothing if that is not text.
fn name_of(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    name.unwrap_or_default()
}
