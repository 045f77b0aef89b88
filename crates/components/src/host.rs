//! What differs by the machine that this program runs on. An installation's own platform is in
//! `platform/`.

use std::path::{Path, PathBuf};

/// Prefixes of distributions, Homebrew, MacPorts and the BSDs. A last `*` matches any ending.
pub(crate) const UNIX_PLACES: [&str; 11] = [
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

/// Each is a variable that names a folder, and a pattern inside that folder.
const WINDOWS_PLACES: [(&str, &str); 12] = [
    ("ProgramFiles", "LLVM*"),
    ("ProgramFiles", "clang+llvm*"),
    ("ProgramFiles(x86)", "LLVM*"),
    ("SystemDrive", "LLVM*"),
    ("SystemDrive", "clang+llvm*"),
    ("SystemDrive", "msys64/ucrt64"),
    ("SystemDrive", "msys64/clang64"),
    ("SystemDrive", "msys64/clangarm64"),
    ("SystemDrive", "msys64/mingw64"),
    ("USERPROFILE", "scoop/apps/llvm/current"),
    ("VCPKG_ROOT", "installed/*"),
    ("CONDA_PREFIX", "Library"),
];

/// The patterns of the places where this machine usually has an LLVM.
pub(crate) fn usual_places(mut variable: impl FnMut(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
    let mut places = Vec::new();
    if !cfg!(windows) {
        places.extend(UNIX_PLACES.map(PathBuf::from));
        places.extend(variable("CONDA_PREFIX"));
        return places;
    }
    for (name, pattern) in WINDOWS_PLACES {
        if let Some(folder) = variable(name) {
            // Without the slash, `C:` would mean the current folder of that drive.
            places.push(tidy(format!("{}/{pattern}", folder.display())));
        }
    }
    places
}

/// Where programs keep a user's data. `variable` gives the folder that a variable names.
pub(crate) fn data_folder(mut variable: impl FnMut(&str) -> Option<PathBuf>) -> Option<PathBuf> {
    if cfg!(windows) {
        return variable("LOCALAPPDATA");
    }
    // macOS's own place has a space in it, which a link line could not hold unquoted.
    variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")))
}

/// A path with this machine's separator throughout, and none doubled.
pub(crate) fn tidy(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().components().collect()
}

/// Paths as the words of a command line.
pub(crate) fn as_words<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<String> {
    let words = paths.into_iter().map(|path| path.display().to_string());
    words.collect()
}

/// Whether a shell would take this file for a program.
pub(crate) fn is_executable(file: &Path) -> bool {
    #[cfg(unix)]
    return file.metadata().is_ok_and(|metadata| {
        std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o111 != 0
    });
    #[cfg(not(unix))]
    return file.is_file();
}

/// Makes a symbolic link to a folder.
#[cfg(feature = "llvm-config")]
pub(crate) fn link_folder(target: &Path, link: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, link);
}
