//! `LLVMConfig.cmake`: the version, the settings, the targets, the folders, and which files hold the libraries.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use memchr::{memchr, memmem};

use super::script::{Script, items};
use crate::platform::normalize_triple;
use crate::{Components, Error, Platform, Result, Settings, Targets, Version, text};

const VERSION: &str = "LLVM_PACKAGE_VERSION";

/// An `include` of a file with exported targets. These lie beside the package file, wherever it was written.
pub(crate) struct Export {
    pub file_name: String,
    pub optional: bool,
}

pub(crate) struct Config<'a> {
    script: Script<'a>,
    pub exports: Vec<Export>,
    aliases: Vec<(String, String, usize)>,
}

/// The version of a package, read without the rest of it.
pub(crate) fn package_version(file: &Path) -> Result<Version> {
    // LLVM sets it in the first lines, and a search asks every installation on the machine.
    let start = text::read_start(file, 2048)?;
    let plain = || {
        const LINE: &[u8] = b"\nset(LLVM_PACKAGE_VERSION ";
        let rest = &start[memmem::find(&start, LINE)? + LINE.len()..];
        let written = str::from_utf8(&rest[..memchr(b')', rest)?]).ok()?;
        written
            .parse()
            .ok()
            .filter(|_| !written.contains(['$', ' ']))
    };
    if let Some(version) = plain() {
        return Ok(version);
    }
    let text = text::read(file)?;
    let mut config = Config {
        script: Script::new(file, &text),
        exports: Vec::new(),
        aliases: Vec::new(),
    };
    while config.script.variables.get(VERSION).is_none()
        && let Some(command) = config.script.next()?
    {
        config.script.assign(&command);
    }
    config.version()
}

impl<'a> Config<'a> {
    pub fn parse(file: &'a Path, text: &'a str) -> Result<Self> {
        let mut script = Script::new(file, text);
        let (mut exports, mut aliases) = (Vec::new(), Vec::new());
        while let Some(command) = script.next()? {
            if command.is("set_property") && command.word(0) == "GLOBAL" {
                if let Some(alias) = command.word(2).strip_prefix("LLVM_COMPONENT_NAME_")
                    && let [component] = &command.arguments[3..]
                {
                    aliases.push((
                        alias.to_owned(),
                        script.value(component)?.into_owned(),
                        command.offset,
                    ));
                }
            } else if command.is("include") && command.word(0).ends_with("Exports.cmake") {
                let file_name = command
                    .word(0)
                    .rsplit('/')
                    .next()
                    .unwrap_or_default()
                    .to_owned();
                exports.push(Export {
                    file_name,
                    optional: command.word(1) == "OPTIONAL",
                });
            } else if command.is("include")
                && !script.in_block()
                && !command.word(0).contains("/LLVM")
            {
                return Err(script.error(
                    command.offset,
                    "this includes a file that is not LLVM's, which is not read",
                ));
            } else if super::exports::changes_link_libraries(&command) {
                return Err(script.error(
                    command.offset,
                    "dependencies are only understood in LLVMExports.cmake",
                ));
            } else {
                script.assign(&command);
            }
        }
        if exports.is_empty() {
            return Err(script.error_at_end(
                "the file ends before it includes LLVMExports.cmake; it seems cut short",
            ));
        }
        Ok(Self {
            script,
            exports,
            aliases,
        })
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
        let libllvm_components = self.list("LLVM_DYLIB_COMPONENTS")?;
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
            definitions: self
                .required("LLVM_DEFINITIONS")?
                .flat_map(str::split_whitespace)
                .map(String::from)
                .collect(),
            prefers_libllvm: self.flag("LLVM_LINK_LLVM_DYLIB", false)?,
            libllvm_components: if libllvm_components.is_empty() {
                vec!["all".into()]
            } else {
                libllvm_components
            },
        })
    }

    pub fn targets(&self) -> Result<Targets> {
        let built: Vec<String> = self
            .required("LLVM_TARGETS_TO_BUILD")?
            .map(String::from)
            .collect();
        let is_built: HashSet<&String> = built.iter().collect();
        let known = self.required("LLVM_ALL_TARGETS")?.map(String::from);
        let omitted = known.filter(|target| !is_built.contains(target)).collect();
        let with_jit = self
            .required("LLVM_TARGETS_WITH_JIT")?
            .map(String::from)
            .collect();
        let native = self.required("LLVM_NATIVE_ARCH")?.collect();
        Ok(Targets {
            built,
            omitted,
            with_jit,
            native,
        })
    }

    pub fn available_libraries(&self) -> Result<impl Iterator<Item = &str>> {
        self.required("LLVM_AVAILABLE_LIBS")
    }

    pub fn add_aliases(&self, components: &mut Components) -> Result<()> {
        self.aliases
            .iter()
            .try_for_each(|(alias, component, offset)| {
                components
                    .add_alias(alias, component)
                    .map_err(|error| self.script.error(*offset, error))
            })
    }

    /// The folders that the variable `name` lists.
    pub fn folders(&self, name: &str) -> Result<Vec<PathBuf>> {
        // Rebuilding a path drops doubled and trailing separators.
        Ok(items(self.text(name)?)
            .map(|folder| Path::new(folder).components().collect())
            .collect())
    }

    fn version(&self) -> Result<Version> {
        let written = self
            .script
            .variable(VERSION)?
            .ok_or_else(|| self.unset(VERSION))?;
        let offset = self
            .script
            .variables
            .get(VERSION)
            .map_or(0, |variable| variable.offset);
        written
            .parse()
            .map_err(|error| self.script.error(offset, error))
    }

    fn text(&self, name: &str) -> Result<&str> {
        Ok(self.script.variable(name)?.unwrap_or_default())
    }

    fn list(&self, name: &str) -> Result<Vec<String>> {
        Ok(items(self.text(name)?).map(String::from).collect())
    }

    fn required(&self, name: &str) -> Result<impl Iterator<Item = &str>> {
        self.script
            .variable(name)?
            .map(items)
            .ok_or_else(|| self.unset(name))
    }

    /// A variable's truth by the rules of CMake's `if`.
    fn flag(&self, name: &str, unset: bool) -> Result<bool> {
        Ok(self.script.variable(name)?.map_or(unset, |value| {
            let value = value.to_ascii_uppercase();
            !(["", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"].contains(&&*value)
                || value.ends_with("-NOTFOUND"))
        }))
    }

    fn unset(&self, name: &str) -> Error {
        self.script
            .error_at_end(format!("the file ends without setting {name}"))
    }
}
