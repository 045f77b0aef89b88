//! What each placeholder stands for, at one point of a plan.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use llvm_components_devices::Variant;
use llvm_components_pipeline::Word;
use llvm_components_resolver::{Installation, Setting};
use llvm_components_support::with_forward_slashes;

use crate::error::Place;
use crate::format::placeholders::OF_A_VARIANT;
use crate::language::{Bindings, Value, Words};
use crate::{Error, ErrorKind, Host, Recipe, Result};

/// How deep variables may be defined by way of each other.
const MAX_NESTING: usize = 64;

/// What all scopes of one plan share.
pub(crate) struct Context<'a> {
    pub(super) recipe: &'a Recipe,
    pub(super) host: &'a Host<'a>,
    pub(super) source: Word,
    prefix: &'a Path,
    /// Each tool that was needed and not found, and where it was first needed.
    pub(super) missing_tools: RefCell<BTreeMap<String, Place>>,
    pub(super) used_tools: RefCell<BTreeSet<String>>,
    shared_words: RefCell<HashSet<Word>>,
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
            shared_words: RefCell::default(),
            nesting: Cell::new(0),
        }
    }

    /// A program that the plan needs. All that are missing are reported together, at the end.
    pub(super) fn tool(&self, name: &str, place: &Place) -> Word {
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

    /// The value of a name that is the same throughout the plan.
    fn fact(&self, name: &str, place: &Place) -> Result<Value> {
        let host = self.host;
        let settings = host.llvm.settings();
        if let Some(tool) = name.strip_prefix("tool.") {
            return Ok(Value::from_iter(host.tool(tool)));
        }
        if let Some(variable) = name.strip_prefix("env.") {
            return Ok(Value::from_iter(host.variable(variable)));
        }
        let known = host.llvm.check(settings_behind(name));
        known.map_err(|cause| Error::wrapping(ErrorKind::Llvm, cause).at(place))?;
        Ok(match name {
            "source" => one(&self.source),
            "out" => one("."),
            "prefix" => one(with_forward_slashes(self.prefix)),
            "host.os" => one(std::env::consts::OS),
            "host.arch" => one(std::env::consts::ARCH),
            "host.bits" => one(usize::BITS),
            "host.gpus" => host.gpus().unwrap_or_default().into(),
            "llvm.version" => one(&settings.version),
            "llvm.major" => one(settings.version.major()),
            "llvm.minor" => one(settings.version.minor()),
            "llvm.triple" => one(&settings.host_triple),
            "llvm.platform" => one(settings.platform.keyword()),
            "llvm.targets" => many(&host.llvm.components().targets().built),
            "llvm.assertions" => one(settings.assertions),
            "llvm.rtti" => one(settings.rtti),
            "llvm.definitions" => many(&settings.definitions),
            "llvm.include-dirs" => {
                let folders = self.installation(place)?.include_dirs();
                many(folders.iter().map(|folder| with_forward_slashes(folder)))
            }
            "llvm.resource-dir" => {
                let version = &settings.version;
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

/// What a name shows of LLVM's package files, which may leave that in doubt.
fn settings_behind(name: &str) -> &'static [Setting] {
    match name {
        "llvm.targets" => &[Setting::Targets],
        "llvm.assertions" => &[Setting::Assertions],
        "llvm.rtti" => &[Setting::Rtti],
        "llvm.definitions" => &[Setting::Definitions],
        "llvm.include-dirs" => &[Setting::IncludeDirs],
        "llvm.resource-dir" => &[Setting::LibDir],
        _ => &[],
    }
}

fn where_it_has_one(name: &str) -> &'static str {
    match name {
        "file" => "it needs a step that takes one file at a time",
        "input" | "output" | "depfile" => "it belongs in a command's `run`",
        _ if name.starts_with("link.") => "give the library `components`",
        _ if OF_A_VARIANT.contains(&name) => {
            "it needs [targets], and a library that is built per device"
        }
        _ => "it is not known yet at this point, or belongs to another library's matrix",
    }
}

/// The names that are bound at one point. A name is looked for here, then in the scopes around this
/// one, then among the recipe's variables, and last among the facts of the [`Context`].
pub(crate) struct Scope<'a> {
    pub(super) context: &'a Context<'a>,
    outer: Option<&'a Scope<'a>>,
    bound: Vec<(&'a str, Value)>,
    /// A variable is worked out anew in each scope, so that it can depend on the variant or the
    /// file. These have been.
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

    pub(super) fn inner(&self) -> Scope<'_> {
        Scope {
            outer: Some(self),
            ..Scope::new(self.context)
        }
    }

    pub(super) fn bind(&mut self, name: &'a str, words: impl IntoIterator<Item: Into<Word>>) {
        let value = words.into_iter().map(Into::into).collect();
        self.bound.push((name, value));
    }

    pub(super) fn bind_variant(&mut self, variant: &Variant) {
        let [arch, vendor, os] = variant.parts();
        let aliases = variant.device.iter().flat_map(|device| &device.aliases);
        self.bind("triple", [variant.triple.as_str()]);
        self.bind("arch", [arch]);
        self.bind("vendor", [vendor]);
        self.bind("os", [os]);
        self.bind("folder", [variant.folder.as_str()]);
        self.bind("clang-triple", [variant.clang_triple.as_str()]);
        self.bind("device", variant.cpu());
        self.bind("suffix", [variant.suffix()]);
        self.bind("aliases", aliases.map(String::as_str));
    }

    /// The value of a name that this scope or one around it binds.
    pub(super) fn bound(&self, name: &str) -> Option<Value> {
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
            None => self.context.fact(name, place),
        }
    }

    fn required_value(&self, name: &str, place: &Place) -> Result<Value> {
        match name.strip_prefix("tool.") {
            Some(tool) => Ok([self.context.tool(tool, place)].into()),
            None => self.value(name, place),
        }
    }

    fn shared(&self, word: &str) -> Word {
        let mut words = self.context.shared_words.borrow_mut();
        if let Some(known) = words.get(word) {
            return known.clone();
        }
        let word = Word::from(word);
        words.insert(word.clone());
        word
    }
}
