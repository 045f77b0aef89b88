//! What each placeholder stands for, at one point of a plan.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use llvm_components_devices::Variant;
use llvm_components_pipeline::Word;
use llvm_components_resolver::Installation;

use crate::error::Place;
use crate::{Project, Result};

/// The placeholders that are the same throughout a plan.
#[rustfmt::skip]
pub(crate) const FACTS: [&str; 19] = [
    "source", "out", "prefix", "devices", "host.os", "host.arch", "host.bits", "host.gpus", "llvm.version", "llvm.major",
    "llvm.minor", "llvm.triple", "llvm.platform", "llvm.targets", "llvm.assertions", "llvm.rtti", "llvm.definitions",
    "llvm.include-dirs", "llvm.resource-dir",
];

pub(crate) const OF_A_VARIANT: [&str; 9] = [
    "triple",
    "arch",
    "vendor",
    "os",
    "folder",
    "clang-triple",
    "device",
    "suffix",
    "aliases",
];

/// Those that only some libraries or steps have.
pub(crate) const OF_A_STEP: [&str; 7] = [
    "file",
    "input",
    "output",
    "depfile",
    "link.libraries",
    "link.system-libraries",
    "link.folders",
];

const MAX_NESTING: usize = 64;

pub(crate) type Value = Rc<[Word]>;

/// What all scopes of one plan share.
pub(crate) struct Context<'a> {
    pub project: &'a Project<'a>,
    pub source: Word,
    pub missing_tools: RefCell<BTreeMap<String, Place>>,
    /// The symbols that were not chosen but made up.
    pub symbols: RefCell<HashSet<Word>>,
    words: RefCell<HashSet<Word>>,
    nesting: Cell<usize>,
}

impl<'a> Context<'a> {
    pub fn new(project: &'a Project, source: Word) -> Self {
        Self {
            project,
            source,
            missing_tools: RefCell::default(),
            symbols: RefCell::default(),
            words: RefCell::default(),
            nesting: Cell::new(0),
        }
    }
}

pub(crate) struct Scope<'a> {
    pub context: &'a Context<'a>,
    outer: Option<&'a Scope<'a>>,
    bound: Vec<(&'a str, Value)>,
    /// A variable is worked out where it is used, so that it can depend on the variant or the file.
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

    pub fn inner<'b>(&'b self) -> Scope<'b>
    where
        'a: 'b,
    {
        Scope {
            outer: Some(self),
            ..Scope::new(self.context)
        }
    }

    pub fn with(mut self, name: &'a str, words: impl IntoIterator<Item: Into<Word>>) -> Self {
        self.bound
            .push((name, words.into_iter().map(Into::into).collect()));
        self
    }

    pub fn with_variant(self, variant: &Variant) -> Self {
        let ([arch, vendor, os], aliases) = (
            variant.parts(),
            variant.device.iter().flat_map(|device| &device.aliases),
        );
        let words = [
            &variant.triple,
            arch,
            vendor,
            os,
            &variant.folder,
            &variant.clang_triple,
        ];
        let scope = OF_A_VARIANT
            .into_iter()
            .zip(words)
            .fold(self, |scope, (name, word)| scope.with(name, [word]));
        scope
            .with("device", variant.cpu())
            .with("suffix", [variant.suffix()])
            .with("aliases", aliases.map(String::as_str))
    }

    /// One copy of each word, however many actions have it.
    pub fn shared(&self, word: &str) -> Word {
        let mut words = self.context.words.borrow_mut();
        words.get(word).cloned().unwrap_or_else(|| {
            let word = Word::from(word);
            words.insert(word.clone());
            word
        })
    }

    pub fn bound(&self, name: &str) -> Option<Value> {
        let own = self
            .bound
            .iter()
            .rfind(|(other, _)| *other == name)
            .map(|(_, value)| value.clone());
        own.or_else(|| self.outer?.bound(name))
    }

    /// A program that the plan needs. All that are missing are reported together, before anything runs.
    pub fn tool(&self, name: &str, place: &Place) -> Word {
        self.context.project.host.tool(name).unwrap_or_else(|| {
            self.context
                .missing_tools
                .borrow_mut()
                .entry(name.to_owned())
                .or_insert_with(|| place.clone());
            name.into()
        })
    }

    /// As [`Self::value`], for a placeholder: a tool that a condition only asks about may be missing, but not this.
    pub fn required_value(&self, name: &str, place: &Place) -> Result<Value> {
        name.strip_prefix("tool.").map_or_else(
            || self.value(name, place),
            |tool| Ok([self.tool(tool, place)].into()),
        )
    }

    pub fn value(&self, name: &str, place: &Place) -> Result<Value> {
        if let Some(value) = self
            .bound(name)
            .or_else(|| self.variables.borrow().get(name).cloned())
        {
            return Ok(value);
        }
        let Some(words) = self.context.project.recipe.values.get(name) else {
            return self.fact(name, place);
        };
        let nesting = &self.context.nesting;
        if nesting.get() == MAX_NESTING {
            return Err(place.error(format!(
                "`{name}` is defined by way of itself, or more than {MAX_NESTING} deep"
            )));
        }
        nesting.set(nesting.get() + 1);
        let value = words.all(self).map(Value::from);
        nesting.set(nesting.get() - 1);
        value.inspect(|value| {
            _ = self
                .variables
                .borrow_mut()
                .insert(name.to_owned(), value.clone())
        })
    }

    fn fact(&self, name: &str, place: &Place) -> Result<Value> {
        let (project, host) = (self.context.project, &self.context.project.host);
        let (settings, version) = (host.llvm.settings(), host.llvm.version());
        let installation = || host.llvm.installation().map_err(|cause| place.error(cause));
        let one = |value: &dyn ToString| Value::from([value.to_string().into()]);
        let many = |values: &[String]| values.iter().map(|value| Word::from(&**value)).collect();
        Ok(match name {
            "source" => [self.context.source.clone()].into(),
            "out" => one(&"."),
            "prefix" => one(&project.prefix.display()),
            "host.os" => one(&std::env::consts::OS),
            "host.arch" => one(&std::env::consts::ARCH),
            "host.bits" => one(&usize::BITS),
            "host.gpus" => host.gpus().unwrap_or_default().into(),
            "llvm.version" => one(version),
            "llvm.major" => one(&version.major()),
            "llvm.minor" => one(&version.minor()),
            "llvm.triple" => one(&settings.host_triple),
            "llvm.platform" => one(&format!("{:?}", settings.platform).to_lowercase()),
            "llvm.targets" => many(&host.llvm.components().targets().built),
            "llvm.assertions" => one(&settings.assertions),
            "llvm.rtti" => one(&settings.rtti),
            "llvm.definitions" => many(&settings.definitions),
            "llvm.include-dirs" => installation()
                .map(Installation::include_dirs)?
                .iter()
                .map(|folder| folder.to_string_lossy().into())
                .collect(),
            "llvm.resource-dir" => {
                let (major, minor, patch) = (version.major(), version.minor(), version.patch());
                let name = if major >= 16 {
                    major.to_string()
                } else {
                    format!("{major}.{minor}.{patch}")
                };
                one(&installation()?.lib_dir().join("clang").join(name).display())
            }
            _ => match name.split_once('.') {
                Some(("tool", tool)) => host.tool(tool).into_iter().collect(),
                Some(("env", variable)) => host.variable(variable).into_iter().collect(),
                _ => {
                    return Err(
                        place.error(format!("`{name}` has no value here; {}", where_bound(name)))
                    );
                }
            },
        })
    }
}

fn where_bound(name: &str) -> &'static str {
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
