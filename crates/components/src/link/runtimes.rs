//! Tells which C runtime and which C++ library LLVM's archives were compiled for.

use memchr::memmem;

use crate::fs::text;
use crate::model::library_files;
use crate::{CRuntime, LibraryFile, LinkLine, Linkage, Llvm, Platform, SystemLibrary};

/// The compiler writes this into each object that uses the C++ library, and then `MD_` or the like.
const DEMAND: &[u8] = b"RuntimeLibrary=";

/// The first member of an archive starts well within this.
const SEARCHED_BYTES: usize = 4 << 20;

impl Llvm {
    /// The C runtime that its archives were compiled for. `None` unless it was built with MSVC.
    pub fn c_runtime(&self) -> Option<CRuntime> {
        if self.settings.platform != Platform::Msvc {
            return None;
        }
        // The archives are believed before the package files, since they are what a linker checks.
        let mut samples = ["demangle", "support"].into_iter();
        let demanded = samples.find_map(|name| demanded_by(self, name));
        demanded.or(self.settings.c_runtime)
    }

    /// The C++ library that a link of `line` must name unless a C++ compiler drives it. `None` if
    /// the line has only shared libraries, which bring their own.
    pub fn cxx_runtime(&self, line: &LinkLine) -> Option<SystemLibrary> {
        let mut archives: Vec<&LibraryFile> = line.libraries.iter().collect();
        archives.retain(|library| library.linkage == Linkage::Static);
        let support = archives.iter().find(|file| file.name == "LLVMSupport");
        let sample = support.or(archives.first())?;
        let triple = &self.settings.host_triple;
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
}

fn demanded_by(llvm: &Llvm, component: &str) -> Option<CRuntime> {
    let archive =
        library_files::path_of(llvm, llvm.components.library(component)?, Linkage::Static)
            .ok()??;
    let bytes = text::read_start(&archive, SEARCHED_BYTES).ok()?;
    let rest = &bytes[memmem::find(&bytes, DEMAND)? + DEMAND.len()..];
    let flag = rest.split(|&byte| byte == b'_').next()?;
    CRuntime::named(str::from_utf8(flag).ok()?)
}

/// [`Llvm::cxx_runtime`], unless the line has it already.
pub(crate) fn cxx_runtime_to_add(llvm: &Llvm, line: &LinkLine) -> Option<SystemLibrary> {
    llvm.cxx_runtime(line)
        .filter(|runtime| !line.system_libraries.contains(runtime))
}

/// An archive starts with the names of its symbols, and libc++'s are in `std::__1`.
pub(crate) fn uses_libcxx(archive: &LibraryFile) -> bool {
    let Some(path) = &archive.path else {
        return false;
    };
    let start = text::read_start(path, 1 << 16).unwrap_or_default();
    memmem::find(&start, b"NSt3__1").is_some()
}
