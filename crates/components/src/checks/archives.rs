//! Checks what the archives are made of: machine code, the usual C++ library, and one release.

use std::collections::BTreeMap;
use std::path::Path;

use llvm_components_support::abridged;
use llvm_components_symbols::{Format, Reader, demangle};

use crate::graph::Id;
use crate::link::runtimes::uses_libcxx;
use crate::model::library_files;
use crate::symbols::libraries::{archive_of, defined_in, undefined_in};
use crate::symbols::qualified_name::qualified_name;
use crate::{Fault, Finding, Linkage, Llvm, Platform, Result};

/// An LLVM that was built with `-flto` has bitcode in its archives.
pub(crate) fn check_bitcode(llvm: &Llvm) -> Option<Finding> {
    let path = archive_of(llvm, llvm.components.library("support")?).ok()??;
    let producer = producer_of_bitcode(&path)?;
    let linker = match llvm.settings.platform {
        Platform::Msvc => "lld-link",
        _ => "clang and -fuse-ld=lld",
    };
    Some(Finding::minor(
        Fault::BitcodeArchives,
        format!(
            "the archives hold LLVM bitcode, which the system's linker rejects, as in {}",
            path.display()
        ),
        format!("link with {linker} of LLVM {producer} or later, or use --link-shared"),
    ))
}

/// `LLVMSupport` has a few members in assembly language, which are machine code in any build.
fn producer_of_bitcode(archive: &Path) -> Option<String> {
    const SAMPLE: usize = 8;
    let mut reader = Reader::open(archive).ok()?;
    for _ in 0..SAMPLE {
        let module = reader.next_module().ok()??;
        if module.format == Format::Bitcode {
            return module.producer.map(String::from);
        }
    }
    None
}

/// Only on Linux is libc++ not what a compiler takes by default.
pub(crate) fn check_libcxx(llvm: &Llvm) -> Option<Finding> {
    let triple = &llvm.settings.host_triple;
    let support = llvm.components.library("support")?;
    let file = library_files::file_of(llvm, support, Linkage::Static).ok()??;
    if !triple.contains("linux") || triple.contains("android") || !uses_libcxx(&file) {
        return None;
    }
    Some(Finding::minor(
        Fault::Libcxx,
        "this LLVM was built with libc++, and most compilers on Linux default to libstdc++",
        "compile and link with `clang++ -stdlib=libc++`; a C program needs -lc++",
    ))
}

/// An archive does not state its release. But archives of two releases do not fit together: each
/// uses some of LLVM's symbols that the other does not define.
pub(crate) fn check_one_release(llvm: &Llvm) -> Result<Option<Finding>> {
    let graph = &llvm.components.graph;
    let mut archives = Vec::new();
    for id in graph.ids() {
        match archive_of(llvm, id)? {
            Some(path) => archives.push((id, path)),
            // A component that is missing would explain any undefined symbol.
            None if graph[id].is_component() => return Ok(None),
            None => {}
        }
    }
    // Each of LLVM's symbols that is not defined, with an archive that uses it.
    let mut undefined: foldhash::HashMap<Vec<u8>, Id> = Default::default();
    for (id, path) in &archives {
        for name in undefined_in(path)? {
            if qualified_name(&String::from_utf8_lossy(&name)).first() == Some(&"llvm") {
                undefined.entry(name).or_insert(*id);
            }
        }
    }
    for (_, path) in &archives {
        defined_in(path, |name| _ = undefined.remove(name))?;
    }

    let mut by_user: BTreeMap<Id, Vec<Vec<u8>>> = BTreeMap::new();
    for (name, user) in undefined {
        by_user.entry(user).or_default().push(name);
    }
    // A package may use a template of LLVM's that another package, not installed, instantiates.
    by_user.retain(|&id, names| graph[id].package.is_none() || names.len() > 2);
    let Some(example) = by_user.values().next().and_then(|names| names.iter().min()) else {
        return Ok(None);
    };
    let users: Vec<&str> = by_user.keys().map(|&id| graph[id].name()).collect();
    let mut finding = Finding::fatal(
        Fault::MixedVersions,
        format!(
            "the archives are of different releases: none defines `{}` and other symbols for {}",
            demangle(&String::from_utf8_lossy(example)),
            abridged(&users, ", ", 3)
        ),
        "remove what is left of the other version, and install this one again",
    );
    finding.breaks_linking = by_user.keys().any(|&id| graph[id].is_component());
    Ok(Some(finding))
}
