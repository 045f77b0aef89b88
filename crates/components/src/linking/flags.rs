//! Compiler flags for code that includes LLVM's headers.
//!
//! `llvm-config` has the language flags compiled in and no file records them, so they follow from the version.

use crate::{LinkLine, Linkage, Llvm, Platform, Result, Settings, SystemLibrary, text};

impl Llvm {
    /// Include folders and definitions, for the preprocessor or a C compiler.
    pub fn c_flags(&self) -> Result<Vec<String>> {
        Ok([self.include_flags()?, self.settings().definitions.clone()].concat())
    }

    /// [`Llvm::c_flags`] with the language standard, and exceptions and RTTI as LLVM has them.
    pub fn cxx_flags(&self) -> Result<Vec<String>> {
        let settings = self.settings();
        let major = settings.version.major();
        let separator = if settings.platform == Platform::Msvc {
            ':'
        } else {
            '='
        };
        let standard = vec![format!("-std{separator}c++{}", self.cxx_standard())];
        let mut tail = [language_flags(settings), settings.definitions.clone()];
        if major >= 22 {
            tail.reverse();
        }
        Ok([self.include_flags()?, standard, tail.concat()].concat())
    }

    /// The C++ library that a link of `line` must name unless a C++ compiler drives it. Shared libraries bring theirs.
    pub fn cxx_runtime(&self, line: &LinkLine) -> Option<SystemLibrary> {
        let mut archives = line
            .libraries
            .iter()
            .filter(|library| library.linkage == Linkage::Static);
        let archive = archives
            .clone()
            .find(|library| library.name == "LLVMSupport")
            .or(archives.next())?;
        // An archive starts with the names of its symbols, and libc++'s are in `std::__1`.
        let symbols = archive
            .path
            .as_ref()
            .and_then(|path| text::read_start(path, 1 << 16).ok())
            .unwrap_or_default();
        let triple = &self.settings().host_triple;
        let name = match line.platform {
            Platform::Msvc => return None,
            Platform::Apple => "c++",
            _ if triple.contains("android") => "c++_shared",
            _ if triple.contains("freebsd") || triple.contains("openbsd") => "c++",
            _ if memchr::memmem::find(&symbols, b"NSt3__1").is_some() => "c++",
            _ => "stdc++",
        };
        Some(SystemLibrary::Name(name.into()))
    }

    pub(crate) fn cxx_standard(&self) -> u8 {
        if self.version().major() < 16 { 14 } else { 17 }
    }

    fn include_flags(&self) -> Result<Vec<String>> {
        Ok(self
            .installation()?
            .include_dirs()
            .iter()
            .map(|folder| format!("-I{}", folder.display()))
            .collect())
    }
}

fn language_flags(settings: &Settings) -> Vec<String> {
    let msvc = settings.platform == Platform::Msvc;
    let mut flags = Vec::new();
    if !settings.exceptions && msvc {
        flags.push("/EHs-c-");
    } else if !settings.exceptions {
        flags.push("-fno-exceptions");
        if !settings.unwind_tables {
            flags.extend(["-fno-unwind-tables", "-fno-asynchronous-unwind-tables"]);
        } else if (17..22).contains(&settings.version.major()) {
            flags.push("-funwind-tables");
        }
    }
    if !settings.rtti {
        flags.push(if msvc { "/GR-" } else { "-fno-rtti" });
    }
    flags.into_iter().map(String::from).collect()
}
