//! Compiler flags for code that includes LLVM's headers.
//!
//! `llvm-config` has the language flags compiled in and no file records them, so here they follow
//! from the version.

use std::path::PathBuf;

use super::resolve::libraries_of;
use crate::{Artifact, ConfigValue, Llvm, Platform, Request, Result, Settings};

impl Llvm {
    /// The folders of the headers of the packages that `request` names, and then LLVM's.
    pub fn include_dirs_for(&self, request: &Request) -> Result<Vec<PathBuf>> {
        let installation = self.installation()?;
        self.check(&[ConfigValue::IncludeDirs])?;
        if request.names_nothing() {
            return Ok(installation.include_dirs().to_vec());
        }
        let (llvm, order) = libraries_of(self, request)?;
        Ok(llvm.include_dirs_of(&order))
    }

    /// Include folders and definitions for the preprocessor or a C compiler, with what the packages
    /// and the [`Artifact`] of `request` need.
    pub fn c_flags_for(&self, request: &Request) -> Result<Vec<String>> {
        c_flags(self, &self.include_dirs_for(request)?, request.artifact)
    }

    /// The same with the language standard, and exceptions and RTTI as LLVM has them.
    pub fn cxx_flags_for(&self, request: &Request) -> Result<Vec<String>> {
        cxx_flags(self, &self.include_dirs_for(request)?, request.artifact)
    }

    /// [`Llvm::cxx_flags_for`] a program that uses LLVM alone.
    pub fn cxx_flags(&self) -> Result<Vec<String>> {
        self.cxx_flags_for(&Request::default())
    }
}

pub(crate) fn c_flags(
    llvm: &Llvm,
    include_dirs: &[PathBuf],
    artifact: Artifact,
) -> Result<Vec<String>> {
    llvm.check(&[ConfigValue::IncludeDirs, ConfigValue::Definitions])?;
    let mut flags = include_flags(include_dirs);
    flags.extend(llvm.settings.definitions.clone());
    flags.extend(owned(artifact.c_flags(llvm.settings.platform)));
    Ok(flags)
}

pub(crate) fn cxx_flags(
    llvm: &Llvm,
    include_dirs: &[PathBuf],
    artifact: Artifact,
) -> Result<Vec<String>> {
    llvm.check(&[
        ConfigValue::IncludeDirs,
        ConfigValue::Definitions,
        ConfigValue::Rtti,
        ConfigValue::Exceptions,
    ])?;
    let settings = &llvm.settings;
    let mut flags = include_flags(include_dirs);
    let standard = cxx_standard(settings);
    flags.push(match settings.platform {
        Platform::Msvc => format!("-std:c++{standard}"),
        _ => format!("-std=c++{standard}"),
    });
    // This is the order of each release's `llvm-config`.
    if settings.version.major() >= 22 {
        flags.extend(settings.definitions.clone());
        flags.extend(language_flags(settings));
    } else {
        flags.extend(language_flags(settings));
        flags.extend(settings.definitions.clone());
    }
    flags.extend(owned(artifact.c_flags(settings.platform)));
    flags.extend(owned(artifact.cxx_flags(settings.platform)));
    Ok(flags)
}

pub(crate) fn cxx_standard(settings: &Settings) -> u8 {
    if settings.version.major() < 16 {
        14
    } else {
        17
    }
}

fn include_flags(folders: &[PathBuf]) -> Vec<String> {
    let flag = |folder: &PathBuf| format!("-I{}", folder.display());
    folders.iter().map(flag).collect()
}

fn language_flags(settings: &Settings) -> Vec<String> {
    let mut flags = Vec::new();
    if settings.platform == Platform::Msvc {
        flags.push(if settings.exceptions {
            "/EHsc"
        } else {
            "/EHs-c-"
        });
        flags.push(if settings.rtti { "/GR" } else { "/GR-" });
        return owned(&flags);
    }
    if !settings.exceptions {
        flags.push("-fno-exceptions");
        if !settings.unwind_tables {
            flags.extend(["-fno-unwind-tables", "-fno-asynchronous-unwind-tables"]);
        } else if (17..22).contains(&settings.version.major()) {
            flags.push("-funwind-tables");
        }
    }
    if !settings.rtti {
        flags.push("-fno-rtti");
    }
    owned(&flags)
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
