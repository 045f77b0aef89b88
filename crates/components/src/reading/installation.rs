//! The folders of an LLVM or of a package on disk, and where each library's file is.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;

use super::cmake::{self, Config, Export, PackageConfig};
use crate::finding::{Root, places};
use crate::names::distinct;
use crate::settings::Doubts;
use crate::{Result, Setting};

/// Where an LLVM or a package lies on this machine. Under a sysroot, every path starts with it.
#[derive(Clone, Debug)]
pub struct Installation {
    pub(crate) root: Root,
    pub(crate) export_files: Vec<PathBuf>,
    prefix: PathBuf,
    /// The prefix that the files were written for.
    recorded_prefix: PathBuf,
    /// Where that is today. It differs in a build tree that was moved.
    recorded_prefix_today: PathBuf,
    /// Its `NAMEConfig.cmake`, or the `llvm-config.h` of a bare installation.
    config_file: PathBuf,
    cmake_dir: PathBuf,
    bin_dir: PathBuf,
    lib_dir: PathBuf,
    include_dirs: Vec<PathBuf>,
    source_dir: Option<PathBuf>,
    /// The file that the package records for each library. This is most of the package's text, so
    /// it is read only when a library is not under its usual name.
    locations: OnceLock<Result<HashMap<String, PathBuf>>>,
}

impl Installation {
    /// A folder that is in doubt gets its usual place, and joins `doubts`.
    pub(super) fn new(
        config: &Config,
        config_file: &Path,
        root: Root,
        doubts: &mut Doubts,
    ) -> Result<Self> {
        let cmake_dir = folder_of(config_file);
        let mut folder = |setting, name| doubts.or_default(setting, config.folder(name));
        let stated_prefix = folder(Setting::Prefix, "LLVM_INSTALL_PREFIX")?;
        let usual_prefix = places::prefix_of(cmake_dir);
        let mut recorded_prefix = stated_prefix.clone();
        if recorded_prefix.is_none() {
            recorded_prefix = folder(Setting::Prefix, "LLVM_BINARY_DIR")?;
        }
        let recorded_prefix = recorded_prefix.unwrap_or_else(|| usual_prefix.clone());
        let mut lib_dir = folder(Setting::LibDir, "LLVM_LIBRARY_DIR")?;
        if lib_dir.is_none() {
            lib_dir = folder(Setting::LibDir, "LLVM_LIBRARY_DIRS")?;
        }
        let lib_dir = lib_dir.unwrap_or(recorded_prefix.join("lib"));
        let bin_dir = folder(Setting::BinDir, "LLVM_TOOLS_BINARY_DIR")?;
        let bin_dir = bin_dir.unwrap_or(recorded_prefix.join("bin"));
        let source_dir = config.folder("LLVM_BUILD_MAIN_SRC_DIR").ok().flatten();
        let include_dirs = config.folders("LLVM_INCLUDE_DIRS");
        let mut include_dirs = doubts.or_default(Setting::IncludeDirs, include_dirs)?;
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
        if !cmake_dir.starts_with(&today) && places::package_under(&today, &root).is_none() {
            prefix = root.reroot(&usual_prefix);
        }
        let actual = |recorded: &Path| relocated(recorded, &recorded_prefix, &today, &root);
        Ok(Self {
            export_files: export_files(config.exports(), cmake_dir, &root),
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

    /// A package records no library folder. That is the one that has its `cmake` folder in it.
    pub(super) fn of_package(
        config: &PackageConfig,
        config_file: &Path,
        root: Root,
    ) -> Result<Self> {
        let cmake_dir = folder_of(config_file);
        let prefix = places::prefix_of(cmake_dir);
        let recorded_prefix = config.stated_prefix()?.unwrap_or_else(|| prefix.clone());
        let lib_dir = match cmake_dir.ancestors().nth(2) {
            Some(folder) if !folder.ends_with("share") => folder.to_owned(),
            _ => prefix.join("lib"),
        };
        let mut include_dirs = config.include_dirs()?;
        if include_dirs.is_empty() {
            include_dirs.push(recorded_prefix.join("include"));
        }
        let actual = |recorded: &PathBuf| relocated(recorded, &recorded_prefix, &prefix, &root);
        Ok(Self {
            export_files: export_files(config.exports(), cmake_dir, &root),
            config_file: config_file.to_owned(),
            cmake_dir: cmake_dir.to_owned(),
            recorded_prefix_today: prefix.clone(),
            bin_dir: prefix.join("bin"),
            lib_dir,
            include_dirs: distinct(include_dirs.iter().map(actual)),
            source_dir: None,
            locations: OnceLock::new(),
            prefix,
            recorded_prefix,
            root,
        })
    }

    /// One without CMake files has every folder in its usual place.
    #[cfg(all(feature = "catalog", feature = "symbols"))]
    pub(super) fn bare(prefix: &Path, lib_dir: &Path, root: Root) -> Self {
        let folder = |name: &str| {
            let path = prefix.join(name);
            root.reach(&path).unwrap_or(path)
        };
        Self {
            export_files: Vec::new(),
            prefix: prefix.to_owned(),
            recorded_prefix: prefix.to_owned(),
            recorded_prefix_today: prefix.to_owned(),
            config_file: prefix.join(places::CONFIG_HEADER),
            cmake_dir: lib_dir.join("cmake").join("llvm"),
            bin_dir: folder("bin"),
            lib_dir: lib_dir.to_owned(),
            include_dirs: vec![folder("include")],
            source_dir: None,
            locations: OnceLock::from(Ok(HashMap::default())),
            root,
        }
    }

    /// For a package whose libraries lie in another prefix than its CMake files.
    pub(super) fn set_lib_dir(&mut self, folder: PathBuf) {
        self.lib_dir = folder;
    }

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
        let locations = match self
            .locations
            .get_or_init(|| self.read_locations(build_type))
        {
            Ok(locations) => locations,
            Err(error) => return Err(error.clone()),
        };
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
        cmake::locations(&files, &self.recorded_prefix, build_type)
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// A missing file is listed unless it is optional, so that reading it gives the error.
fn export_files(exports: &[Export], cmake_dir: &Path, root: &Root) -> Vec<PathBuf> {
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

/// Where a path is today that was written for `old_prefix`.
fn relocated(recorded: &Path, old_prefix: &Path, prefix: &Path, root: &Root) -> PathBuf {
    let path = match recorded.strip_prefix(old_prefix) {
        Ok(rest) => root.reroot(&prefix.join(rest)),
        Err(_) => root.reroot(recorded),
    };
    match root.sysroot() {
        Some(_) => root.reach(&path).unwrap_or(path),
        None => path,
    }
}
