//! What CMake would know of a C++ project for an LLVM's machine, with that platform's usual
//! compiler.

use crate::Platform;
use crate::platform::{Machine, System};

/// CMake does not set these unless a project or its user does.
const UNSET: [&str; 8] = [
    "CMAKE_CROSSCOMPILING",
    "CMAKE_FIND_PACKAGE_PREFER_CONFIG",
    "CMAKE_IMPORT_FILE_VERSION",
    "CMAKE_MODULE_PATH",
    "CMAKE_MSVC_RUNTIME_LIBRARY",
    "CMAKE_PREFIX_PATH",
    "CMAKE_SYSROOT",
    "CMAKE_TOOLCHAIN_FILE",
];

/// Conditions on CMake's version ask for a new enough one.
const VERSION: &str = "4.0.0";

#[derive(Clone, Debug)]
pub(crate) struct Toolchain {
    platform: Platform,
    system: System,
}

impl Toolchain {
    pub fn of(triple: &str) -> Self {
        Self {
            platform: Platform::of(triple),
            system: Machine::of(triple).system,
        }
    }

    pub fn compiler_id(&self) -> &'static str {
        match (self.platform, &self.system) {
            (Platform::Msvc, _) => "MSVC",
            (Platform::Apple, _) => "AppleClang",
            (_, System::Android | System::FreeBsd | System::OpenBsd) => "Clang",
            _ => "GNU",
        }
    }

    /// `CMAKE_SYSTEM_NAME`, if it is known.
    pub fn system_name(&self) -> Option<&'static str> {
        Some(match self.system {
            System::Linux => "Linux",
            System::Android => "Android",
            System::FreeBsd => "FreeBSD",
            System::NetBsd => "NetBSD",
            System::OpenBsd => "OpenBSD",
            System::MacOs => "Darwin",
            System::Ios => "iOS",
            System::Windows => "Windows",
            System::Other(_) => return None,
        })
    }

    /// The value of a variable that no file has set. The error is for one that only CMake knows.
    pub fn variable(toolchain: Option<&Self>, name: &str) -> Result<Option<&'static str>, ()> {
        let on_if = |is_on: fn(&Self) -> bool| {
            let is_on = is_on(toolchain.ok_or(())?);
            Ok(if is_on { Some("1") } else { None })
        };
        match name {
            "WIN32" => on_if(|one| one.system == System::Windows),
            "UNIX" => on_if(|one| one.system != System::Windows),
            "LINUX" => on_if(|one| one.system == System::Linux),
            "ANDROID" => on_if(|one| one.system == System::Android),
            "IOS" => on_if(|one| one.system == System::Ios),
            "APPLE" => on_if(|one| one.platform == Platform::Apple),
            "MSVC" => on_if(|one| one.platform == Platform::Msvc),
            "MINGW" => on_if(|one| one.platform == Platform::MinGw),
            "CMAKE_SYSTEM_NAME" => toolchain.and_then(Self::system_name).map(Some).ok_or(()),
            "CMAKE_C_COMPILER_ID" | "CMAKE_CXX_COMPILER_ID" => {
                Ok(Some(toolchain.ok_or(())?.compiler_id()))
            }
            "CMAKE_BUILD_TYPE" => Ok(Some("")),
            "CMAKE_VERSION" => Ok(Some(VERSION)),
            _ if UNSET.contains(&name) => Ok(None),
            _ if name.starts_with("CMAKE_") || name.starts_with("MSVC_") || name == "BSD" => {
                Err(())
            }
            _ => Ok(None),
        }
    }
}
