//! Compiler flags for code that includes LLVM's headers.
//!
//! `llvm-config` has the language flags compiled in and no file records them, so here they follow
//! from the version.

use memchr::memmem;

use crate::reading::text;
use crate::{LibraryFile, LinkLine, Linkage, Llvm, Platform, Result, Settings, SystemLibrary};

pub(crate) fn for_c(llvm: &Llvm) -> Result<Vec<String>> {
    let mut flags = include_flags(llvm)?;
    flags.extend(llvm.settings.definitions.clone());
    Ok(flags)
}

pub(crate) fn for_cxx(llvm: &Llvm) -> Result<Vec<String>> {
    let settings = &llvm.settings;
    let mut flags = include_flags(llvm)?;
    let standard = cxx_standard(settings);
    flags.push(match settings.platform {
        Platform::Msvc => format!("-std:c++{standard}"),
        _ => format!("-std=c++{standard}"),
    });
    // This is the order of each release's `llvm-config`.
    if settings.version.major() >= 22 {
        flags.extend(settings.definitions.clone());
        flags.extend(language_flags(settings));
    } else {
        flags.extend(language_flags(settings));
        flags.extend(settings.definitions.clone());
    }
    Ok(flags)
}

pub(crate) fn cxx_standard(settings: &Settings) -> u8 {
    if settings.version.major() < 16 {
        14
    } else {
        17
    }
}

pub(crate) fn no_rtti_flag(platform: Platform) -> &'static str {
    match platform {
        Platform::Msvc => "/GR-",
        _ => "-fno-rtti",
    }
}

pub(crate) fn cxx_runtime(llvm: &Llvm, line: &LinkLine) -> Option<SystemLibrary> {
    let mut archives: Vec<&LibraryFile> = line.libraries.iter().collect();
    archives.retain(|library| library.linkage == Linkage::Static);
    let support = archives.iter().find(|file| file.name == "LLVMSupport");
    let sample = support.or(archives.first())?;
    let triple = &llvm.settings.host_triple;
    let name = match line.platform {
        Platform::Msvc => return None,
        Platform::Apple => "c++",
        _ if triple.contains("android") => "c++_shared",
        _ if triple.contains("freebsd") || triple.contains("openbsd") => "c++",
        _ if uses_libcxx(sample) => "c++",
        _ => "stdc++",
    };
    Some(SystemLibrary::Name(name.into()))
}

/// An archive starts with the names of its symbols, and libc++'s are in `std::__1`.
fn uses_libcxx(archive: &LibraryFile) -> bool {
    let Some(path) = &archive.path else {
        return false;
    };
    let start = text::read_start(path, 1 << 16).unwrap_or_default();
    memmem::find(&start, b"NSt3__1").is_some()
}

fn include_flags(llvm: &Llvm) -> Result<Vec<String>> {
    let mut flags = Vec::new();
    for folder in llvm.installation()?.include_dirs() {
        flags.push(format!("-I{}", folder.display()));
    }
    Ok(flags)
}

fn language_flags(settings: &Settings) -> Vec<String> {
    let mut flags = Vec::new();
    if !settings.exceptions && settings.platform == Platform::Msvc {
        flags.push("/EHs-c-");
    } else if !settings.exceptions {
        flags.push("-fno-exceptions");
        if !settings.unwind_tables {
            flags.extend(["-fno-unwind-tables", "-fno-asynchronous-unwind-tables"]);
        } else if (17..22).contains(&settings.version.major()) {
            flags.push("-funwind-tables");
        }
    }
    if !settings.rtti {
        flags.push(no_rtti_flag(settings.platform));
    }
    flags.into_iter().map(String::from).collect()
}
