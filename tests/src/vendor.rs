//! Small installations for Windows and macOS, which real CMake and clang make from
//! `fixtures/vendor-llvm`.

use std::path::Path;
use std::process::Command;

use crate::{Real, fixture, run, scratch};

/// What such an installation is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vendor {
    /// Windows, with the C runtime as a DLL.
    Msvc,
    /// Windows, with the static C runtime for debugging.
    MsvcStaticDebug,
    /// macOS.
    Apple,
}

impl Vendor {
    /// Its triple.
    pub fn triple(self) -> &'static str {
        match self {
            Self::Apple => "arm64-apple-macosx14.0",
            _ => "x86_64-pc-windows-msvc",
        }
    }

    /// What clang needs to compile `llvm.h` as its libraries were.
    pub fn compile_flags(self) -> &'static str {
        match self {
            Self::Msvc => "-DRUNTIME='\"MD_DynamicRelease\"'",
            Self::MsvcStaticDebug => "-DRUNTIME='\"MTd_StaticDebug\"'",
            Self::Apple => "",
        }
    }

    fn settings(self) -> Vec<&'static str> {
        let windows = [
            "CMAKE_SYSTEM_NAME=Windows",
            "BUNDLED=zlibstatic.lib;zstd_static.lib",
            "IMPORT_LIBRARY=<TARGET_IMPLIB>",
        ];
        match self {
            Self::Msvc => [
                &windows[..],
                &["CMAKE_MSVC_RUNTIME_LIBRARY=MultiThreadedDLL"],
            ]
            .concat(),
            Self::MsvcStaticDebug => windows.into(),
            Self::Apple => vec!["CMAKE_SYSTEM_NAME=Darwin", "BUNDLED=libz.a;libzstd.a"],
        }
    }

    /// Builds it, and installs it under `prefix`.
    pub fn install(self, prefix: &Path) -> Real {
        let (_guard, build) = scratch();
        let tools = Real::newest();
        let mut cmake = Command::new("cmake");
        cmake
            .args(["-G", "Ninja", "-S"])
            .arg(fixture("vendor-llvm"));
        cmake.arg("-B").arg(&build);
        for (variable, tool) in [
            ("CXX_COMPILER", "clang++"),
            ("AR", "llvm-ar"),
            ("RANLIB", "llvm-ranlib"),
            ("RC_COMPILER", "llvm-rc"),
            ("INSTALL_NAME_TOOL", "llvm-install-name-tool"),
        ] {
            cmake.arg(format!("-DCMAKE_{variable}={}", tools.tool(tool).display()));
        }
        cmake.arg(format!("-DCMAKE_CXX_COMPILER_TARGET={}", self.triple()));
        cmake.arg(format!("-DCMAKE_CXX_FLAGS={}", self.compile_flags()));
        cmake.arg(format!("-DCMAKE_INSTALL_PREFIX={}", prefix.display()));
        cmake.args([
            "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
        ]);
        cmake.args(self.settings().iter().map(|setting| format!("-D{setting}")));
        run(&mut cmake).success();
        run(Command::new("ninja").arg("-C").arg(&build).arg("install")).success();
        Real {
            prefix: prefix.to_owned(),
            major: 19,
        }
    }
}
