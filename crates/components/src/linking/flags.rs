//! Compiler flags for code that includes LLVM's headers.
//!
//! `llvm-config` has the language flags compiled in and no file records them, so here they follow
//! from the version.

use std::path::PathBuf;

use memchr::memmem;

use super::files;
use crate::names::distinct;
use crate::names::graph::Id;
use crate::reading::{packages, text};
use crate::{
    Artifact, Error, ErrorKind, LibraryFile, LinkLine, Linkage, Llvm, Platform, Result, Setting,
    Settings, SystemLibrary,
};

/// The folders of the headers for code that uses these libraries. A package's come before LLVM's.
pub(crate) fn include_dirs(llvm: &Llvm, libraries: &[Id]) -> Vec<PathBuf> {
    let of_llvm = llvm.installation.iter().flat_map(|one| one.include_dirs());
    let of_llvm: Vec<PathBuf> = of_llvm.cloned().collect();
    let mut folders = Vec::new();
    for package in llvm.packages_of(libraries) {
        let own = package
            .installation
            .iter()
            .flat_map(|one| one.include_dirs());
        folders.extend(own.filter(|folder| !of_llvm.contains(folder)).cloned());
    }
    [distinct(folders), of_llvm].concat()
}

/// The folder of the headers and the run-time libraries that are a part of Clang.
pub(crate) fn clang_resource_dir(llvm: &Llvm) -> Result<PathBuf> {
    llvm.installation()?;
    let (llvm, errors) = packages::those(llvm, |name| name == "clang");
    if let Some(error) = errors.into_iter().next() {
        return Err(error);
    }
    let Some(installation) = llvm.package("Clang").and_then(|clang| clang.installation()) else {
        return Err(packages::not_installed(
            &llvm,
            "Clang",
            "the resource folder",
        ));
    };
    let mut folders = vec![
        installation.lib_dir().to_owned(),
        installation.prefix().join("lib"),
    ];
    // Nix has it beside the libraries, in a prefix of their own.
    if let Some(id) = llvm.components.library("clangbasic")
        && let Some(LibraryFile {
            path: Some(path), ..
        }) = files::file_of(&llvm, id, Linkage::Shared)?
    {
        folders.push(path.with_file_name(""));
    }
    // Up to release 15, its name is the whole version.
    let version = llvm.version();
    let major = version.major();
    let names = [
        major.to_string(),
        format!("{major}.{}.{}", version.minor(), version.patch()),
    ];
    for folder in &folders {
        for name in &names {
            let resources = folder.join("clang").join(name);
            if installation
                .root
                .reach(&resources.join("include"))
                .is_some()
            {
                return Ok(installation.root.reach(&resources).unwrap_or(resources));
            }
        }
    }
    let problem = format!("{} has no clang/{major}/include", folders[0].display());
    Err(
        Error::new(ErrorKind::MissingPackage, problem).advise_below(format!(
            "install Clang's own headers (libclang-common-{major}-dev on Debian and Ubuntu)"
        )),
    )
}

pub(crate) fn for_c(
    llvm: &Llvm,
    include_dirs: &[PathBuf],
    artifact: Artifact,
) -> Result<Vec<String>> {
    llvm.check(&[Setting::IncludeDirs, Setting::Definitions])?;
    let mut flags = include_flags(include_dirs);
    flags.extend(llvm.settings.definitions.clone());
    flags.extend(owned(artifact.c_flags(llvm.settings.platform)));
    Ok(flags)
}

/// What C++ flags are made from.
pub(crate) const CXX_SETTINGS: [Setting; 4] = [
    Setting::IncludeDirs,
    Setting::Definitions,
    Setting::Rtti,
    Setting::Exceptions,
];

pub(crate) fn for_cxx(
    llvm: &Llvm,
    include_dirs: &[PathBuf],
    artifact: Artifact,
) -> Result<Vec<String>> {
    llvm.check(&CXX_SETTINGS)?;
    let settings = &llvm.settings;
    let mut flags = include_flags(include_dirs);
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
    flags.extend(owned(artifact.c_flags(settings.platform)));
    flags.extend(owned(artifact.cxx_flags(settings.platform)));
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

/// [`cxx_runtime`], unless the line has it already.
pub(crate) fn cxx_runtime_to_add(llvm: &Llvm, line: &LinkLine) -> Option<SystemLibrary> {
    cxx_runtime(llvm, line).filter(|runtime| !line.system_libraries.contains(runtime))
}

/// An archive starts with the names of its symbols, and libc++'s are in `std::__1`.
pub(crate) fn uses_libcxx(archive: &LibraryFile) -> bool {
    let Some(path) = &archive.path else {
        return false;
    };
    let start = text::read_start(path, 1 << 16).unwrap_or_default();
    memmem::find(&start, b"NSt3__1").is_some()
}

fn include_flags(folders: &[PathBuf]) -> Vec<String> {
    let flag = |folder: &PathBuf| format!("-I{}", folder.display());
    folders.iter().map(flag).collect()
}

fn language_flags(settings: &Settings) -> Vec<String> {
    let mut flags = Vec::new();
    if settings.platform == Platform::Msvc {
        flags.push(if settings.exceptions {
            "/EHsc"
        } else {
            "/EHs-c-"
        });
        flags.push(if settings.rtti { "/GR" } else { "/GR-" });
        return owned(&flags);
    }
    if !settings.exceptions {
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
    owned(&flags)
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
