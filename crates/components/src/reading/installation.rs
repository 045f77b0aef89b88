//! The folders of an LLVM on disk, and where each library's file is.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;

use crate::cmake::{self, Config};
use crate::root::Root;
use crate::{Result, components::distinct, places};

/// Where an LLVM lies on this machine. Under a sysroot, every path starts with it.
#[derive(Clone, Debug)]
pub struct Installation {
    pub(crate) root: Root,
    pub(crate) export_files: Vec<PathBuf>,
    prefix: PathBuf,
    /// The prefix that the files were written for. It differs from `prefix` in a build tree that was moved.
    recorded_prefix: PathBuf,
    cmake_dir: PathBuf,
    bin_dir: PathBuf,
    lib_dir: PathBuf,
    include_dirs: Vec<PathBuf>,
    source_dir: Option<PathBuf>,
    /// Read only for a library that is not under its usual name, since this is most of the package's text.
    locations: OnceLock<Result<HashMap<String, PathBuf>>>,
}

impl Installation {
    pub(crate) fn new(config: &Config, cmake_dir: &Path, root: Root) -> Result<Self> {
        let first = |name: &str| {
            config
                .folders(name)
                .map(|folders| folders.into_iter().next())
        };
        let computed_prefix = first("LLVM_INSTALL_PREFIX")?;
        let usual_prefix = places::prefix_of(cmake_dir);
        let recorded_prefix = computed_prefix
            .clone()
            .or(first("LLVM_BINARY_DIR")?)
            .unwrap_or_else(|| usual_prefix.clone());
        let lib_dir = first("LLVM_LIBRARY_DIR")?
            .or(first("LLVM_LIBRARY_DIRS")?)
            .unwrap_or(recorded_prefix.join("lib"));
        // The files count their way up to the prefix, which fails in a build tree and if a packager moved them.
        let prefix = computed_prefix
            .filter(|_| root.reach(&lib_dir).is_some())
            .unwrap_or(usual_prefix);

        let present = |export: &&cmake::Export| {
            !export.optional || root.reach(&cmake_dir.join(&export.file_name)).is_some()
        };
        let export_files = distinct(
            config
                .exports
                .iter()
                .filter(present)
                .map(|export| cmake_dir.join(&export.file_name)),
        );
        let mut this = Self {
            export_files: export_files
                .iter()
                .map(|file| root.reach(file).unwrap_or_else(|| file.clone()))
                .collect(),
            prefix: root.reroot(&prefix),
            root,
            cmake_dir: cmake_dir.to_owned(),
            bin_dir: first("LLVM_TOOLS_BINARY_DIR")?.unwrap_or(recorded_prefix.join("bin")),
            include_dirs: config.folders("LLVM_INCLUDE_DIRS")?,
            source_dir: first("LLVM_BUILD_MAIN_SRC_DIR")?,
            locations: OnceLock::new(),
            recorded_prefix,
            lib_dir,
        };
        if this.include_dirs.is_empty() {
            this.include_dirs.push(this.recorded_prefix.join("include"));
        }
        this.bin_dir = this.actual(&this.bin_dir);
        this.lib_dir = this.actual(&this.lib_dir);
        this.include_dirs = distinct(this.include_dirs.iter().map(|folder| this.actual(folder)));
        this.source_dir = this.source_dir.as_ref().map(|folder| this.actual(folder));
        Ok(this)
    }

    /// The installation prefix, or the top of a build tree.
    pub fn prefix(&self) -> &Path {
        &self.prefix
    }

    /// The folder of `LLVMConfig.cmake`.
    pub fn cmake_dir(&self) -> &Path {
        &self.cmake_dir
    }

    /// The folder of its programs. It need not exist.
    pub fn bin_dir(&self) -> &Path {
        &self.bin_dir
    }

    /// The folder of its libraries.
    pub fn lib_dir(&self) -> &Path {
        &self.lib_dir
    }

    /// The folders of its headers: one, or in a build tree the source's and then the generated ones.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.include_dirs
    }

    /// The source that a build tree was made from. An installed LLVM does not record it.
    pub fn source_dir(&self) -> Option<&Path> {
        self.source_dir.as_deref()
    }

    /// The sysroot that it was found in.
    pub fn sysroot(&self) -> Option<&Path> {
        self.root.sysroot()
    }

    /// The CMake files that its names and its graph come from.
    pub fn package_files(&self) -> Vec<PathBuf> {
        [self.cmake_dir.join(places::PACKAGE_FILE)]
            .into_iter()
            .chain(self.export_files.iter().cloned())
            .collect()
    }

    /// The prefix that the package files name, if they lie elsewhere now.
    #[cfg(feature = "inspect")]
    pub(crate) fn moved_from(&self) -> Option<&Path> {
        Some(&*self.recorded_prefix).filter(|recorded| self.root.resolve(recorded).is_none())
    }

    /// Where a path from the package files is today.
    pub(crate) fn actual(&self, recorded: &Path) -> PathBuf {
        let moved = recorded
            .strip_prefix(&self.recorded_prefix)
            .map(|rest| self.prefix.join(rest));
        let path = self.root.reroot(moved.as_deref().unwrap_or(recorded));
        self.sysroot()
            .and_then(|_| self.root.reach(&path))
            .unwrap_or(path)
    }

    /// The file that the package records for `library`, if it exists.
    pub(crate) fn exported_file(&self, library: &str, build_type: &str) -> Result<Option<PathBuf>> {
        let locations = self.locations.get_or_init(|| {
            let per_configuration = self
                .root
                .list(&self.cmake_dir, "")
                .into_iter()
                .filter(|name| name.contains("Exports-"));
            let per_configuration = per_configuration.filter(|name| name.ends_with(".cmake"));
            let mut files = self.export_files.clone();
            files.extend(
                per_configuration.filter_map(|name| self.root.reach(&self.cmake_dir.join(name))),
            );
            cmake::locations(&files, &self.recorded_prefix, build_type)
        });
        let recorded = locations.as_ref().map_err(Clone::clone)?.get(library);
        Ok(recorded.and_then(|path| self.root.reach(&self.actual(path))))
    }
}
