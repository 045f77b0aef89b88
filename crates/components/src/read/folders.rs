//! Works out where an LLVM's folders are today, from its `LLVMConfig.cmake` and its place.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::config_file::Config;
use super::layout::{package_under, prefix_of};
use crate::cmake::Export;
use crate::distinct::distinct;
use crate::fs::root::Root;
use crate::model::installation::relocated;
use crate::settings::UnknownValues;
use crate::{ConfigValue, Installation, Result};

impl Installation {
    /// A folder that is unknown gets its usual place, and is added to `unknowns`.
    pub(super) fn new(
        config: &Config,
        config_file: &Path,
        root: Root,
        unknowns: &mut UnknownValues,
    ) -> Result<Self> {
        let cmake_dir = folder_of(config_file);
        let mut folder = |which, name| unknowns.or_default(which, config.folder(name));
        let stated_prefix = folder(ConfigValue::Prefix, "LLVM_INSTALL_PREFIX")?;
        let usual_prefix = prefix_of(cmake_dir);
        let mut recorded_prefix = stated_prefix.clone();
        if recorded_prefix.is_none() {
            recorded_prefix = folder(ConfigValue::Prefix, "LLVM_BINARY_DIR")?;
        }
        let recorded_prefix = recorded_prefix.unwrap_or_else(|| usual_prefix.clone());
        let mut lib_dir = folder(ConfigValue::LibDir, "LLVM_LIBRARY_DIR")?;
        if lib_dir.is_none() {
            lib_dir = folder(ConfigValue::LibDir, "LLVM_LIBRARY_DIRS")?;
        }
        let lib_dir = lib_dir.unwrap_or(recorded_prefix.join("lib"));
        let bin_dir = folder(ConfigValue::BinDir, "LLVM_TOOLS_BINARY_DIR")?;
        let bin_dir = bin_dir.unwrap_or(recorded_prefix.join("bin"));
        let source_dir = config.folder("LLVM_BUILD_MAIN_SRC_DIR").ok().flatten();
        let include_dirs = config.0.folders("LLVM_INCLUDE_DIRS");
        let mut include_dirs = unknowns.or_default(ConfigValue::IncludeDirs, include_dirs)?;
        if include_dirs.is_empty() {
            include_dirs.push(recorded_prefix.join("include"));
        }

        // An installed package works its prefix out by going up from its own folder. If that leads
        // to no libraries, a packager has put the CMake files at another depth. A build tree states
        // no prefix, and has the absolute paths of the place where it was made. In both cases the
        // prefix follows from where the CMake folder lies now.
        let today = match stated_prefix {
            Some(prefix) if root.reach(&lib_dir).is_some() => root.reroot(&prefix),
            _ => root.reroot(&usual_prefix),
        };
        // Nix states the prefix of the programs, and has the headers and these files in another.
        let mut prefix = today.clone();
        if !cmake_dir.starts_with(&today) && package_under(&today, &root).is_none() {
            prefix = root.reroot(&usual_prefix);
        }
        let actual = |recorded: &Path| relocated(recorded, &recorded_prefix, &today, &root);
        Ok(Self {
            export_files: export_files(&config.0.exports, cmake_dir, &root),
            config_file: config_file.to_owned(),
            cmake_dir: cmake_dir.to_owned(),
            bin_dir: actual(&bin_dir),
            lib_dir: actual(&lib_dir),
            include_dirs: distinct(include_dirs.iter().map(|folder| actual(folder))),
            source_dir: source_dir.as_deref().map(actual),
            locations: OnceLock::new(),
            recorded_prefix_today: today,
            prefix,
            recorded_prefix,
            root,
        })
    }
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// A missing file is listed unless it is optional, so that reading it gives the error.
pub(crate) fn export_files(exports: &[Export], cmake_dir: &Path, root: &Root) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for export in exports {
        let file = cmake_dir.join(&export.file_name);
        match root.reach(&file) {
            Some(reached) => files.push(reached),
            None if export.optional => {}
            None => files.push(file),
        }
    }
    distinct(files)
}
