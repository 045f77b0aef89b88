//! Microsoft's C runtimes. All the objects of a program must be compiled for the same one.

use std::fmt::{self, Display};

use crate::Linkage;

/// One of the four C runtimes of Microsoft's toolchain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CRuntime {
    /// Whether it is a part of the program, or a DLL.
    pub linkage: Linkage,
    /// Whether it is the one for debugging.
    pub is_debug: bool,
}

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
