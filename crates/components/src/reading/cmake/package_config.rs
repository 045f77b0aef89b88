//! `ClangConfig.cmake` and its kin: which LLVM a package is built on, its folders, and which files
//! hold its libraries.

use std::path::{Path, PathBuf};

use super::doubt::Doubt;
use super::interpreter::{Export, Interpreter};
use super::variables::items;
use crate::finding::Root;
use crate::names::family::{PROJECTS, Project};
use crate::names::groups;
use crate::reading::text;
use crate::{Result, Version};

pub(crate) struct PackageConfig<'a> {
    interpreter: Interpreter<'a>,
    name: &'a str,
    file: PathBuf,
}

/// The version of LLVM that a package asks for.
pub(crate) struct WantedVersion {
    pub version: Version,
    /// If this is false, any version of the same release will do.
    pub is_exact: bool,
}

impl<'a> PackageConfig<'a> {
    /// `None` if the package is not built on LLVM, or does not export its libraries in the usual
    /// way.
    pub fn read(name: &'a str, file: &Path, triple: &str, root: &'a Root) -> Result<Option<Self>> {
        let mut interpreter = Interpreter::new(file, "Targets.cmake", root);
        interpreter.run(Some(triple))?;
        let mut wanted = interpreter.requests.iter().map(|(package, _)| package);
        let is_built_on_llvm = wanted.any(|one| one == "LLVM" || Project::named(one).is_some());
        let has_targets = file.with_file_name(format!("{name}Targets.cmake")).exists();
        // Polly, for one, has no such file, and includes others in a loop.
        let may_export = has_targets || !interpreter.exports.is_empty();
        if is_built_on_llvm
            && may_export
            && let Some(doubt) = &interpreter.doubt_of_exports
        {
            return Err(doubt.error(format!("the list of {name}'s libraries")));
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

    pub fn exports(&self) -> &[Export] {
        &self.interpreter.exports
    }

    pub fn changed_targets(&self) -> &[(String, Doubt)] {
        &self.interpreter.changed_targets
    }

    /// The arguments after the name are `[VERSION] [EXACT]`, and more that do not matter.
    pub fn wanted_version(&self) -> Result<Option<WantedVersion>> {
        for (package, call) in &self.interpreter.requests {
            if package == "LLVM"
                && let Ok([version, rest @ ..]) = call.words.as_deref()
                && version.starts_with(|first: char| first.is_ascii_digit())
            {
                return Ok(Some(WantedVersion {
                    version: version.parse().map_err(|error| call.place.damage(error))?,
                    is_exact: rest.iter().any(|word| word == "EXACT"),
                }));
            }
        }
        Ok(self.own_version().map(|version| WantedVersion {
            version,
            is_exact: true,
        }))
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

    /// The name of each group that it lists, with the names of the libraries. One that is in doubt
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

    /// The prefix that the files were written for. A build tree states none.
    pub fn stated_prefix(&self) -> Result<Option<PathBuf>> {
        let folders = self
            .interpreter
            .folders(&self.variable_name("INSTALL_PREFIX"))?;
        Ok(folders.into_iter().next())
    }

    pub fn include_dirs(&self) -> Result<Vec<PathBuf>> {
        self.interpreter
            .folders(&self.variable_name("INCLUDE_DIRS"))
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
