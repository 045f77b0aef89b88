//! Finds what a recipe or its lists leave out without having meant to. These are warnings, since
//! such a recipe still builds.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use llvm_components_devices::Variant;
use llvm_components_pipeline::Word;
use llvm_components_sources::{Entry, List, Source, normalize};

use super::scope::{Context, Scope};
use super::tree::Tree;
use crate::error::Place;
use crate::format::placeholders::OF_A_VARIANT;
use crate::language::{Bindings, Template, Words, file_name};
use crate::{BUILT_IN, Recipe, Result};

const SOURCE_EXTENSIONS: [&str; 9] = ["c", "cc", "cpp", "cxx", "cl", "clcpp", "cu", "hip", "ll"];

/// The value of one of these is the next argument.
const FLAGS_BEFORE_VALUE: [&str; 11] = [
    "-D", "-I", "-U", "-x", "-Xclang", "-include", "-iquote", "-isystem", "-mllvm", "-o", "-target",
];

/// The warnings so far, and what the later ones are worked out from.
#[derive(Default)]
pub(super) struct Oversights {
    pub warnings: Vec<String>,
    said: HashSet<String>,
    /// The folders of the layers that exist, and the files that their lists or the recipe name.
    layers: BTreeSet<String>,
    listed: HashSet<String>,
    /// For each layer with a placeholder, its text and whether any variant has that folder.
    open_layers: HashMap<(Place, String), bool>,
    /// Each value that `{file}` has had.
    pub files: HashSet<Word>,
}

/// Its user cannot mend a recipe that is built in or inherited, and may use only a part of it.
fn is_own(place: &Place, recipe: &Recipe) -> bool {
    place.file == recipe.file && !BUILT_IN.iter().any(|(name, _)| **name == *place.file)
}

impl Oversights {
    pub fn warn(&mut self, place: &Place, problem: impl std::fmt::Display) {
        let warning = format!("{}:{}: {problem}", place.file, place.line);
        if self.said.insert(warning.clone()) {
            self.warnings.push(warning);
        }
    }

    /// `layer` is relative to the tree. `lists` are those that are looked for in it.
    pub fn note_layer(
        &mut self,
        layer: &str,
        template: &Template,
        tree: &mut Tree,
        lists: &[String],
    ) {
        let exists = Path::new(&tree.absolute(layer)).is_dir();
        if !template.is_literal() {
            let key = (template.place.clone(), template.written());
            *self.open_layers.entry(key).or_default() |= exists;
        }
        if !exists {
            return;
        }
        if lists.iter().any(|list| tree.is_file(&tree.absolute(list))) {
            self.layers.insert(layer.to_owned());
        } else if template.is_literal() || !tree.sources_below(layer, &SOURCE_EXTENSIONS).is_empty()
        {
            let list = tree.absolute(&lists[0]);
            let problem = format!("{list} is missing, so this layer adds nothing; write that list");
            self.warn(&template.place, problem);
        }
    }

    pub fn note_sources(&mut self, sources: &[Source], tree: &Tree) {
        for source in sources {
            let mut last_of_list: HashMap<&str, &Entry> = HashMap::default();
            for entry in [&source.entry].into_iter().chain(&source.shadowed) {
                if !self.listed.contains(&entry.path) {
                    self.listed.insert(entry.path.clone());
                }
                if !source.shadowed.is_empty()
                    && let Some(list) = &entry.list
                    && let Some(earlier) = last_of_list.insert(list, entry)
                    && earlier.path != entry.path
                {
                    let place = Place {
                        file: tree.absolute(list).into(),
                        line: entry.line as u32,
                    };
                    let problem = format!(
                        "{} is not built, since {} has the same name; rename one, or give the \
                         library `same-file = \"path\"`",
                        entry.path, earlier.path
                    );
                    self.warn(&place, problem);
                }
            }
        }
    }

    /// `root` is the tree's path, which may have anything in it.
    pub fn note_flag(&mut self, flag: &str, place: &Place, root: &str) {
        if !flag.starts_with('-') || !flag.contains(char::is_whitespace) {
            return;
        }
        let text = flag.replace(root, "");
        let words: Vec<&str> = text.split_whitespace().collect();
        let is_flag = |word: &&str| word.starts_with('-') && word.contains(char::is_alphabetic);
        if words.len() > 1
            && (FLAGS_BEFORE_VALUE.contains(&words[0]) || words[1..].iter().any(is_flag))
        {
            let apart: Vec<&str> = flag.split_whitespace().collect();
            self.warn(
                place,
                format!("`{flag}` is passed as one argument; write {apart:?}"),
            );
        }
    }

    /// Call this only if every variant was planned.
    pub fn check_open_layers(&mut self, recipe: &Recipe, tree: &Tree) {
        let mut unused: Vec<_> = self
            .open_layers
            .drain()
            .filter(|(_, exists)| !exists)
            .collect();
        unused.sort();
        self.check_unreached_layers(recipe, tree);
        for ((place, text), _) in unused {
            if is_own(&place, recipe) {
                let advice = "make its folder, or correct its name";
                self.warn(&place, format!("no variant has a layer `{text}`; {advice}"));
            }
        }
    }

