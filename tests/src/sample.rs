//! Small installations for platforms and faults that this machine does not have. Their libraries
//! are empty files.

use std::path::{Path, PathBuf};

use crate::{Outcome, Real, read, write};

/// What a small installation says about itself.
pub struct Sample {
    /// Its version, as written.
    pub version: &'static str,
    /// The machine that it is for.
    pub triple: &'static str,
    /// Its native target, which is built beside X86.
    pub native: &'static str,
    /// What `LLVMSupport` links from outside, as a CMake list.
    pub system: String,
    /// Further lines of `LLVMConfig.cmake`, which override the others.
    pub settings: &'static str,
    /// The prefix and the suffix of an archive's name.
    pub archive: (&'static str, &'static str),
    /// Further files in `lib`.
    pub files: &'static [&'static str],
}

impl Default for Sample {
    fn default() -> Self {
        let (version, triple, archive) = ("19.1.7", "x86_64-pc-linux-gnu", ("lib", ".a"));
        Self {
            version,
            triple,
            native: "X86",
            system: "m".into(),
            settings: "",
            archive,
            files: &[],
        }
    }
}

impl Sample {
    /// The default one with another version.
    pub fn with_version(version: &'static str) -> Self {
        Self {
            version,
            ..Self::default()
        }
    }

    /// The default one with more lines in `LLVMConfig.cmake`.
    pub fn with_settings(settings: &'static str) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    /// Writes it under `prefix`.
    pub fn install(&self, prefix: &Path) -> PathBuf {
        let Self {
            version,
            triple,
            native,
            system,
            settings,
            archive: (start, end),
            files,
        } = self;
        let mut targets = vec!["X86", native];
        targets.dedup();
        let mut libraries: Vec<(String, String)> = [
            ("Support", system.as_str()),
            ("Core", "LLVMSupport"),
            ("MCJIT", "LLVMCore"),
            ("Interpreter", r"LLVMCore;\$<LINK_ONLY:FFI::ffi>"),
        ]
        .map(|(name, links)| (format!("LLVM{name}"), links.to_owned()))
        .into();
        for target in &targets {
            libraries.push((
                format!("LLVM{target}CodeGen"),
                format!("LLVMCore;LLVM{target}Info"),
            ));
            libraries.push((format!("LLVM{target}Info"), "LLVMSupport".into()));
        }
        let names: Vec<&str> = libraries.iter().map(|(name, _)| &**name).collect();
        let names = names.join(";");
        let targets = targets.join(";");
        let config = format!(
            r#"get_filename_component(LLVM_INSTALL_PREFIX "${{CMAKE_CURRENT_LIST_DIR}}" PATH)
get_filename_component(LLVM_INSTALL_PREFIX "${{LLVM_INSTALL_PREFIX}}" PATH)
get_filename_component(LLVM_INSTALL_PREFIX "${{LLVM_INSTALL_PREFIX}}" PATH)
set(LLVM_PACKAGE_VERSION {version})
set(LLVM_BUILD_TYPE Release)
set(LLVM_AVAILABLE_LIBS {names})
set(LLVM_ALL_TARGETS AArch64;NVPTX;RISCV;X86)
set(LLVM_TARGETS_TO_BUILD {targets})
set(LLVM_TARGETS_WITH_JIT X86;AArch64)
set(LLVM_NATIVE_ARCH {native})
set(LLVM_HOST_TRIPLE "{triple}")
set(LLVM_TARGET_TRIPLE "{triple}")
set(LLVM_INCLUDE_DIRS "${{LLVM_INSTALL_PREFIX}}/include")
set(LLVM_LIBRARY_DIR "${{LLVM_INSTALL_PREFIX}}/lib")
set(LLVM_DEFINITIONS "-D__STDC_LIMIT_MACROS")
{settings}
include("${{CMAKE_CURRENT_LIST_DIR}}/LLVMExports.cmake")
"#
        );
        let mut exports = String::new();
        for (name, links) in &libraries {
            exports += &format!("add_library({name} STATIC IMPORTED)\n");
            exports += &format!(
                "set_target_properties({name} PROPERTIES INTERFACE_LINK_LIBRARIES \"{links}\")\n"
            );
            write(prefix.join("lib").join(format!("{start}{name}{end}")), "");
        }
        write(prefix.join("lib/cmake/llvm/LLVMConfig.cmake"), config);
        write(prefix.join("lib/cmake/llvm/LLVMExports.cmake"), exports);
        for file in *files {
            write(prefix.join("lib").join(file), "");
        }
        prefix.to_owned()
    }

    /// The same, as something to ask and to edit.
    pub fn installed(&self, prefix: &Path) -> Real {
        Real {
            prefix: self.install(prefix),
            major: self.version[..2].parse().expect("a release has two digits"),
        }
    }

    /// Writes one with `length` more libraries, from `chain0` on, each of which needs the next.
    pub fn chain(prefix: &Path, length: usize) {
        let exports = Self::default()
            .install(prefix)
            .join("lib/cmake/llvm/LLVMExports.cmake");
        let mut text = read(&exports);
        for index in 0..length {
            let next = if index + 1 < length {
                format!("LLVMChain{}", index + 1)
            } else {
                "LLVMSupport".into()
            };
            text += &format!("add_library(LLVMChain{index} STATIC IMPORTED)\n");
            text += &format!(
                "set_target_properties(LLVMChain{index} PROPERTIES INTERFACE_LINK_LIBRARIES {next})\n"
            );
            std::fs::write(prefix.join(format!("lib/libLLVMChain{index}.a")), "")
                .expect("a new file");
        }
        write(exports, text);
    }

    /// Writes it under `prefix`, and runs the product on it.
    pub fn ask(&self, prefix: &Path, arguments: &str) -> Outcome {
        self.installed(prefix).ask(arguments)
    }
}
