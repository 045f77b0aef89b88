//! `LLVMConfig.cmake`: the version, the settings, the targets, the folders, and which files hold
//! the libraries.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use memchr::{memchr, memmem};

use super::properties::changes_link_libraries;
use super::script::{Script, is_true, items};
use super::syntax::Command;
use crate::platform::{file_name_in, normalize_triple};
use crate::reading::text;
use crate::{Components, Error, Platform, Result, Settings, Targets, Version};

const VERSION: &str = "LLVM_PACKAGE_VERSION";

/// An `include` of a file with exported targets. It lies beside the package file, wherever it was
/// written for.
pub(crate) struct Export {
    pub file_name: String,
    pub optional: bool,
}

/// A second name for a component.
struct Alias {
    name: String,
    component: String,
    offset: usize,
}

pub(crate) struct Config<'a> {
    script: Script<'a>,
    pub exports: Vec<Export>,
    aliases: Vec<Alias>,
}

/// The version of a package, read without the rest of it.
pub(crate) fn package_version(file: &Path) -> Result<Version> {
    // LLVM sets it in the first lines, and a search asks every installation on the machine.
    if let Some(version) = plainly_set_version(&text::read_start(file, 2048)?) {
        return Ok(version);
    }
    let text = text::read(file)?;
    let mut config = Config::new(file, &text);
    while config.script.variables.get(VERSION).is_none()
        && let Some(command) = config.script.next()?
    {
        config.script.assign(&command);
    }
    config.version()
}

fn plainly_set_version(text: &[u8]) -> Option<Version> {
    const LINE: &[u8] = b"\nset(LLVM_PACKAGE_VERSION ";
    let rest = &text[memmem::find(text, LINE)? + LINE.len()..];
    let written = str::from_utf8(&rest[..memchr(b')', rest)?]).ok()?;
    if written.contains(['$', ' ']) {
        return None;
    }
    written.parse().ok()
}

impl<'a> Config<'a> {
    fn new(file: &'a Path, text: &'a str) -> Self {
        Self {
            script: Script::new(file, text),
            exports: Vec::new(),
            aliases: Vec::new(),
        }
    }

    pub fn parse(file: &'a Path, text: &'a str) -> Result<Self> {
        let mut config = Self::new(file, text);
        while let Some(command) = config.script.next()? {
            if command.is("set_property") && command.word(0) == "GLOBAL" {
                config.set_global_property(&command)?;
            } else if command.is("include") {
                config.include(&command)?;
            } else if changes_link_libraries(&command) {
                let problem = "dependencies are only understood in LLVMExports.cmake";
                return Err(config.script.error(command.offset, problem));
            } else {
                config.script.assign(&command);
            }
        }
        if config.exports.is_empty() {
            let problem = "the file ends before it includes LLVMExports.cmake; it seems cut short";
            return Err(config.script.error_at_end(problem));
        }
        Ok(config)
    }

    /// The arguments are `GLOBAL PROPERTY NAME VALUE`. Only aliases matter.
    fn set_global_property(&mut self, command: &Command<'a>) -> Result<()> {
        if let Some(name) = command.word(2).strip_prefix("LLVM_COMPONENT_NAME_")
            && let [component] = command.after(3)
        {
            self.aliases.push(Alias {
                name: name.to_owned(),
                component: self.script.value(component)?.into_owned(),
                offset: command.offset,
            });
        }
        Ok(())
    }

    fn include(&mut self, command: &Command) -> Result<()> {
        let path = command.word(0);
        if path.ends_with("Exports.cmake") {
            self.exports.push(Export {
                file_name: file_name_in(path).to_owned(),
                optional: command.word(1) == "OPTIONAL",
            });
        } else if !self.script.in_block() && !path.contains("/LLVM") {
            // LLVM's other files only define functions. An unknown one might set anything.
            let problem = "this includes a file that is not LLVM's, which is not read";
            return Err(self.script.error(command.offset, problem));
        }
        Ok(())
    }

