//! The folders of an LLVM or of a package on disk, and where each library's file is.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;

use crate::Result;
use crate::cmake::locations;
use crate::fs::root::Root;

/// Where an LLVM or a package lies on this machine. Under a sysroot, every path starts with it.
#[derive(Clone, Debug)]
pub struct Installation {
    pub(crate) root: Root,
    pub(crate) export_files: Vec<PathBuf>,
    pub(crate) prefix: PathBuf,
    /// The prefix that the files were written for.
    pub(crate) recorded_prefix: PathBuf,
    /// Where that is today. It differs in a build tree that was moved.
    pub(crate) recorded_prefix_today: PathBuf,
    /// Its `NAMEConfig.cmake`, or the `llvm-config.h` of a bare installation.
    pub(crate) config_file: PathBuf,
    pub(crate) cmake_dir: PathBuf,
    pub(crate) bin_dir: PathBuf,
    pub(crate) lib_dir: PathBuf,
    pub(crate) include_dirs: Vec<PathBuf>,
    pub(crate) source_dir: Option<PathBuf>,
    /// The file that the package records for each library. This is most of the package's text, so
    /// it is read only when a library is not under its usual name.
    pub(crate) locations: OnceLock<Result<HashMap<String, PathBuf>>>,
}

impl Installation {
    /// The installation prefix, or the top of a build tree.
    pub fn prefix(&self) -> &Path {
        &self.prefix
    }

    /// The folder of `LLVMConfig.cmake`, or of a package's file like it. If it has no CMake files,
    /// this is where they would be.
    pub fn cmake_dir(&self) -> &Path {
        &self.cmake_dir
    }

    /// Whether it has CMake files. If not, it is read from its headers and its libraries.
    pub fn has_cmake_files(&self) -> bool {
        self.config_file.starts_with(&self.cmake_dir)
    }

    /// The path by which [`Search::at`](crate::Search::at) finds this LLVM again.
    pub fn location(&self) -> &Path {
        if self.has_cmake_files() {
            &self.cmake_dir
        } else {
            &self.prefix
        }
    }

    /// The folder to run `cmake --build` on, if this is a build tree and not an installed LLVM.
    pub fn build_tree(&self) -> Option<&Path> {
        let has_cache = |folder: &&Path| self.root.reach(&folder.join("CMakeCache.txt")).is_some();
        if self.source_dir.is_none() {
            return Some(self.prefix()).filter(has_cache);
        }
        // LLVM may be a subdirectory of a larger project.
        self.prefix.ancestors().find(has_cache)
    }

    /// Whether it lies where a distribution puts its LLVM. Other folders under `/usr/lib`, such as
    /// Python's, hold what was built elsewhere.
    pub(crate) fn is_in_system_folder(&self) -> bool {
        let prefix = self.root.as_seen_inside(&self.prefix);
        for top in ["/usr/lib", "/usr/lib32", "/usr/lib64"] {
            if let Ok(rest) = prefix.strip_prefix(top) {
                return rest.to_string_lossy().starts_with("llvm");
            }
        }
        prefix == Path::new("/usr")
    }

    /// The folder of its programs. It need not exist.
    pub fn bin_dir(&self) -> &Path {
        &self.bin_dir
    }

    /// The folder of its libraries.
    pub fn lib_dir(&self) -> &Path {
        &self.lib_dir
    }

    /// The folders of its headers. A build tree has the source's and then the generated ones.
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

    /// The CMake files that its names and its graph come from, or else the header with its version.
    pub fn package_files(&self) -> Vec<PathBuf> {
        let mut files = vec![self.config_file.clone()];
        files.extend(self.export_files.iter().cloned());
        files
    }

    /// The prefix that the package files name, if they lie elsewhere now.
    #[cfg(feature = "inspect")]
    pub(crate) fn moved_from(&self) -> Option<&Path> {
        match self.root.resolve(&self.recorded_prefix) {
            Some(_) => None,
            None => Some(&self.recorded_prefix),
        }
    }

    /// The file that the package records for `library`, if it exists.
    pub(crate) fn exported_file(&self, library: &str, build_type: &str) -> Result<Option<PathBuf>> {
        let read = || self.read_locations(build_type);
        let locations = self.locations.get_or_init(read);
        let locations = locations.as_ref().map_err(Clone::clone)?;
        let Some(recorded) = locations.get(library) else {
            return Ok(None);
        };
        let path = relocated(
            recorded,
            &self.recorded_prefix,
            &self.recorded_prefix_today,
            &self.root,
        );
        Ok(self.root.reach(&path))
    }

    /// An installed package has them in a file for each configuration, such as
    /// `LLVMExports-release.cmake`. A build tree has them in the export files themselves.
    fn read_locations(&self, build_type: &str) -> Result<HashMap<String, PathBuf>> {
        let mut files = self.export_files.clone();
        for name in self.root.list(self.cmake_dir(), "") {
            let is_of_configuration = name.contains("Exports-") || name.contains("Targets-");
            if is_of_configuration && name.ends_with(".cmake") {
                files.extend(self.root.reach(&self.cmake_dir().join(name)));
            }
        }
        locations(&files, &self.recorded_prefix, build_type)
    }
}

/// Where a path is today that was written for `old_prefix`.
pub(crate) fn relocated(recorded: &Path, old_prefix: &Path, prefix: &Path, root: &Root) -> PathBuf {
    let path = match recorded.strip_prefix(old_prefix) {
        Ok(rest) => root.reroot(&prefix.join(rest)),
        Err(_) => root.reroot(recorded),
    };
    match root.sysroot() {
        Some(_) => root.reach(&path).unwrap_or(path),
        None => path,
    }
}
