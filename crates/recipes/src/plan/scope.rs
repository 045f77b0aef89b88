//! What each placeholder stands for, at one point of a plan.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use llvm_components_devices::Variant;
use llvm_components_pipeline::Word;
use llvm_components_resolver::{ConfigValue, Installation, LinkMode, Request};
use llvm_components_support::with_forward_slashes;

use crate::error::Place;
use crate::format::Library;
use crate::format::placeholders::PER_VARIANT;
use crate::language::{Bindings, Value, Words};
use crate::{Error, ErrorKind, Host, Recipe, Result};

/// How deep variables may be defined by way of each other.
const MAX_NESTING: usize = 64;

/// What all scopes of one plan share.
pub(crate) struct Context<'a> {
    pub recipe: &'a Recipe,
    pub host: &'a Host<'a>,
    pub source: Word,
    prefix: &'a Path,
    /// Each tool that was needed and not found, and where it was first needed.
    pub missing_tools: RefCell<BTreeMap<String, Place>>,
    pub used_tools: RefCell<BTreeSet<String>>,
    interned: RefCell<HashSet<Word>>,
    nesting: Cell<usize>,
}

impl<'a> Context<'a> {
    pub fn new(recipe: &'a Recipe, host: &'a Host<'a>, source: Word, prefix: &'a Path) -> Self {
        Self {
            recipe,
            host,
            source,
            prefix,
            missing_tools: RefCell::default(),
            used_tools: RefCell::default(),
            interned: RefCell::default(),
            nesting: Cell::new(0),
        }
    }

    /// A program that the plan needs. All that are missing are reported together, at the end.
    pub fn tool(&self, name: &str, place: &Place) -> Word {
        if let Some(path) = self.host.tool(name) {
            let mut used = self.used_tools.borrow_mut();
            if !used.contains(name) {
                used.insert(name.to_owned());
            }
            return path;
        }
        let mut missing = self.missing_tools.borrow_mut();
        missing.entry(name.to_owned()).or_insert(place.clone());
        name.into()
    }

    /// Fails with every tool that the plan needs and the machine lacks.
    pub fn check_tools(&self) -> Result<()> {
        let host = self.host;
        let missing = self.missing_tools.borrow();
        let Some(first) = missing.values().next() else {
            return Ok(());
        };
        let mut problem = format!("tools are missing for LLVM {}", host.llvm.version());
        for (tool, place) in missing.iter() {
            let advice = host.advice(tool);
            problem += &format!("\n{}:{}: {tool}: {advice}", place.file, place.line);
        }
        let error = Error::new(ErrorKind::MissingTool, problem);
        Err(error.about(Some(Path::new(&*first.file)), Some(first.line)))
    }

    /// The value of a name that is the same throughout the plan.
    fn constant(&self, name: &str, place: &Place) -> Result<Value> {
        let host = self.host;
        let llvm = host.llvm.settings();
        if let Some(tool) = name.strip_prefix("tool.") {
            return Ok(Value::from_iter(host.tool(tool)));
        }
        if let Some(variable) = name.strip_prefix("env.") {
            host.has_given_variable.set(true);
            return Ok(Value::from_iter(host.variable(variable)));
        }
        let known = host.llvm.check(llvm_values_behind(name));
        known.map_err(|cause| Error::wrapping(ErrorKind::Llvm, cause).at(place))?;
        Ok(match name {
            "source" => one(&self.source),
            "out" => one("."),
            "prefix" => one(with_forward_slashes(self.prefix)),
            "host.os" => one(std::env::consts::OS),
            "host.arch" => one(std::env::consts::ARCH),
            "host.bits" => one(usize::BITS),
            "host.gpus" => host.gpus().unwrap_or_default().into(),
            "llvm.version" => one(&llvm.version),
            "llvm.major" => one(llvm.version.major()),
            "llvm.minor" => one(llvm.version.minor()),
            "llvm.triple" => one(&llvm.host_triple),
            "llvm.platform" => one(llvm.platform.keyword()),
            "llvm.targets" => many(&host.llvm.components().targets().built),
            "llvm.assertions" => one(llvm.assertions),
            "llvm.rtti" => one(llvm.rtti),
            "llvm.definitions" => many(&llvm.definitions),
            "llvm.include-dirs" => {
                let folders = self.installation(place)?.include_dirs();
                many(folders.iter().map(|folder| with_forward_slashes(folder)))
            }
            "llvm.resource-dir" => {
                let version = &llvm.version;
                let name = match version.major() {
                    major @ 16.. => major.to_string(),
                    major => format!("{major}.{}.{}", version.minor(), version.patch()),
                };
                let lib_dir = self.installation(place)?.lib_dir();
                one(with_forward_slashes(&lib_dir.join("clang").join(name)))
            }
            _ => {
                let problem = format!("`{name}` has no value here; {}", where_it_has_one(name));
                return Err(place.error(problem));
            }
        })
    }

    fn installation(&self, place: &Place) -> Result<&Installation> {
        let installation = self.host.llvm.installation();
        installation.map_err(|cause| Error::wrapping(ErrorKind::Llvm, cause).at(place))
    }
}

fn one(item: impl Display) -> Value {
    many([item])
}

fn many(items: impl IntoIterator<Item: Display>) -> Value {
    let texts = items.into_iter().map(|item| item.to_string());
    texts.map(Word::from).collect()
}

