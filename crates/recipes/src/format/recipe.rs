//! A whole recipe, with every name in it checked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use glob::Pattern;
use llvm_components_pipeline::Word;
use llvm_components_support::{is_off_word, is_on_word};

use super::Library;
use super::loading::Loader;
use super::order::in_order;
use super::placeholders::{is_open_ended, is_reserved, predefined};
use super::targets::Targets;
use super::upstream::UpstreamFiles;
use crate::error::{Place, unknown};
use crate::language::{Alternative, Condition, Mention, Mentions, Node, Toml, Words};
use crate::{Error, ErrorKind, Result};

/// The recipe that is read when none is named.
const DEFAULT_FILE: &str = "llvm-components.toml";

/// What to build, checked but not yet applied to a tree.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// Its options and its variables.
    pub(crate) values: BTreeMap<String, Words>,
    options: BTreeMap<String, OptionType>,
    pub(crate) skips: Vec<Skip>,
    pub(crate) targets: Targets,
    /// Each comes after those that it mentions.
    pub(crate) libraries: Vec<Library>,
    /// What messages call its own file, as against those that it extends.
    pub(crate) file: Word,
    pub(crate) upstream: UpstreamFiles,
    /// Every table of every condition in it.
    pub(crate) alternatives: Vec<Alternative>,
    /// A glob for each word that may name a file of the tree, under any choice.
    named_files: Vec<Pattern>,
    files: Vec<PathBuf>,
}

/// A case in which nothing is built.
#[derive(Clone, Debug)]
pub(crate) struct Skip {
    pub condition: Condition,
    pub because: Words,
}

/// How a new value for an option is read. The option's default decides.
#[derive(Clone, Copy, Debug)]
enum OptionType {
    Bool,
    List,
    Word,
}

impl Recipe {
    /// The built-in recipe of this name, or else the file.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        let mut loader = Loader::default();
        let document = loader.load(name.as_ref(), Path::new(""), None)?;
        Self::from_document(&document, loader.files)
    }

    /// The recipe `llvm-components.toml` of a source folder. Without that file, the error is
    /// [`ErrorKind::NoRecipe`].
    pub fn open_default(folder: &Path) -> Result<Self> {
        let file = folder.join(DEFAULT_FILE);
        if !file.exists() {
            let problem = format!("there is no {}", file.display());
            return Err(Error::new(ErrorKind::NoRecipe, problem));
        }
        Self::open(file)
    }

    /// A recipe's text. Messages call it `name`, and what it extends is looked for beside that.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        let mut loader = Loader::default();
        let document = loader.parse(text, Path::new(name))?;
        Self::from_document(&document, loader.files)
    }

    /// The files that it was read from, its own first. A built-in recipe has none.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The folder of its file, where its sources usually are. Without a file it is `.`.
    pub fn folder(&self) -> PathBuf {
        let folder = self.files.first().and_then(|file| file.parent());
        Path::new(".").join(folder.unwrap_or(Path::new("")))
    }

    /// Gives an option another value. A list is split at commas, semicolons and spaces.
    pub fn set(&mut self, option: &str, value: &str) -> Result<()> {
        let error = |problem: String| Error::new(ErrorKind::BadOption, problem);
        // People who come from CMake type `RUNTIME_SUBNORMAL` for `runtime-subnormal`.
        let mut name = option.to_owned();
        if !self.options.contains_key(option) {
            name = option.to_ascii_lowercase().replace('_', "-");
        }
        let words = match self.options.get(&name) {
            Some(OptionType::Bool) if is_on_word(value) => vec!["true"],
            Some(OptionType::Bool) if is_off_word(value) => vec!["false"],
            Some(OptionType::Bool) => {
                let problem = format!("the option `{name}` is true or false, not `{value}`");
                return Err(error(problem));
            }
            Some(OptionType::List) => {
                let words = value.split([',', ';', ' ']);
                words.filter(|word| !word.is_empty()).collect()
            }
            Some(OptionType::Word) => vec![value],
            None => {
                let known = self.options.keys().map(String::as_str);
                return Err(error(unknown("an option of this recipe", option, known)));
            }
        };
        let words = Words::literal(&words, &self.values[&name].place);
        self.values.insert(name, words);
        Ok(())
    }

    /// Whether some library names this file of the tree, at least under other options.
    pub(crate) fn could_name(&self, path: &str) -> bool {
        self.named_files.iter().any(|pattern| pattern.matches(path))
    }

    /// Every value of an axis. `None` if `name` is no axis, or if a value has a placeholder.
    pub(crate) fn fixed_values_of_axis(&self, name: &str) -> Option<Vec<Word>> {
        let key = format!("matrix.{name}");
        let mut values = Vec::new();
        let libraries = self.libraries.iter();
        for words in libraries.filter_map(|library| library.keys.get(&key)) {
            for template in words.templates() {
                if !template.is_literal() {
                    return None;
                }
                values.push(template.written().into());
            }
        }
        if values.is_empty() || self.values.contains_key(name) {
            return None;
        }
        Some(values)
    }

    fn from_document(document: &Node, files: Vec<PathBuf>) -> Result<Self> {
        let mut mentions = Mentions::default();
        let values = parse_values(document, &mut mentions)?;
        let mut options = BTreeMap::new();
        for (name, default) in document.entries_of("options")? {
            options.insert(name.clone(), OptionType::of(default));
        }
        let mut skips = Vec::new();
        for table in document.items_of("skip") {
            skips.push(Skip::parse(table, &mut mentions)?);
        }
        let targets = Targets::parse(document, &mut mentions)?;
        let mut libraries = Vec::new();
        for (name, table) in document.entries_of("library")? {
            libraries.push(Library::parse(name, table, &mut mentions)?);
        }
        if libraries.is_empty() {
            let problem = "the recipe builds nothing; add a [library.NAME] table";
            return Err(document.place.error(problem));
        }
        check_mentions(&mentions.names, &values, &libraries)?;
        let named_files = named_files(&libraries, &values);
        let libraries = without_unused(in_order(&libraries)?, &document.place.file)?;
        Ok(Self {
            file: document.place.file.clone(),
            upstream: UpstreamFiles::parse(document)?,
            alternatives: mentions.alternatives,
            named_files,
            values,
            options,
            skips,
            targets,
            libraries,
            files,
        })
    }
}