    pub fn settings(&self) -> Result<Settings> {
        let target_triple = match self.text("LLVM_TARGET_TRIPLE")? {
            "" => self.text("TARGET_TRIPLE")?,
            triple => triple,
        };
        // LLVM 12 records only the target's triple.
        let host_triple = match self.text("LLVM_HOST_TRIPLE")? {
            "" if target_triple.is_empty() => return Err(self.unset("LLVM_HOST_TRIPLE")),
            "" => target_triple,
            triple => triple,
        };
        let mut libllvm_components = owned(items(self.text("LLVM_DYLIB_COMPONENTS")?));
        if libllvm_components.is_empty() {
            libllvm_components.push("all".into());
        }
        let definitions = self.required("LLVM_DEFINITIONS")?;
        Ok(Settings {
            version: self.version()?,
            host_triple: host_triple.to_owned(),
            platform: Platform::of(host_triple),
            target_triple: normalize_triple(target_triple),
            build_type: self.text("LLVM_BUILD_TYPE")?.to_owned(),
            assertions: self.flag("LLVM_ENABLE_ASSERTIONS", false)?,
            rtti: self.flag("LLVM_ENABLE_RTTI", false)?,
            exceptions: self.flag("LLVM_ENABLE_EH", false)?,
            unwind_tables: self.flag("LLVM_ENABLE_UNWIND_TABLES", true)?,
            definitions: owned(definitions.flat_map(str::split_whitespace)),
            prefers_libllvm: self.flag("LLVM_LINK_LLVM_DYLIB", false)?,
            libllvm_components,
            plugins: self.may_be_on("LLVM_ENABLE_PLUGINS")
                || matches!(
                    self.flag("LLVM_EXPORT_SYMBOLS_FOR_PLUGINS", false),
                    Ok(true)
                ),
            position_independent: self.may_be_on("LLVM_ENABLE_PIC"),
        })
    }

    pub fn targets(&self) -> Result<Targets> {
        let built = owned(self.required("LLVM_TARGETS_TO_BUILD")?);
        let is_built: HashSet<&String> = built.iter().collect();
        let mut omitted = owned(self.required("LLVM_ALL_TARGETS")?);
        omitted.retain(|target| !is_built.contains(target));
        Ok(Targets {
            built,
            omitted,
            with_jit: owned(self.required("LLVM_TARGETS_WITH_JIT")?),
            native: self.required("LLVM_NATIVE_ARCH")?.collect(),
        })
    }

    pub fn available_libraries(&self) -> Result<impl Iterator<Item = &str>> {
        self.required("LLVM_AVAILABLE_LIBS")
    }

    pub fn add_aliases(&self, components: &mut Components) -> Result<()> {
        for alias in &self.aliases {
            let added = components.add_alias(&alias.name, &alias.component);
            added.map_err(|error| self.script.error(alias.offset, error))?;
        }
        Ok(())
    }

    /// The folders that the variable `name` lists.
    pub fn folders(&self, name: &str) -> Result<Vec<PathBuf>> {
        self.script.folders(name)
    }

    /// The first of them.
    pub fn folder(&self, name: &str) -> Result<Option<PathBuf>> {
        Ok(self.folders(name)?.into_iter().next())
    }

    fn version(&self) -> Result<Version> {
        let Some(variable) = self.script.variables.get(VERSION) else {
            return Err(self.unset(VERSION));
        };
        let version = self.text(VERSION)?.parse();
        version.map_err(|error| self.script.error(variable.offset, error))
    }

    /// A variable that is not set is empty.
    fn text(&self, name: &str) -> Result<&str> {
        Ok(self.script.variable(name)?.unwrap_or_default())
    }

    /// The items of a list that every LLVM sets.
    fn required(&self, name: &str) -> Result<impl Iterator<Item = &str>> {
        match self.script.variable(name)? {
            Some(list) => Ok(items(list)),
            None => Err(self.unset(name)),
        }
    }

    fn flag(&self, name: &str, if_unset: bool) -> Result<bool> {
        Ok(self.script.variable(name)?.map_or(if_unset, is_true))
    }

    /// For a flag that only serves a warning, and so must not fail when it is in doubt.
    fn may_be_on(&self, name: &str) -> bool {
        self.flag(name, true).unwrap_or(true)
    }

    fn unset(&self, name: &str) -> Error {
        let problem = format!("the file ends without setting {name}");
        self.script.error_at_end(problem)
    }
}

fn owned<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    words.map(String::from).collect()
}
