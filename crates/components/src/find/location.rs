//! Finds the LLVM at one location, or says why there is none that can be used.

use std::env::consts::EXE_SUFFIX;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::fs::root::Root;
use crate::read::layout::{Layout, PACKAGE_FILE, bare_under, package_under};
use crate::read::open;
use crate::{Error, Llvm, Result, Version};

/// Why a location has no LLVM that can be used.
#[derive(Clone)]
pub(crate) enum Unusable {
    /// Nothing there looks like LLVM.
    Nothing(String),
    /// LLVM is there without its development files.
    RuntimeOnly { problem: String, advice: String },
}

impl Unusable {
    /// The same, with some words before its problem.
    pub fn after(mut self, start: &str) -> Self {
        let (Self::Nothing(problem) | Self::RuntimeOnly { problem, .. }) = &mut self;
        *problem = format!("{start} {problem}");
        self
    }
}

impl Display for Unusable {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Nothing(reason) => formatter.write_str(reason),
            Self::RuntimeOnly { problem, advice } => write!(formatter, "{problem}; {advice}"),
        }
    }
}

/// The paths that a pattern of a usual place stands for.
pub(super) fn expand(pattern: &Path, root: &Root) -> Vec<PathBuf> {
    let Some(start) = name_of(pattern).strip_suffix('*') else {
        return vec![root.reroot(pattern)];
    };
    let folder = pattern.parent().unwrap_or(Path::new(""));
    let mut names = root.list(folder, "");
    // Windows has `LLVM` and `llvm-19` alike.
    names.retain(|name| {
        name.get(..start.len())
            .is_some_and(|own| own.eq_ignore_ascii_case(start))
    });
    let names = names.into_iter();
    names.map(|name| root.reroot(&folder.join(name))).collect()
}

impl Llvm {
    /// Reads the LLVM at `location`: a prefix, a build tree, its CMake folder or the path of its
    /// `llvm-config`. [`Search`](crate::Search) finds one whose place is not known.
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        let location = location.as_ref();
        let root = Root::default();
        match layout_at(location, &root) {
            Ok(layout) => open::read(&layout, root),
            Err(unusable) => {
                let problem = format!("no usable LLVM at {}: {unusable}", location.display());
                Err(Error::not_found(problem))
            }
        }
    }
}

/// The installation that belongs to a prefix, a CMake folder or an `llvm-config`, by its place.
pub(crate) fn layout_at(location: &Path, root: &Root) -> Result<Layout, Unusable> {
    let in_prefix = |prefix: &Path| match package_under(prefix, root) {
        Some(package) => Some(Layout::Package(root.resolve(&package)?)),
        None => bare_under(prefix, root),
    };
    if !location.is_file()
        && let Some(layout) = in_prefix(location)
    {
        return Ok(layout);
    }
    let Some(real) = root.resolve(location) else {
        return Err(Unusable::Nothing("it does not exist".into()));
    };
    if real.ends_with(PACKAGE_FILE) {
        return Ok(Layout::Package(real));
    }
    if real.is_dir() {
        return Err(why_unusable(&real, root));
    }
    let Some(prefix) = prefix_of_llvm_config(&real) else {
        let problem = "it is not an installation's own llvm-config";
        return Err(Unusable::Nothing(problem.into()));
    };
    in_prefix(prefix).ok_or_else(|| why_unusable(prefix, root))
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
fn why_unusable(prefix: &Path, root: &Root) -> Unusable {
    let has = |file: &str| root.reach(&prefix.join(file)).is_some();
    if has("bin/LLVM-C.dll") || has("bin/clang.exe") {
        return Unusable::RuntimeOnly {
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
        return Unusable::RuntimeOnly { problem, advice };
    }
    let has_libllvm = !root.list(&prefix.join("lib"), "libLLVM").is_empty();
    if has("bin/llvm-ar") || has("bin/opt") || has_libllvm {
        let advice = if prefix.starts_with("/nix/store") {
            "name LLVM's `dev` output".into()
        } else {
            "install LLVM's development package".into()
        };
        return Unusable::RuntimeOnly { problem, advice };
    }
    let problem = "it has no LLVMConfig.cmake in lib/cmake/llvm, lib64/cmake/llvm or share/llvm, \
                   and not both LLVM's headers and its libraries";
    Unusable::Nothing(problem.into())
}

/// The 19 of `llvm-19` or `llvm@19`, for an installation whose files are too damaged to say.
pub(super) fn version_in_name(prefix: &Path) -> Option<Version> {
    let rest = name_of(prefix).trim_start_matches("llvm");
    rest.trim_start_matches(['-', '@']).parse().ok()
}

/// The last part of a path, or nothing if that is not text.
fn name_of(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    name.unwrap_or_default()
}
