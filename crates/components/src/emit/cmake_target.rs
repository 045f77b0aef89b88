//! A link line as a CMake target.

use llvm_components_support::{cmake_quoted, with_forward_slashes};

use super::package_name::check_package_name;
use crate::link::compile_flags::cxx_standard;
use crate::link::line::{NO_RELAX, run_path_flags};
use crate::link::runtimes::cxx_runtime_to_add;
use crate::{ConfigValue, LinkLine, Llvm, Platform, Result, SystemLibrary, host};

impl Llvm {
    /// CMake code that defines the `INTERFACE` target `name`, which links `line`. It needs
    /// CMake 3.13.
    pub fn cmake_target(&self, line: &LinkLine, name: &str) -> Result<String> {
        check_package_name(name)?;
        let settings = self.settings();
        self.installation()?;
        self.check(&[
            ConfigValue::IncludeDirs,
            ConfigValue::Definitions,
            ConfigValue::Rtti,
        ])?;
        let properties = [
            ("INCLUDE_DIRECTORIES", host::as_words(&line.include_dirs)),
            ("COMPILE_OPTIONS", settings.definitions.clone()),
            ("LINK_DIRECTORIES", host::as_words(&line.search_dirs)),
            ("LINK_OPTIONS", link_options(line)),
            ("LINK_LIBRARIES", link_libraries(self, line)),
        ];

        let mut code = format!("# Made by llvm-components from LLVM {}.\n", self.version());
        // No target can pass a C runtime on to its users, so it is set for the targets that follow,
        // as LLVM's own package does.
        if let Some(runtime) = self.c_runtime() {
            code += "# LLVM's archives demand this C runtime. It takes policy CMP0091, from CMake 3.15.\n";
            code += &format!("set(CMAKE_MSVC_RUNTIME_LIBRARY {})\n", runtime.cmake_name());
        }
        code += &format!("if(NOT TARGET {name})\n");
        code += &format!("  add_library({name} INTERFACE IMPORTED)\n");
        for (property, items) in properties {
            if items.is_empty() {
                continue;
            }
            code += &format!("  set_property(TARGET {name} PROPERTY INTERFACE_{property}");
            for item in items {
                code += &format!("\n    {}", quoted(&item));
            }
            code += ")\n";
        }
        // A project in C alone must not be asked for C++ features.
        code += "  if(CMAKE_CXX_COMPILER_LOADED)\n";
        let standard = cxx_standard(settings);
        code += &format!("    target_compile_features({name} INTERFACE cxx_std_{standard})\n");
        // CMake compiles a shared library's sources as position-independent by itself.
        let mut cxx_flags = line.artifact.cxx_flags(line.platform).to_vec();
        if !settings.rtti {
            cxx_flags.push(match line.platform {
                // Clang builds for this platform with either kind of command line.
                Platform::Msvc => "$<IF:$<BOOL:${MSVC}>,/GR-,-fno-rtti>",
                _ => "-fno-rtti",
            });
        }
        for flag in cxx_flags {
            let option = format!("$<$<COMPILE_LANGUAGE:CXX>:{flag}>");
            code += &format!("    target_compile_options({name} INTERFACE {option})\n");
        }
        code += "  endif()\nendif()\n";
        Ok(code)
    }
}

/// With `LINKER:`, a flag for Microsoft's linker reaches it through any compiler.
fn link_options(line: &LinkLine) -> Vec<String> {
    let mut options = line.options.clone();
    if line.needs_no_relax {
        options.push(NO_RELAX.to_owned());
    }
    for folder in &line.run_paths {
        let flags = run_path_flags(std::slice::from_ref(folder), line.platform);
        options.push(match &flags[..] {
            [flag] => flag.clone(),
            // CMake would take a repeated `-Xlinker` for a copy, and drop it.
            flags => format!(
                "SHELL:{}",
                flags.iter().map(shell_quoted).collect::<Vec<_>>().join(" ")
            ),
        });
    }
    for library in &line.system_libraries {
        if let SystemLibrary::Flag(flag) = library
            && line.platform == Platform::Msvc
        {
            options.push(format!("LINKER:{flag}"));
        }
    }
    options
}

/// One word as CMake's `SHELL:` reads it.
fn shell_quoted(word: impl AsRef<str>) -> String {
    let escaped = word.as_ref().replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{escaped}\"")
}

fn link_libraries(llvm: &Llvm, line: &LinkLine) -> Vec<String> {
    let mut items = Vec::new();
    for library in &line.libraries {
        if let Some(flag) = line.hiding_flag(library) {
            items.push(flag);
        } else if let Some(path) = &library.path {
            items.push(path.display().to_string());
        }
    }
    let runtime = cxx_runtime_to_add(llvm, line);
    for library in line.system_libraries.iter().chain(&runtime) {
        match library {
            SystemLibrary::Name(name) => items.push(name.clone()),
            SystemLibrary::Flag(_) if line.platform == Platform::Msvc => {}
            other => items.push(other.flags(line.platform).join(" ")),
        }
    }
    items
}

/// One item of a property, in which neither a variable nor a generator expression is evaluated.
fn quoted(item: &str) -> String {
    // `$<1:$>` gives a `$` only after generator expressions have been looked for.
    let text = with_forward_slashes(item.as_ref()).replace("$<", "$<1:$><");
    cmake_quoted(&text)
}