    /// Warns of each folder with a list that has the form of a variant's layer, and is none's.
    fn check_unreached_layers(&mut self, recipe: &Recipe, tree: &Tree) {
        let lists = recipe
            .libraries
            .iter()
            .filter_map(|library| library.settings.get("layers"));
        let templates: Vec<&Template> = lists.flat_map(Words::templates).collect();
        // An option or another recipe may reach further folders.
        let is_fixed = |template: &&Template| {
            is_own(&template.place, recipe)
                && template
                    .placeholders()
                    .all(|name| OF_A_VARIANT.contains(&name))
        };
        if !templates.iter().all(is_fixed) {
            return;
        }
        let mut known: BTreeSet<String> = self.layers.clone();
        known.extend(
            templates
                .iter()
                .map(|template| normalize(&template.written())),
        );
        for template in templates.iter().filter(|template| !template.is_literal()) {
            for list in tree.quiet_matches(&format!("{}/SOURCES", template.with_wildcards())) {
                if known.insert(normalize(&format!("{list}/.."))) {
                    let advice = "correct its folder's name, or add a target for it";
                    self.warn(
                        &template.place,
                        format!("no variant reads {list}; {advice}"),
                    );
                }
            }
        }
    }

    /// `variants` has all that the recipe could build. `has_all_files` says whether all were
    /// planned.
    pub fn check_conditions(
        &mut self,
        context: &Context,
        variants: &[Variant],
        has_all_files: bool,
    ) -> Result<()> {
        let top = Scope::new(context);
        let mut scopes = Vec::new();
        for variant in variants {
            let mut scope = top.inner();
            scope.bind_variant(variant);
            scopes.push(scope);
        }
        for alternative in &context.recipe.alternatives {
            let Some(place) = alternative
                .place()
                .filter(|place| is_own(place, context.recipe))
            else {
                continue;
            };
            let count = self.warnings.len();
            for (name, pattern) in alternative.patterns() {
                let mut values: Vec<Word> = Vec::new();
                if OF_A_VARIANT.contains(&name) && !scopes.is_empty() {
                    for scope in &scopes {
                        values.extend_from_slice(&scope.value(name, place)?);
                    }
                } else if name == "file" && has_all_files {
                    values.extend(self.files.iter().cloned());
                } else if let Some(fixed) = context.recipe.fixed_values_of_axis(name) {
                    values = fixed;
                } else {
                    continue;
                }
                if !values.iter().any(|value| pattern.matches(value)) {
                    self.warn(place, never_matches(name, pattern.as_str(), &values));
                }
            }
            let mut is_possible = scopes.is_empty() || self.warnings.len() > count;
            for scope in &scopes {
                is_possible = is_possible || alternative.holds_as_to(&OF_A_VARIANT, scope)?;
            }
            if !is_possible {
                self.warn(
                    place,
                    "no variant meets all of this condition; correct it, or remove it",
                );
            }
        }
        Ok(())
    }

    /// Warns of each source in a layer's folder that nothing names.
    pub fn check_unlisted(&mut self, context: &Context, tree: &mut Tree) {
        let mut unlisted = BTreeSet::new();
        for layer in &self.layers {
            for path in tree.sources_below(layer, &SOURCE_EXTENSIONS) {
                if !self.listed.contains(&path) && !context.recipe.could_name(&path) {
                    unlisted.insert((path, layer.clone()));
                }
            }
        }
        if unlisted.is_empty() {
            return;
        }
        let mentions = Mentions::near(&self.layers, tree);
        for (path, layer) in unlisted {
            if !mentions.listed.contains(&path) && !mentions.included.contains(file_name(&path)) {
                let list = tree.absolute(&format!("{layer}/SOURCES"));
                let advice = "add it, or name it in a `#` comment there";
                self.warnings.push(format!(
                    "{list} does not list {path}, so it is not built; {advice}"
                ));
            }
        }
    }
}

fn never_matches(name: &str, pattern: &str, values: &[Word]) -> String {
    let close = llvm_components_support::closest(pattern, values.iter().map(|value| &**value));
    let advice = match close {
        Some(close) => format!("did you mean `{close}`?"),
        None => "correct it, or remove it".into(),
    };
    format!("`{name}` is never `{pattern}`; {advice}")
}

/// What else shows that a file is not forgotten.
#[derive(Default)]
struct Mentions {
    /// The files in the lists of other variants and other releases, and in the lists' comments.
    listed: HashSet<String>,
    /// The bare names in `#include` lines.
    included: HashSet<String>,
}

impl Mentions {
    fn near(layers: &BTreeSet<String>, tree: &mut Tree) -> Self {
        let mut mentions = Self::default();
        let parents: BTreeSet<String> = layers
            .iter()
            .map(|layer| normalize(&format!("{layer}/..")))
            .collect();
        for parent in parents {
            for list in
                tree.quiet_matches(&format!("{}/*/SOURCES*", glob::Pattern::escape(&parent)))
            {
                mentions.add_list(&list, tree);
            }
        }
        for layer in layers {
            for path in tree.quiet_matches(&format!("{}/**/*", glob::Pattern::escape(layer))) {
                if file_name(&path).starts_with("SOURCES") {
                    mentions.add_list(&path, tree);
                } else if has_includes(&path) {
                    mentions.add_includes(
                        &fs::read_to_string(tree.absolute(&path)).unwrap_or_default(),
                    );
                }
            }
        }
        mentions
    }

    fn add_list(&mut self, list: &str, tree: &Tree) {
        let text = fs::read_to_string(tree.absolute(list)).unwrap_or_default();
        let with_comments = format!("{text}\n{}", text.replace(['#', ' ', ',', ':'], "\n"));
        let entries = List::parse(list, &with_comments);
        self.listed
            .extend(entries.entries().iter().map(|entry| entry.path.clone()));
    }

    fn add_includes(&mut self, text: &str) {
        for line in text
            .lines()
            .filter(|line| line.trim_start().starts_with('#'))
        {
            if let Some(name) = line.split(['"', '<', '>']).nth(1) {
                self.included.insert(file_name(name).to_owned());
            }
        }
    }
}

fn has_includes(path: &str) -> bool {
    let (_, extension) = path.rsplit_once('.').unwrap_or_default();
    SOURCE_EXTENSIONS.contains(&extension) || ["h", "hpp", "inc", "cuh"].contains(&extension)
}
