//! How each platform names library files and linker flags. An installation's triple decides, never
//! the running machine.

use std::fmt::{self, Display};
use std::path::Path;

/// Whether a library is an archive or is loaded at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// An archive.
    Static,
    /// A shared library.
    Shared,
}

impl Display for Linkage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Static => "static",
            Self::Shared => "shared",
        })
    }
}

/// A family of systems that name their libraries alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Platform {
    /// Linux, the BSDs and other ELF systems.
    Unix,
    /// macOS and its relatives.
    Apple,
    /// Windows with a GNU toolchain, or Cygwin.
    MinGw,
    /// Windows with Microsoft's toolchain.
    Msvc,
}

impl Platform {
    /// The platform of a target triple, in LLVM's or Rust's spelling.
    pub fn of(triple: &str) -> Self {
        let has = |start: &str| {
            let mut after_architecture = triple.split('-').skip(1);
            after_architecture.any(|part| part.starts_with(start))
        };
        let windows = has("windows") || has("win32");
        if has("mingw") || has("cygwin") || (windows && (has("gnu") || has("cygnus"))) {
            Self::MinGw
        } else if windows {
            Self::Msvc
        } else if has("apple") || has("darwin") {
            Self::Apple
        } else {
            Self::Unix
        }
    }

    /// The file that a linker takes for the library `name`. For a DLL that is its import library.
    pub fn file_name(self, name: &str, linkage: Linkage) -> String {
        let (prefix, suffix) = match (self, linkage) {
            (Self::Msvc, _) => ("", ".lib"),
            (_, Linkage::Static) => ("lib", ".a"),
            (Self::Unix, Linkage::Shared) => ("lib", ".so"),
            (Self::Apple, Linkage::Shared) => ("lib", ".dylib"),
            (Self::MinGw, Linkage::Shared) => ("lib", ".dll.a"),
        };
        [prefix, name, suffix].concat()
    }

    /// The flag that makes the linker look in `folder`.
    pub fn search_flag(self, folder: &Path) -> String {
        match self {
            Self::Msvc => format!("-LIBPATH:{}", folder.display()),
            _ => format!("-L{}", folder.display()),
        }
    }

    /// Its name in JSON, such as `msvc`.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Unix => "unix",
            Self::Apple => "apple",
            Self::MinGw => "mingw",
            Self::Msvc => "msvc",
        }
    }
}

/// The last part of a path of any platform.
pub(crate) fn file_name_in(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The name to link a library file by: `zstd` for `libzstd.so.1.5.7`. `None` if `file_name` has no
/// library's suffix.
pub(crate) fn library_name(file_name: &str) -> Option<&str> {
    if let Some(name) = file_name.strip_suffix(".lib") {
        return Some(name);
    }
    // Apple puts a version before the suffix, and others put it after.
    let stem = match without_suffix(file_name, &[".dylib", ".tbd"]) {
        Some(stem) => without_version(stem),
        None => without_suffix(without_version(file_name), &[".so", ".dll.a", ".a"])?,
    };
    Some(stem.strip_prefix("lib").unwrap_or(stem))
}

fn without_suffix<'a>(name: &'a str, suffixes: &[&str]) -> Option<&'a str> {
    suffixes.iter().find_map(|suffix| name.strip_suffix(suffix))
}

fn without_version(mut name: &str) -> &str {
    while let Some((rest, last)) = name.rsplit_once('.')
        && last.bytes().all(|byte| byte.is_ascii_digit())
    {
        name = rest;
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_names_give_link_names() {
        for (file, name) in [
            ("libxml2.tbd", Some("xml2")),
            ("libzstd.so.1.5.7", Some("zstd")),
            ("zstd.so.1.5.7", Some("zstd")),
            ("libzstd.1.5.7.dylib", Some("zstd")),
            ("libz3.so", Some("z3")),
            ("libpython3.11.so", Some("python3.11")),
            ("libz.dll.a", Some("z")),
            ("libxml2s.lib", Some("libxml2s")),
            ("ws2_32", None),
        ] {
            assert_eq!(library_name(file), name, "{file}");
        }
    }
}
