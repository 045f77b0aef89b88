//! The CMake module that links components, and the variables that it sets.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;

use llvm_components_support::{cmake_quoted, with_forward_slashes};

use crate::{Llvm, Result};

/// The text of the CMake module that defines `llvm_components_link`.
pub const CMAKE_MODULE: &str = include_str!("link.cmake");

/// The programs whose paths the module gives, as `LLVM_COMPONENTS_LLVM_LINK` and the like.
const TOOLS: [&str; 9] = [
    "clang",
    "clang++",
    "llc",
    "llvm-ar",
    "llvm-as",
    "llvm-dis",
    "llvm-link",
    "llvm-tblgen",
    "opt",
];

impl Llvm {
    /// CMake code that sets LLVM's version, its tools' paths and the folders of its packages. It
    /// lists their names in `llvm_components_variables`, for [the module](CMAKE_MODULE). A project may
    /// keep a copy of that, so later releases keep these names.
    pub fn cmake_variables(&self) -> Result<String> {
        let installation = self.installation()?;
        let version = self.version();
        let bin = installation.bin_dir();
        let mut variables = vec![
            ("LLVM_PACKAGE_VERSION".to_owned(), version.to_string()),
            ("LLVM_VERSION_MAJOR".into(), version.major().to_string()),
            ("LLVM_VERSION_MINOR".into(), version.minor().to_string()),
            ("LLVM_VERSION_PATCH".into(), version.patch().to_string()),
            ("LLVM_TOOLS_BINARY_DIR".into(), with_forward_slashes(bin)),
        ];
        for tool in TOOLS {
            let name = format!(
                "LLVM_COMPONENTS_{}",
                tool.replace('-', "_").replace('+', "X").to_uppercase()
            );
            let names = [
                format!("{tool}{EXE_SUFFIX}"),
                format!("{tool}-{}{EXE_SUFFIX}", version.major()),
            ];
            let value = match names
                .map(|name| bin.join(name))
                .into_iter()
                .find(|file| file.is_file())
            {
                Some(file) => with_forward_slashes(&file),
                None => format!("{name}-NOTFOUND"),
            };
            variables.push((name, value));
        }
        for (name, folder) in self.cmake_package_folders() {
            variables.push((name, with_forward_slashes(folder)));
        }

        let mut code = String::new();
        for (name, value) in &variables {
            code += &format!("set({name} {})\n", cmake_quoted(value));
        }
        let names: Vec<&str> = variables.iter().map(|(name, _)| &**name).collect();
        code += &format!("set(llvm_components_variables {})\n", names.join(" "));
        let prefix = self
            .prefix_with_system_libraries()
            .map(with_forward_slashes);
        code += &format!(
            "set(llvm_components_prefix {})\n",
            cmake_quoted(&prefix.unwrap_or_default())
        );
        Ok(code)
    }

    /// `LLVM_DIR` and its like, for LLVM and for each known package that has been read.
    pub(super) fn cmake_package_folders(&self) -> Vec<(String, &Path)> {
        let mut all = vec![("LLVM", self.installation().ok())];
        for name in ["Clang", "LLD", "MLIR"] {
            all.push((
                name,
                self.package(name)
                    .and_then(|package| package.installation()),
            ));
        }
        let mut folders = Vec::new();
        for (name, installation) in all {
            if let Some(installation) = installation
                && installation.has_cmake_files()
            {
                folders.push((format!("{name}_DIR"), installation.cmake_dir()));
            }
        }
        folders
    }

    /// Its prefix, if that has zlib and the like itself, as conda's has. `find_package(LLVM)` looks
    /// for those, but not there.
    pub(super) fn prefix_with_system_libraries(&self) -> Option<&Path> {
        let installation = self.installation().ok()?;
        let prefix = installation.prefix();
        if installation.is_in_system_folder() || !prefix.join("include/zlib.h").is_file() {
            return None;
        }
        Some(prefix)
    }
}
