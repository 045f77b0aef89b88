//! Microsoft's C runtimes. All the objects of a program must be compiled for the same one.

use std::fmt::{self, Display};

use memchr::memmem;

use crate::linking::files;
use crate::reading::text;
use crate::{Linkage, Llvm, Platform};

/// One of the four C runtimes of Microsoft's toolchain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CRuntime {
    /// Whether it is a part of the program, or a DLL.
    pub linkage: Linkage,
    /// Whether it is the one for debugging.
    pub is_debug: bool,
}

/// The compiler writes this into each object that uses the C++ library, and then `MD_` or the like.
const DEMAND: &[u8] = b"RuntimeLibrary=";

/// The first member of an archive starts well within this.
const SEARCHED_BYTES: usize = 4 << 20;

impl CRuntime {
    /// The compiler's flag, such as `/MD`.
    pub fn flag(self) -> &'static str {
        match (self.linkage, self.is_debug) {
            (Linkage::Static, false) => "/MT",
            (Linkage::Static, true) => "/MTd",
            (Linkage::Shared, false) => "/MD",
            (Linkage::Shared, true) => "/MDd",
        }
    }

    /// The value of `CMAKE_MSVC_RUNTIME_LIBRARY`, such as `MultiThreadedDLL`.
    pub fn cmake_name(self) -> &'static str {
        match (self.linkage, self.is_debug) {
            (Linkage::Static, false) => "MultiThreaded",
            (Linkage::Static, true) => "MultiThreadedDebug",
            (Linkage::Shared, false) => "MultiThreadedDLL",
            (Linkage::Shared, true) => "MultiThreadedDebugDLL",
        }
    }

    /// The one with this name in CMake, or with this flag. The flag may lack its `/`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        for linkage in [Linkage::Static, Linkage::Shared] {
            for is_debug in [false, true] {
                let runtime = Self { linkage, is_debug };
                if [runtime.cmake_name(), runtime.flag(), &runtime.flag()[1..]].contains(&name) {
                    return Some(runtime);
                }
            }
        }
        None
    }
}

impl Display for CRuntime {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.flag())
    }
}

/// The archives are believed before the package files, since they are what a linker checks.
pub(crate) fn of(llvm: &Llvm) -> Option<CRuntime> {
    if llvm.settings.platform != Platform::Msvc {
        return None;
    }
    let mut samples = ["demangle", "support"].into_iter();
    samples
        .find_map(|name| demanded_by(llvm, name))
        .or(llvm.settings.c_runtime)
}

fn demanded_by(llvm: &Llvm, component: &str) -> Option<CRuntime> {
    let file =
        files::file_of(llvm, llvm.components.library(component)?, Linkage::Static).ok()??;
    let bytes = text::read_start(&file.path?, SEARCHED_BYTES).ok()?;
    let rest = &bytes[memmem::find(&bytes, DEMAND)? + DEMAND.len()..];
    let flag = rest.split(|&byte| byte == b'_').next()?;
    CRuntime::named(str::from_utf8(flag).ok()?)
}
