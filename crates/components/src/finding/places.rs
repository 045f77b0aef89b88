//! Where LLVM is usually installed, and where in an installation its CMake package lies.

use std::env::consts::EXE_SUFFIX;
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

/// Every installation has this header, which states its version.
pub(crate) const CONFIG_HEADER: &str = "include/llvm/Config/llvm-config.h";

/// What an installation is read from.
#[derive(Clone)]
pub(crate) enum Source {
    /// The real path of its `LLVMConfig.cmake`.
    Package(PathBuf),
    /// It is *bare*: it has headers and libraries, and no CMake files.
    Bare { prefix: PathBuf, lib_dir: PathBuf },
}

impl Source {
    pub fn prefix(&self) -> PathBuf {
        match self {
            Self::Package(file) => prefix_of(file.parent().unwrap_or(file)),
            Self::Bare { prefix, .. } => prefix.clone(),
        }
    }
}

/// Why a location has no LLVM that can be used.
#[derive(Clone)]
pub(crate) enum Absence {
    /// Nothing there looks like LLVM.
    Nothing(String),
    /// LLVM is there without its development files.
    RuntimeOnly { problem: String, advice: String },
}

impl Absence {
    /// The same, with some words before its problem.
    pub fn after(mut self, start: &str) -> Self {
        let (Self::Nothing(problem) | Self::RuntimeOnly { problem, .. }) = &mut self;
        *problem = format!("{start} {problem}");
        self
    }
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
pub(super) fn bare_under(prefix: &Path, root: &Root) -> Option<Source> {
    let mut candidates = vec![prefix.to_owned(), prefix.join(SHIM_LINK)];
    candidates.extend(bound_location(prefix, root));
    let has_headers = |prefix: &&PathBuf| root.reach(&prefix.join(CONFIG_HEADER)).is_some();
    let prefix = root.resolve(candidates.iter().find(has_headers)?)?;
    for name in ["lib", "lib64", "lib32"] {
        let lib_dir = prefix.join(name);
        let is_llvms = |file: &String| file.starts_with("libLLVM") || file == "LLVMSupport.lib";
        if root.list(&lib_dir, "").iter().any(is_llvms) {
            let lib_dir = root.reach(&lib_dir)?;
            return Some(Source::Bare { prefix, lib_dir });
        }
    }
    None
}

/// The installation that belongs to a prefix, a CMake folder or an `llvm-config`, by its place.
pub(crate) fn source_at(location: &Path, root: &Root) -> Result<Source, Absence> {
    let in_prefix = |prefix: &Path| match package_under(prefix, root) {
        Some(package) => Some(Source::Package(root.resolve(&package)?)),
        None => bare_under(prefix, root),
    };
    if !location.is_file()
        && let Some(source) = in_prefix(location)
    {
        return Ok(source);
    }
    let Some(real) = root.resolve(location) else {
        return Err(Absence::Nothing("it does not exist".into()));
    };
    if real.ends_with(PACKAGE_FILE) {
        return Ok(Source::Package(real));
    }
    if real.is_dir() {
        return Err(absence_in(&real, root));
    }
    let Some(prefix) = prefix_of_llvm_config(&real) else {
        let problem = "it is not an installation's own llvm-config";
        return Err(Absence::Nothing(problem.into()));
    };
    in_prefix(prefix).ok_or_else(|| absence_in(prefix, root))
}

/// The `llvm-config` that a location is, or that it has as a prefix.
pub(super) fn llvm_config_at(location: &Path) -> Option<PathBuf> {
    if location.is_file() && name_of(location).contains("llvm-config") {
        return Some(location.to_owned());
    }
    let program = location
        .join("bin")
        .join(format!("llvm-config{EXE_SUFFIX}"));
    if program.is_file() {
        Some(program)
    } else {
        None
    }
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
        let advice = if prefix.starts_with("/nix/store") {
            "name LLVM's `dev` output".into()
        } else {
            "install LLVM's development package".into()
        };
        return Absence::RuntimeOnly { problem, advice };
    }
    let problem = "it has no LLVMConfig.cmake in lib/cmake/llvm, lib64/cmake/llvm or share/llvm, \
                   and not both LLVM's headers and its libraries";
    Absence::Nothing(problem.into())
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