/// The values of LLVM's package files that a placeholder shows. Any of them may be unknown.
fn llvm_values_behind(name: &str) -> &'static [ConfigValue] {
    match name {
        "llvm.targets" => &[ConfigValue::Targets],
        "llvm.assertions" => &[ConfigValue::Assertions],
        "llvm.rtti" => &[ConfigValue::Rtti],
        "llvm.definitions" => &[ConfigValue::Definitions],
        "llvm.include-dirs" => &[ConfigValue::IncludeDirs],
        "llvm.resource-dir" => &[ConfigValue::LibDir],
        _ => &[],
    }
}

fn where_it_has_one(name: &str) -> &'static str {
    match name {
        "file" => "it needs a step that takes one file at a time",
        "input" | "output" | "depfile" => "it belongs in a command's `run`",
        "output.folder" => {
            "it belongs in the `run` of a command whose `outputs` keep their names in one folder"
        }
        _ if name.starts_with("link.") => "give the library `components`",
        _ if PER_VARIANT.contains(&name) => {
            "it needs [targets], and a library that is built per device"
        }
        _ => "it is not known yet at this point, or belongs to another library's matrix",
    }
}

/// The names that are bound at one point. A name is looked for here, then in the scopes around this
/// one, then among the recipe's variables, and last among the constants of the [`Context`].
pub(crate) struct Scope<'a> {
    pub context: &'a Context<'a>,
    outer: Option<&'a Scope<'a>>,
    bound: Vec<(&'a str, Value)>,
    /// The variables that were evaluated here. Each scope does that anew, so that a variable can
    /// depend on the variant or the file.
    variables: RefCell<HashMap<String, Value>>,
}

impl<'a> Scope<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self {
            context,
            outer: None,
            bound: Vec::new(),
            variables: RefCell::default(),
        }
    }

    pub fn inner(&self) -> Scope<'_> {
        Scope {
            outer: Some(self),
            ..Scope::new(self.context)
        }
    }

    pub fn bind(&mut self, name: &'a str, words: impl IntoIterator<Item: Into<Word>>) {
        let value = words.into_iter().map(Into::into).collect();
        self.bound.push((name, value));
    }

    pub fn bind_variant(&mut self, variant: &Variant) {
        let [arch, vendor, os] = variant.parts();
        self.bind("triple", [variant.triple.as_str()]);
        self.bind("arch", [arch]);
        self.bind("vendor", [vendor]);
        self.bind("os", [os]);
        self.bind("folder", [variant.folder.as_str()]);
        self.bind("clang-triple", [variant.clang_triple.as_str()]);
        self.bind("device", variant.cpu());
        self.bind("suffix", [variant.suffix()]);
        self.bind("aliases", variant.aliases().iter().map(String::as_str));
    }

    /// Binds `{link.libraries}` and the other `link.` names, for a library that has `components`.
    pub fn bind_link_line(&mut self, library: &Library) -> Result<()> {
        let keys = &library.keys;
        let Some(components) = keys.get("components") else {
            return Ok(());
        };
        let modes = [
            ("auto", LinkMode::Default),
            ("static", LinkMode::Static),
            ("shared", LinkMode::Shared),
        ];
        let mode = keys.nonempty_keyword("link", "a link mode", &modes, self)?;
        let request = Request::new(components.all(self)?).mode(mode.unwrap_or_default());
        let line = self.context.host.llvm.link(&request);
        let line =
            line.map_err(|cause| Error::wrapping(ErrorKind::Llvm, cause).at(&components.place))?;

        let text = |path: &PathBuf| with_forward_slashes(path);
        let files = line.libraries.iter().flat_map(|library| &library.path);
        let system = line.system_libraries.iter();
        let system = system.map(|library| library.flags(line.platform).join(" "));
        self.bind("link.libraries", files.map(text));
        self.bind("link.system-libraries", system);
        self.bind("link.folders", line.search_dirs.iter().map(text));
        self.bind("link.include-folders", line.include_dirs.iter().map(text));
        Ok(())
    }

    /// The value of a name that this scope or one around it binds.
    pub fn bound(&self, name: &str) -> Option<Value> {
        match self.bound.iter().rfind(|(other, _)| *other == name) {
            Some((_, value)) => Some(value.clone()),
            None => self.outer?.bound(name),
        }
    }

    fn variable(&self, name: &str, definition: &Words, place: &Place) -> Result<Value> {
        if let Some(value) = self.variables.borrow().get(name) {
            return Ok(value.clone());
        }
        let nesting = &self.context.nesting;
        if nesting.get() == MAX_NESTING {
            let problem =
                format!("`{name}` is defined by way of itself, or more than {MAX_NESTING} deep");
            return Err(place.error(problem));
        }
        nesting.set(nesting.get() + 1);
        let words = definition.all(self);
        nesting.set(nesting.get() - 1);

        let value = Value::from(words?);
        let mut variables = self.variables.borrow_mut();
        variables.insert(name.to_owned(), value.clone());
        Ok(value)
    }
}

impl Bindings for Scope<'_> {
    fn value(&self, name: &str, place: &Place) -> Result<Value> {
        if let Some(value) = self.bound(name) {
            return Ok(value);
        }
        match self.context.recipe.values.get(name) {
            Some(definition) => self.variable(name, definition, place),
            None => self.context.constant(name, place),
        }
    }

    fn required_value(&self, name: &str, place: &Place) -> Result<Value> {
        match name.strip_prefix("tool.") {
            Some(tool) => Ok([self.context.tool(tool, place)].into()),
            None => self.value(name, place),
        }
    }

    fn intern(&self, word: &str) -> Word {
        let mut words = self.context.interned.borrow_mut();
        if let Some(known) = words.get(word) {
            return known.clone();
        }
        let word = Word::from(word);
        words.insert(word.clone());
        word
    }
}
