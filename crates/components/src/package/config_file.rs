//! A file like `ClangConfig.cmake`: which LLVM a package is built on, its folders, and which files
//! hold its libraries.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::cmake::{Interpreter, items};
use crate::distinct::distinct;
use crate::fs::root::Root;
use crate::fs::text;
use crate::graph::{PROJECTS, Project, groups};
use crate::model::installation::relocated;
use crate::read::folders::{export_files, folder_of};
use crate::read::layout::prefix_of;
use crate::{Installation, Result, Version};

pub(crate) struct PackageConfig<'a> {
    pub interpreter: Interpreter<'a>,
    name: &'a str,
    file: PathBuf,
}

impl<'a> PackageConfig<'a> {
    /// `None` if the package is not built on LLVM, or does not export its libraries in the usual
    /// way.
    pub fn read(name: &'a str, file: &Path, triple: &str, root: &'a Root) -> Result<Option<Self>> {
        let mut interpreter = Interpreter::new(file, "Targets.cmake", root);
        interpreter.run(Some(triple))?;
        let mut wanted = interpreter
            .find_package_calls
            .iter()
            .map(|(package, _)| package);
        let is_built_on_llvm = wanted.any(|one| one == "LLVM" || Project::named(one).is_some());
        let has_targets = file.with_file_name(format!("{name}Targets.cmake")).exists();
        // Polly, for one, has no such file, and includes others in a loop.
        let may_export = has_targets || !interpreter.exports.is_empty();
        if is_built_on_llvm
            && may_export
            && let Some(unknown) = &interpreter.unknown_exports
        {
            return Err(unknown.error(format!("the list of {name}'s libraries")));
        }
        if is_built_on_llvm && !interpreter.exports.is_empty() {
            return Ok(Some(Self {
                interpreter,
                name,
                file: file.to_owned(),
            }));
        }
        if Project::named(name).is_some() || (is_built_on_llvm && has_targets) {
            let problem = format!(
                "the file ends before it has asked for LLVM and included {name}Targets.cmake; \
                 it seems cut short"
            );
            return Err(interpreter.damage("", problem));
        }
        Ok(None)
    }

    /// A quick look at the text, which spares running the files of unrelated packages.
    pub fn might_be_built_on_llvm(file: &Path) -> bool {
        let text = text::read(file).unwrap_or_default();
        let mut names = PROJECTS.iter().map(|project| project.name).chain(["LLVM"]);
        names.any(|name| text.contains(&format!("({name}")))
    }

    /// The version of LLVM that the package asks for, if `actual` will not do for it.
    pub fn mismatched_version(&self, actual: &Version) -> Result<Option<Version>> {
        for (package, call) in &self.interpreter.find_package_calls {
            // The arguments after the name are `[VERSION] [EXACT]`, and more that do not matter.
            if package == "LLVM"
                && let Ok([version, rest @ ..]) = call.words.as_deref()
                && version.starts_with(|first: char| first.is_ascii_digit())
            {
                let wanted: Version = version.parse().map_err(|error| call.place.damage(error))?;
                let fits = if rest.iter().any(|word| word == "EXACT") {
                    wanted.has_numbers_of(actual)
                } else {
                    wanted.major() == actual.major()
                };
                return Ok(if fits { None } else { Some(wanted) });
            }
        }
        Ok(self.own_version().filter(|own| !own.has_numbers_of(actual)))
    }

    /// Older files ask for no version. But a project that is released with LLVM has LLVM's, and
    /// states that in a file of its own.
    fn own_version(&self) -> Option<Version> {
        if !["Clang", "LLD", "MLIR", "Flang"].contains(&self.name) {
            return None;
        }
        let file = self
            .file
            .with_file_name(format!("{}ConfigVersion.cmake", self.name));
        let text = text::read(&file).ok()?;
        let (_, rest) = text.split_once("set(PACKAGE_VERSION \"")?;
        rest.split('"').next()?.parse().ok()
    }

    /// The name of each group that it lists, with the names of the libraries. One that is unknown
    /// is left out, and so is an error where it is used.
    pub fn groups(&self) -> Vec<(String, Vec<&str>)> {
        let mut groups = Vec::new();
        for (property, call) in &self.interpreter.properties {
            if let Some(group) = groups::name_for(property, self.name)
                && let Ok(lists) = &call.words
            {
                groups.push((group, lists.iter().flat_map(|list| items(list)).collect()));
            }
        }
        groups
    }

    /// A package records no library folder. That is the one that has its `cmake` folder in it.
    pub fn installation(&self, root: Root) -> Result<Installation> {
        let cmake_dir = folder_of(&self.file);
        let prefix = prefix_of(cmake_dir);
        let stated_prefix = self.folders("INSTALL_PREFIX")?.into_iter().next();
        // A build tree states none.
        let recorded_prefix = stated_prefix.unwrap_or_else(|| prefix.clone());
        let lib_dir = match cmake_dir.ancestors().nth(2) {
            Some(folder) if !folder.ends_with("share") => folder.to_owned(),
            _ => prefix.join("lib"),
        };
        let mut include_dirs = self.folders("INCLUDE_DIRS")?;
        if include_dirs.is_empty() {
            include_dirs.push(recorded_prefix.join("include"));
        }
        let actual = |recorded: &PathBuf| relocated(recorded, &recorded_prefix, &prefix, &root);
        Ok(Installation {
            export_files: export_files(&self.interpreter.exports, cmake_dir, &root),
            config_file: self.file.clone(),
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

    fn folders(&self, ending: &str) -> Result<Vec<PathBuf>> {
        self.interpreter.folders(&self.variable_name(ending))
    }

    /// This reads a variable such as `CLANG_LINK_CLANG_DYLIB`.
    pub fn prefers_umbrella(&self) -> Result<bool> {
        let name = self.variable_name(&format!("LINK_{}", self.variable_name("DYLIB")));
        self.interpreter.flag(&name)
    }

    fn variable_name(&self, ending: &str) -> String {
        format!("{}_{ending}", self.name.to_ascii_uppercase())
    }
}
