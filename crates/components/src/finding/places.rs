//! Where LLVM is usually installed, and where in an installation its CMake package lies.

use std::path::{Path, PathBuf};

use crate::root::Root;
use crate::{Error, ErrorKind, Version};

pub(crate) const PACKAGE_FILE: &str = "LLVMConfig.cmake";

/// Where, under its prefix, a shim has a link to the CMake folder of the LLVM that it stands for.
pub const SHIM_LINK: &str = "share/llvm-components/bound-to";

/// Where the package lies under a prefix.
const PACKAGE_FOLDERS: [&str; 7] = [
    "lib/cmake/llvm",
    "lib64/cmake/llvm",
    "lib32/cmake/llvm",
    "share/llvm/cmake",
    "share/cmake/llvm",
    "share/llvm",
    SHIM_LINK,
];

/// Prefixes of distributions, Homebrew, MacPorts and the BSDs. A last `*` matches any ending.
#[cfg(not(windows))]
pub(crate) const USUAL: &[&str] = &[
    "/usr/local",
    "/usr/lib/llvm*",
    "/usr/lib/llvm/*",
    "/usr/lib64/llvm*",
    "/usr",
    "/usr/local/llvm*",
    "/opt/llvm*",
    "/opt/homebrew/opt/llvm*",
    "/usr/local/opt/llvm*",
    "/home/linuxbrew/.linuxbrew/opt/llvm*",
    "/opt/local/libexec/llvm*",
];

#[cfg(windows)]
pub(crate) const USUAL: &[&str] = &[
    "C:/Program Files/LLVM*",
    "C:/msys64/ucrt64",
    "C:/msys64/clang64",
    "C:/msys64/mingw64",
];

/// The paths that `pattern` stands for.
pub(crate) fn expand(pattern: &Path, root: &Root) -> Vec<PathBuf> {
    match (
        pattern.parent(),
        pattern
            .file_name()
            .and_then(|name| name.to_str()?.strip_suffix('*')),
    ) {
        (Some(folder), Some(start)) => root
            .list(folder, start)
            .into_iter()
            .map(|name| root.reroot(&folder.join(name)))
            .collect(),
        _ => vec![root.reroot(pattern)],
    }
}

/// Why a location has no package.
pub(crate) enum Absence {
    /// Nothing there looks like LLVM.
    Nothing(&'static str),
    /// LLVM is there without its development files.
    RuntimeOnly(String),
}

impl Absence {
    pub(crate) fn reason(&self) -> &str {
        match self {
            Self::Nothing(reason) => reason,
            Self::RuntimeOnly(reason) => reason,
        }
    }
}

/// The `LLVMConfig.cmake` of a prefix or a CMake folder.
pub(crate) fn package_under(prefix: &Path, root: &Root) -> Option<PathBuf> {
    PACKAGE_FOLDERS
        .iter()
        .chain(&[""])
        .find_map(|folder| root.reach(&prefix.join(folder).join(PACKAGE_FILE)))
}

/// The real path of the `LLVMConfig.cmake` that belongs to a prefix, a CMake folder or an `llvm-config`.
pub(crate) fn package_at(location: &Path, root: &Root) -> Result<PathBuf, Absence> {
    let in_prefix = |prefix: &Path| root.resolve(&package_under(prefix, root)?);
    if let Some(package) = (!location.is_file()).then(|| in_prefix(location)).flatten() {
        return Ok(package);
    }
    let real = root
        .resolve(location)
        .ok_or(Absence::Nothing("it does not exist"))?;
    if real.ends_with(PACKAGE_FILE) {
        return Ok(real);
    }
    if real.is_dir() {
        return Err(absence(&real, root));
    }
    // A program lies in `bin`, or in vcpkg's `tools/llvm`.
    let depth = if real
        .parent()
        .is_some_and(|folder| folder.ends_with("tools/llvm"))
    {
        3
    } else {
        2
    };
    let is_llvm_config = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.to_string_lossy().contains("llvm-config"))
    };
    let prefix = real
        .ancestors()
        .nth(depth)
        .filter(|_| is_llvm_config(&real));
    let prefix = prefix.ok_or(Absence::Nothing(
        "it is not an installation's own llvm-config",
    ))?;
    in_prefix(prefix).ok_or_else(|| absence(prefix, root))
}

fn absence(prefix: &Path, root: &Root) -> Absence {
    let has = |file: &str| root.reach(&prefix.join(file)).is_some();
    let debian_release = prefix
        .file_name()
        .and_then(|name| name.to_str()?.strip_prefix("llvm-")?.parse::<u32>().ok());
    let has_libllvm = || !root.list(&prefix.join("lib"), "libLLVM").is_empty();
    if has("bin/LLVM-C.dll") || has("bin/clang.exe") {
        let reason = "LLVM's Windows installer has no development files; unpack the `clang+llvm` archive of that release";
        Absence::RuntimeOnly(reason.into())
    } else if has("bin/llvm-ar")
        || has("bin/opt")
        || has_libllvm()
        || debian_release.is_some() && (has("bin") || has("lib"))
    {
        let package = debian_release.map_or("LLVM's development package".into(), |release| {
            format!("llvm-{release}-dev")
        });
        Absence::RuntimeOnly(format!(
            "it has no development files ({PACKAGE_FILE}); install {package}"
        ))
    } else {
        Absence::Nothing(
            "it has no LLVMConfig.cmake in lib/cmake/llvm, lib64/cmake/llvm or share/llvm",
        )
    }
}

pub(crate) fn not_at(location: &Path, absence: &Absence) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!(
            "no usable LLVM at {}: {}",
            location.display(),
            absence.reason()
        ),
    )
}

/// The 19 of `llvm-19`, for an installation whose files are too damaged to say.
pub(crate) fn version_in_name(prefix: &Path) -> Option<Version> {
    prefix
        .file_name()?
        .to_str()?
        .trim_start_matches("llvm")
        .trim_start_matches(['-', '@'])
        .parse()
        .ok()
}

/// The prefix that a CMake folder lies in, going by its place alone.
pub(crate) fn prefix_of(cmake_dir: &Path) -> PathBuf {
    let depth = if cmake_dir.ends_with("share/llvm") {
        2
    } else {
        3
    };
    cmake_dir
        .ancestors()
        .nth(depth)
        .unwrap_or(cmake_dir)
        .to_owned()
}
