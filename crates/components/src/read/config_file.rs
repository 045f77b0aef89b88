//! `LLVMConfig.cmake`: the version, the settings, the targets, the folders, and which files hold
//! the libraries.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use memchr::{memchr, memmem};

use crate::cmake::{Expressions, Interpreter, Toolchain, items};
use crate::fs::root::Root;
use crate::fs::text;
use crate::platform::normalize_triple;
use crate::settings::UnknownValues;
use crate::{
    CRuntime, Components, ConfigValue, Error, Platform, Result, Settings, Targets, Version,
};

const VERSION: &str = "LLVM_PACKAGE_VERSION";

const EXPORTS_SUFFIX: &str = "Exports.cmake";

/// The file after it has run.
pub(crate) struct Config<'a>(pub Interpreter<'a>);

/// The version of a package, read without the rest of it where that can be done.
pub(crate) fn package_version(file: &Path, root: &Root) -> Result<Version> {
    // LLVM sets it in the first lines, and a search asks every installation on the machine.
    if let Some(version) = plainly_set_version(&text::read_start(file, 2048)?) {
        return Ok(version);
    }
    let mut interpreter = Interpreter::new(file, EXPORTS_SUFFIX, root);
    let run = interpreter.run(None);
    if !interpreter.mentions(VERSION) {
        run?;
    }
    Config(interpreter).version()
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
    pub fn read(file: &Path, root: &'a Root) -> Result<Self> {
        let mut interpreter = Interpreter::new(file, EXPORTS_SUFFIX, root);
        interpreter.run(None)?;
        if interpreter.exports.is_empty() && interpreter.unknown_exports.is_none() {
            let problem = "the file ends before it includes LLVMExports.cmake; it seems cut short";
            return Err(interpreter.damage("", problem));
        }
        Ok(Self(interpreter))
    }

    /// A setting that is unknown gets a neutral value, and is added to `unknowns`.
    pub fn settings(&self, unknowns: &mut UnknownValues) -> Result<Settings> {
        let target_triple = self
            .text("LLVM_TARGET_TRIPLE")
            .and_then(|triple| match triple {
                "" => self.text("TARGET_TRIPLE"),
                triple => Ok(triple),
            });
        // LLVM 12 records only the target's triple.
        let host_triple = match self.text("LLVM_HOST_TRIPLE")? {
            "" => target_triple.clone()?,
            triple => triple,
        };
        if host_triple.is_empty() {
            return Err(self.unset("LLVM_HOST_TRIPLE"));
        }
        let target_triple = unknowns.or_default(ConfigValue::TargetTriple, target_triple)?;
        let build_type =
            unknowns.or_default(ConfigValue::BuildType, self.text("LLVM_BUILD_TYPE"))?;
        let made_from =
            unknowns.or_default(ConfigValue::Libllvm, self.text("LLVM_DYLIB_COMPONENTS"))?;
        let mut libllvm_components = owned(items(made_from));
        if libllvm_components.is_empty() {
            libllvm_components.push("all".into());
        }
        let definitions =
            unknowns.or_default(ConfigValue::Definitions, self.required("LLVM_DEFINITIONS"))?;
        let mut flag = |which, name| unknowns.or_default(which, self.0.flag(name));
        Ok(Settings {
            version: self.version()?,
            host_triple: host_triple.to_owned(),
            platform: Platform::of(host_triple),
            target_triple: normalize_triple(target_triple),
            build_type: build_type.to_owned(),
            assertions: flag(ConfigValue::Assertions, "LLVM_ENABLE_ASSERTIONS")?,
            rtti: flag(ConfigValue::Rtti, "LLVM_ENABLE_RTTI")?,
            exceptions: flag(ConfigValue::Exceptions, "LLVM_ENABLE_EH")?,
            unwind_tables: flag(ConfigValue::Exceptions, "LLVM_ENABLE_UNWIND_TABLES")?
                || !self.0.mentions("LLVM_ENABLE_UNWIND_TABLES"),
            definitions: owned(items(definitions).flat_map(str::split_whitespace)),
            prefers_libllvm: flag(ConfigValue::Libllvm, "LLVM_LINK_LLVM_DYLIB")?,
            libllvm_components,
            plugins: self.may_be_on("LLVM_ENABLE_PLUGINS")
                || matches!(self.0.flag("LLVM_EXPORT_SYMBOLS_FOR_PLUGINS"), Ok(true)),
            position_independent: self.may_be_on("LLVM_ENABLE_PIC"),
            c_runtime: self.c_runtime(host_triple, build_type),
        })
    }

    /// Since release 17 the file has CMake's own variable, and before that one for each build type.
    fn c_runtime(&self, triple: &str, build_type: &str) -> Option<CRuntime> {
        if Platform::of(triple) != Platform::Msvc {
            return None;
        }
        let expressions = Expressions {
            toolchain: &Toolchain::of(triple),
            build_type: Some(build_type),
            is_linking: true,
            is_target: &|_| None,
        };
        let new = self.text("CMAKE_MSVC_RUNTIME_LIBRARY").ok()?;
        let old = self.text(&format!("LLVM_USE_CRT_{}", build_type.to_ascii_uppercase()));
        CRuntime::named(&expressions.evaluate(new).ok()?).or(CRuntime::named(old.ok()?))
    }

    pub fn targets(&self) -> Result<Targets> {
        let built = owned(items(self.required("LLVM_TARGETS_TO_BUILD")?));
        let is_built: HashSet<&String> = built.iter().collect();
        let mut omitted = owned(items(self.required("LLVM_ALL_TARGETS")?));
        omitted.retain(|target| !is_built.contains(target));
        Ok(Targets {
            built,
            omitted,
            with_jit: owned(items(self.required("LLVM_TARGETS_WITH_JIT")?)),
            native: items(self.required("LLVM_NATIVE_ARCH")?).collect(),
        })
    }

    /// The libraries in LLVM's own order. It is an error too if their files are unknown.
    pub fn available_libraries(&self) -> Result<impl Iterator<Item = &str>> {
        if let Some(unknown) = &self.0.unknown_exports {
            return Err(unknown.error("the list of libraries"));
        }
        Ok(items(self.required("LLVM_AVAILABLE_LIBS")?))
    }

    /// A second name that is unknown is left out, and so is an error where it is used.
    pub fn add_aliases(&self, components: &mut Components) -> Result<()> {
        for (property, call) in &self.0.properties {
            if let Some(alias) = property.strip_prefix("LLVM_COMPONENT_NAME_")
                && let Ok([component]) = call.words.as_deref()
            {
                let added = components.add_alias(alias, component);
                added.map_err(|error| call.place.damage(error))?;
            }
        }
        Ok(())
    }

    /// The first folder that the variable `name` lists.
    pub fn folder(&self, name: &str) -> Result<Option<PathBuf>> {
        Ok(self.0.folders(name)?.into_iter().next())
    }

    fn version(&self) -> Result<Version> {
        let version = self.required(VERSION)?.parse();
        version.map_err(|error| self.0.damage(VERSION, error))
    }

    /// A variable that is not set is empty.
    fn text(&self, name: &str) -> Result<&str> {
        Ok(self.0.variable(name)?.unwrap_or_default())
    }

    /// A variable that every LLVM has a line for.
    fn required(&self, name: &str) -> Result<&str> {
        let text = self.text(name)?;
        if !self.0.mentions(name) {
            return Err(self.unset(name));
        }
        Ok(text)
    }

    /// For a flag that only serves a warning, and so must not fail when it is unknown.
    fn may_be_on(&self, name: &str) -> bool {
        !self.0.mentions(name) || self.0.flag(name).unwrap_or(true)
    }

    fn unset(&self, name: &str) -> Error {
        self.0
            .damage(name, format!("the file ends without setting {name}"))
    }
}

fn owned<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    words.map(String::from).collect()
}
