//! Libraries from outside LLVM, as CMake writes them and as a linker takes them.

use std::path::Path;

use crate::platform::{file_name_in, library_name};
use crate::{Platform, SystemLibrary};

/// These come with the compiler or the C library, in places that only the compiler knows.
pub(crate) const OF_TOOLCHAIN: [&str; 9] = [
    "c", "m", "dl", "rt", "pthread", "atomic", "execinfo", "stdc++", "c++",
];

/// The meaning of one entry in a library's CMake link list.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum SystemEntry<'a> {
    /// A library that a CMake package finds under any of these names. The first is the usual one.
    Package(Vec<String>),
    /// The same, where LLVM was built with its archive, as for `zstd::libzstd_static`.
    StaticPackage(Vec<String>),
    /// A file on the machine that built LLVM.
    Recorded(&'a Path),
    /// A folder to search.
    Folder(&'a Path),
    Plain(SystemLibrary),
}

impl<'a> SystemEntry<'a> {
    /// `None` for an entry that has no library.
    pub fn parse(entry: &'a str, platform: Platform) -> Option<Self> {
        if let Some(name) = entry.strip_prefix("-framework ") {
            return Some(Self::framework(name));
        }
        if let Some(path) = entry.strip_suffix(".framework") {
            return Some(Self::framework(file_name_in(path)));
        }
        if entry == "-pthread" {
            return Some(Self::named("pthread"));
        }
        // Microsoft's linker has other flags that start so, such as `-LTCG`.
        if let Some(folder) = entry.strip_prefix("-L")
            && platform != Platform::Msvc
        {
            return Some(Self::Folder(Path::new(folder)));
        }
        // `-l:FILE` names one exact file, and is passed on as a flag.
        if let Some(name) = entry.strip_prefix("-l")
            && !name.starts_with(':')
        {
            return Some(Self::named(name));
        }
        if entry.starts_with('-') {
            return Some(Self::Plain(SystemLibrary::Flag(entry.to_owned())));
        }
        if entry.contains(['/', '\\']) {
            return Some(Self::Recorded(Path::new(entry)));
        }
        match entry.rsplit_once("::") {
            Some((_, target)) if target.to_ascii_lowercase().ends_with("static") => {
                let mut names = package_names(target, platform)?;
                // Microsoft's toolchain has one suffix for both kinds, and the name tells them
                // apart.
                names.sort_by_key(|name| !name.ends_with("static") && name != "libxml2s");
                Some(Self::StaticPackage(names))
            }
            Some((_, target)) => package_names(target, platform).map(Self::Package),
            None if entry.ends_with(".a") && !entry.ends_with(".dll.a") => {
                let name = library_name(entry).unwrap_or(entry);
                Some(Self::StaticPackage(vec![name.to_owned()]))
            }
            None => Some(Self::named(entry)),
        }
    }

    fn named(name: &str) -> Self {
        let name = library_name(name).unwrap_or(name);
        Self::Plain(SystemLibrary::Name(name.to_owned()))
    }

    fn framework(name: &str) -> Self {
        Self::Plain(SystemLibrary::Framework(name.trim().to_owned()))
    }

    /// How to link it when nothing is known of the disk.
    pub fn by_name(&self) -> Option<SystemLibrary> {
        match self {
            Self::Plain(library) => Some(library.clone()),
            _ => self.link_name().map(SystemLibrary::Name),
        }
    }

    /// The names under which a linker might find it, the usual one first.
    pub fn link_names(&self) -> Vec<String> {
        match self {
            Self::Package(names) | Self::StaticPackage(names) => names.clone(),
            _ => Vec::from_iter(self.link_name()),
        }
    }

    /// What would follow `-l`, if it is a library that a linker can look up.
    pub fn link_name(&self) -> Option<String> {
        match self {
            Self::Package(names) | Self::StaticPackage(names) => names.first().cloned(),
            Self::Recorded(path) => {
                let file = file_name_in(path.to_str()?);
                Some(library_name(file).unwrap_or(file).to_owned())
            }
            Self::Plain(SystemLibrary::Name(name)) => Some(name.clone()),
            Self::Plain(_) | Self::Folder(_) => None,
        }
    }
}

/// The library behind an imported target such as the `libzstd_shared` of `zstd::libzstd_shared`.
fn package_names(target: &str, platform: Platform) -> Option<Vec<String>> {
    let target = target.to_ascii_lowercase();
    let bare = target
        .trim_start_matches("lib")
        .trim_end_matches("shared")
        .trim_end_matches("static")
        .trim_end_matches(['_', '-']);
    let names: &[&str] = match (bare, platform) {
        // The first is only headers, and Windows needs nothing for the second.
        ("httplib", _) | ("threads", Platform::Msvc) => return None,
        ("threads", _) => &["pthread"],
        ("zlib", Platform::Msvc) => &["zlib", "z", "zlibstatic"],
        ("zlib", _) => &["z"],
        ("zstd", Platform::Msvc) => &["zstd", "zstd_static"],
        ("xml2", Platform::Msvc) => &["libxml2", "xml2", "libxml2s"],
        ("terminfo", Platform::Apple) => &["curses"],
        ("terminfo", _) => &["tinfo", "terminfo", "curses", "ncurses", "ncursesw"],
        _ => &[bare],
    };
    Some(names.iter().map(|&name| name.to_owned()).collect())
}

/// The development package of a library on Debian and Ubuntu.
pub(crate) fn debian_package(library: &str) -> String {
    match library {
        "z" => "zlib1g-dev".into(),
        "tinfo" | "termcap" => "libncurses-dev".into(),
        "pfm" => "libpfm4-dev".into(),
        "curl" => "libcurl4-openssl-dev".into(),
        "icui18n" | "icuuc" | "icudata" => "libicu-dev".into(),
        other => format!("lib{other}-dev"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_become_linker_words() {
        for (entry, words) in [
            ("ZLIB::ZLIB", "-lz"),
            ("zstd::libzstd_static", "-lzstd"),
            ("LibXml2::LibXml2", "-lxml2"),
            ("LibXml2::LibXml2Static", "-lxml2"),
            ("ZLIB::ZLIBSTATIC", "-lz"),
            ("CURL::libcurl", "-lcurl"),
            ("FFI::ffi_static", "-lffi"),
            ("Future::LibNew", "-lnew"),
            ("-pthread", "-lpthread"),
            ("-llibxml2.tbd", "-lxml2"),
            ("/gone/libzstd.so.1.5.7", "-lzstd"),
            ("D:\\a\\libz.dll.a", "-lz"),
            (
                "/System/Library/Frameworks/CoreServices.framework",
                "-framework CoreServices",
            ),
            ("-Wl,--as-needed", "-Wl,--as-needed"),
        ] {
            let library = SystemEntry::parse(entry, Platform::Unix)
                .unwrap()
                .by_name()
                .unwrap();
            assert_eq!(library.flags(Platform::Unix).join(" "), words);
        }
    }
}
