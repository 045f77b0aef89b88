//! The system libraries of a bare installation, from the symbols that its archives leave undefined.

use crate::model::system_folders::SystemFolders;
use crate::symbols::libraries::{archive_of, foreign_symbols};
use crate::{Linkage, Llvm, Platform, Result};

/// Each is a component, the start of a symbol, and the library that has it as CMake names it. They
/// are in `llvm-config`'s order.
const BY_SYMBOL: [(&str, &str, &str); 10] = [
    ("support", "Z3_", "z3"),
    ("support", "compress2", "ZLIB::ZLIB"),
    ("support", "ZSTD_", "zstd::libzstd_shared"),
    ("support", "setupterm", "Terminfo::terminfo"),
    ("windowsmanifest", "xml", "LibXml2::LibXml2"),
    ("interpreter", "ffi_", "FFI::ffi"),
    ("lineeditor", "el_", "LibEdit::LibEdit"),
    ("debuginfod", "curl_", "CURL::libcurl"),
    ("http", "curl_", "CURL::libcurl"),
    ("exegesis", "pfm_", "pfm"),
];

pub(super) fn add(llvm: &mut Llvm) -> Result<()> {
    if let Some(support) = llvm.components.library("support") {
        let mut entries = of_platform(llvm).to_vec();
        // Since 2.34, glibc has its threads in the C library itself.
        if llvm.settings.host_triple.contains("linux") && system_file(llvm, "pthread").is_none() {
            entries.retain(|&entry| entry != "-lpthread");
        }
        llvm.components.graph[support].system = entries.into_iter().map(String::from).collect();
    }
    for rows in BY_SYMBOL.chunk_by(|one, other| one.0 == other.0) {
        let Some(id) = llvm.components.library(rows[0].0) else {
            continue;
        };
        let Some(archive) = archive_of(llvm, id)? else {
            continue;
        };
        let symbols = foreign_symbols(&archive)?;
        for (_, start, entry) in rows {
            // Mach-O puts an underscore before every name.
            let mut names = symbols.iter().map(|name| name.trim_start_matches('_'));
            if names.any(|name| name.starts_with(start)) {
                let mut entry = (*entry).to_owned();
                // LLVM's build records this one by its path.
                if entry == "z3" {
                    entry = system_file(llvm, "z3").unwrap_or(entry);
                }
                llvm.components.graph[id].system.push(entry);
            }
        }
    }
    Ok(())
}

/// The shared library of this name in the system's folders.
fn system_file(llvm: &Llvm, name: &str) -> Option<String> {
    let installation = llvm.installation.as_ref()?;
    let file_name = llvm.settings.platform.file_name(name, Linkage::Shared);
    for folder in SystemFolders::new(installation, &llvm.settings).of_system() {
        let path = folder.join(&file_name);
        if installation.root.reach(&path).is_some() {
            return path.into_os_string().into_string().ok();
        }
    }
    None
}

/// What `LLVMSupport` takes from the system in every build.
fn of_platform(llvm: &Llvm) -> &'static [&'static str] {
    let triple = &llvm.settings.host_triple;
    match llvm.settings.platform {
        Platform::Unix if triple.contains("android") => &["dl", "m"],
        Platform::Unix if triple.contains("linux") => &["rt", "dl", "-lpthread", "m"],
        Platform::Unix => &["execinfo", "-lpthread", "m"],
        Platform::Apple => &["m"],
        Platform::MinGw | Platform::Msvc => &[
            "psapi", "shell32", "ole32", "uuid", "advapi32", "ws2_32", "ntdll",
        ],
    }
}
