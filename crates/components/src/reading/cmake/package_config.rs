//! `ClangConfig.cmake` and its kin: which LLVM a package is built on, its folders, and which files
//! hold its libraries.

use std::path::{Path, PathBuf};

use super::config::Export;
use super::properties::changes_link_libraries;
use super::script::{Script, is_true, items};
use super::syntax::Command;
use crate::names::family::Project;
use crate::names::groups;
use crate::platform::file_name_in;
use crate::{Result, Version};

pub(crate) struct PackageConfig<'a> {
    script: Script<'a>,
    name: &'a str,
    /// Whether it asks for LLVM, or for a package that is built on LLVM.
    is_built_on_llvm: bool,
    /// The version that it asks for.
    pub version: Option<Version>,
    /// If this is false, any version of the same release will do.
    pub wants_exact_version: bool,
    pub exports: Vec<Export>,
    /// The name of each group that it lists, with the names of the libraries.
    pub groups: Vec<(String, Vec<String>)>,
}

impl<'a> PackageConfig<'a> {
    /// `None` if the package is not built on LLVM, or does not export its libraries in the usual
    /// way.
    pub fn parse(name: &'a str, file: &'a Path, text: &'a str) -> Result<Option<Self>> {
        let mut config = Self {
            script: Script::new(file, text),
            name,
            is_built_on_llvm: false,
            version: None,
            wants_exact_version: false,
            exports: Vec::new(),
            groups: Vec::new(),
        };
        while let Some(command) = config.script.next()? {
            config.run(&command)?;
        }
        if config.is_built_on_llvm && !config.exports.is_empty() {
            return Ok(Some(config));
        }
        if Project::named(name).is_some() {
            let problem = format!(
                "the file ends before it has asked for LLVM and included {name}Targets.cmake; \
                 it seems cut short"
            );
            return Err(config.script.error_at_end(problem));
        }
        Ok(None)
    }

    fn run(&mut self, command: &Command<'a>) -> Result<()> {
        if command.is("find_package") || command.is("find_dependency") {
            self.find_package(command)?;
        } else if command.is("include") && command.word(0).ends_with("Targets.cmake") {
            self.exports.push(Export {
                file_name: file_name_in(command.word(0)).to_owned(),
                optional: command.word(1) == "OPTIONAL",
            });
        } else if command.is("set_property") && command.word(0) == "GLOBAL" {
            self.set_global_property(command)?;
        } else if self.is_built_on_llvm && changes_link_libraries(command) {
            let problem = format!(
                "dependencies are only understood in {}Targets.cmake",
                self.name
            );
            return Err(self.script.error(command.offset, problem));
        } else {
            self.script.assign(command);
        }
        Ok(())
    }

    /// The arguments are `NAME [VERSION] [EXACT]`, and more that do not matter.
    fn find_package(&mut self, command: &Command<'a>) -> Result<()> {
        let wanted = command.word(0);
        self.is_built_on_llvm |= wanted == "LLVM" || Project::named(wanted).is_some();
        let has_version = command
            .word(1)
            .starts_with(|first| matches!(first, '$' | '0'..='9'));
        if wanted == "LLVM" && has_version {
            let version = self.script.value(&command.arguments[1])?.parse();
            self.version = Some(version.map_err(|error| self.script.error(command.offset, error))?);
            self.wants_exact_version = command.word(2) == "EXACT";
        }
        Ok(())
    }

    /// The arguments are `GLOBAL PROPERTY NAME VALUE...`.
    fn set_global_property(&mut self, command: &Command<'a>) -> Result<()> {
        let Some(group) = groups::name_for(command.word(2), self.name) else {
            return Ok(());
        };
        let mut libraries = Vec::new();
        for argument in command.after(3) {
            libraries.extend(items(&self.script.value(argument)?).map(String::from));
        }
        self.groups.push((group, libraries));
        Ok(())
    }

    /// The prefix that the files were written for. A build tree states none.
    pub fn stated_prefix(&self) -> Result<Option<PathBuf>> {
        let folders = self.script.folders(&self.variable_name("INSTALL_PREFIX"))?;
        Ok(folders.into_iter().next())
    }

    pub fn include_dirs(&self) -> Result<Vec<PathBuf>> {
        self.script.folders(&self.variable_name("INCLUDE_DIRS"))
    }

    /// This reads a variable such as `CLANG_LINK_CLANG_DYLIB`.
    pub fn prefers_umbrella(&self) -> Result<bool> {
        let name = self.variable_name(&format!("LINK_{}", self.variable_name("DYLIB")));
        Ok(self.script.variable(&name)?.is_some_and(is_true))
    }

    fn variable_name(&self, ending: &str) -> String {
        format!("{}_{ending}", self.name.to_ascii_uppercase())
    }
}