impl OptionType {
    fn of(default: &Node) -> Self {
        match default.value {
            Toml::Bool(_) => Self::Bool,
            Toml::Table(_) if default.get("then").is_none() => Self::Bool,
            Toml::List(_) => Self::List,
            _ => Self::Word,
        }
    }
}

impl Skip {
    fn parse(table: &Node, mentions: &mut Mentions) -> Result<Self> {
        table.check_keys("`skip`", &["when", "unless", "because"])?;
        let condition = mentions.parse_condition(table)?;
        let Some(because) = table.get("because") else {
            return Err(table.place.error("add `because`, to say why"));
        };
        Ok(Self {
            condition,
            because: Words::parse(because, mentions)?,
        })
    }
}

fn parse_values(document: &Node, mentions: &mut Mentions) -> Result<BTreeMap<String, Words>> {
    let mut values = BTreeMap::new();
    for table in ["options", "variables"] {
        for (name, node) in document.entries_of(table)? {
            if is_reserved(name) || values.contains_key(name) {
                return Err(taken(name, &node.place));
            }
            values.insert(name.clone(), Words::parse_any(node, mentions)?);
        }
    }
    // The order of the libraries follows from what is written in their own tables.
    if let Some(mention) = mentions.names.iter().find(|one| one.library().is_some()) {
        let problem = "only a library can mention another; move this into its table";
        return Err(mention.place.error(problem));
    }
    Ok(values)
}

fn taken(name: &str, place: &Place) -> Error {
    place.error(format!("the name `{name}` is taken; choose another"))
}

fn check_mentions(
    mentions: &[Mention],
    values: &BTreeMap<String, Words>,
    libraries: &[Library],
) -> Result<()> {
    let mut known: BTreeSet<String> = predefined().map(String::from).collect();
    known.extend(values.keys().cloned());
    for library in libraries {
        known.insert(format!("library.{}", library.name));
        for (axis, words) in library.keys.table("matrix") {
            if is_reserved(axis) {
                return Err(taken(axis, &words.place));
            }
            known.insert(axis.to_owned());
        }
    }
    for Mention { name, place } in mentions {
        if !known.contains(name) && !is_open_ended(name) {
            let known = known.iter().map(String::as_str);
            return Err(place.error(unknown("a placeholder", name, known)));
        }
    }
    Ok(())
}

/// Leaves out the libraries that have no finished file and that nothing uses. Such a library is an
/// error if it is written in the recipe's own `file` and has no condition.
fn without_unused(in_order: Vec<Library>, file: &str) -> Result<Vec<Library>> {
    let mut mentioned: BTreeSet<String> = BTreeSet::new();
    let mut mentioned_by_any: BTreeSet<String> = BTreeSet::new();
    let mut used = Vec::new();
    for library in in_order.into_iter().rev() {
        let name = &library.name;
        let keys = &library.keys;
        let dependencies = library.dependencies.iter().filter_map(Mention::library);
        let dependencies = dependencies.map(String::from);
        mentioned_by_any.extend(dependencies.clone());
        if library.has_output() || library.has_test() || mentioned.contains(name) {
            mentioned.extend(dependencies);
            used.push(library);
        } else if *keys.place.file == *file
            && keys.condition.is_absent()
            && !mentioned_by_any.contains(name)
        {
            let problem = format!("nothing uses the library `{name}`; give it an `output`");
            return Err(keys.place.error(problem));
        }
    }
    used.reverse();
    Ok(used)
}

fn named_files(libraries: &[Library], values: &BTreeMap<String, Words>) -> Vec<Pattern> {
    let mut lists: Vec<&Words> = values.values().collect();
    for library in libraries {
        lists.extend(library.keys.get("sources"));
        for step in &library.steps {
            lists.extend(step.keys.get("with"));
            lists.extend(step.keys.get("inputs"));
        }
    }
    let mut patterns = Vec::new();
    for template in lists.into_iter().flat_map(Words::templates) {
        let text = template.with_wildcards();
        // What is only a placeholder has its words elsewhere.
        if text != "*" {
            patterns.extend(Pattern::new(text.trim_start_matches("./")));
        }
    }
    patterns
}
