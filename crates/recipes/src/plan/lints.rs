//! Warnings about likely mistakes in a recipe or its lists, such as a source that no list names or
//! a condition that never holds. Such a recipe still builds.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use glob::Pattern;
use llvm_components_devices::{Table, Variant};
use llvm_components_pipeline::Word;
use llvm_components_sources::{Entry, List, Source, normalize};
use llvm_components_support::closest;

use super::{Context, Scope, SourceTree};
use crate::error::Place;
use crate::format::placeholders::PER_VARIANT;
use crate::language::{Bindings, Template, Words, file_name};
use crate::{BUILT_IN, Recipe, Result};

const SOURCE_EXTENSIONS: [&str; 9] = ["c", "cc", "cpp", "cxx", "cl", "clcpp", "cu", "hip", "ll"];

/// The value of one of these is the next argument.
const FLAGS_BEFORE_VALUE: [&str; 11] = [
    "-D", "-I", "-U", "-x", "-Xclang", "-include", "-iquote", "-isystem", "-mllvm", "-o", "-target",
];

/// The warnings so far, and what the later checks need.
#[derive(Default)]
pub(crate) struct Lints {
    pub warnings: Vec<String>,
    seen: HashSet<String>,
    /// The folders of the layers that exist, and the files that their lists or the recipe name.
    layers: BTreeSet<String>,
    listed: HashSet<String>,
    /// For each layer with a placeholder, its text and whether any variant has that folder.
    templated_layers: HashMap<(Place, String), bool>,
    /// For each glob in an `exclude`, its text and whether it has left out any file.
    pub exclusions: HashMap<(Place, String), bool>,
    /// Each value that `{file}` has had.
    pub files: HashSet<Word>,
}

/// Whether the user wrote this line. Nobody is warned about a built-in or inherited recipe, which
/// they cannot edit and may use only a part of.
fn is_own(place: &Place, recipe: &Recipe) -> bool {
    place.file == recipe.file && !BUILT_IN.iter().any(|(name, _)| **name == *place.file)
}

/// The name of the last library that starts before a line.
fn library_at<'a>(place: &Place, recipe: &'a Recipe) -> Option<&'a str> {
    let libraries = recipe.libraries.iter();
    let before = libraries
        .filter(|one| one.keys.place.file == place.file && one.keys.place.line <= place.line);
    Some(&before.max_by_key(|one| one.keys.place.line)?.name)
}

impl Lints {
    pub fn warn(&mut self, place: &Place, problem: impl std::fmt::Display) {
        let warning = format!("{}:{}: {problem}", place.file, place.line);
        if self.seen.insert(warning.clone()) {
            self.warnings.push(warning);
        }
    }

    /// `layer` is relative to the tree. `lists` are those that are looked for in it.
    pub fn check_layer(
        &mut self,
        layer: &str,
        template: &Template,
        tree: &mut SourceTree,
        lists: &[String],
    ) {
        let exists = Path::new(&tree.absolute(layer)).is_dir();
        if !template.is_literal() {
            let key = (template.place.clone(), template.written());
            *self.templated_layers.entry(key).or_default() |= exists;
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

    pub fn check_sources(&mut self, sources: &[Source], tree: &SourceTree) {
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
                    let problem = format!(
                        "{} is not built, since {} has the same name; rename one, or give the \
                         library another `same-file`, such as \"path\"",
                        entry.path, earlier.path
                    );
                    self.warn(&tree.place_in(list, entry), problem);
                }
            }
        }
    }

    /// `root` is the tree's path, which may have anything in it.
    pub fn check_flag(&mut self, flag: &str, place: &Place, root: &str) {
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
            let problem = format!("`{flag}` is passed as one argument; write {apart:?}");
            self.warn(place, problem);
        }
    }

    /// The checks that need the whole plan. `planned` has the names of its libraries, unless the user
    /// has asked for only some. It may lack those that only tests need.
    pub fn finish(
        &mut self,
        context: &Context,
        tree: &mut SourceTree,
        table: &Table,
        selected: &[Variant],
        mut planned: Option<&BTreeSet<&str>>,
    ) -> Result<()> {
        for (place, problem) in std::mem::take(&mut tree.skipped) {
            self.warn(&place, problem);
        }
        let mut variants = table.variants();
        let suffixes: HashSet<String> = selected.iter().map(Variant::suffix).collect();
        let has_all_variants = variants.iter().all(|one| suffixes.contains(&one.suffix()));
        if !has_all_variants {
            planned = None;
        }
        variants.extend_from_slice(selected);
        if let Some(planned) = planned {
            self.check_unreached_layers(context.recipe, tree, planned);
            self.check_templated_layers(context.recipe);
            self.check_exclusions(context.recipe);
        }
        self.check_conditions(context, &variants, planned)?;
        self.check_unlisted(context, tree);
        Ok(())
    }

    /// Warns of each layer with a placeholder that no variant has a folder for.
    fn check_templated_layers(&mut self, recipe: &Recipe) {
        let mut unused = Vec::from_iter(self.templated_layers.drain());
        unused.retain(|(_, exists)| !exists);
        unused.sort();
        for ((place, text), _) in unused {
            if is_own(&place, recipe) {
                let advice = "make its folder, or correct its name";
                self.warn(&place, format!("no variant has a layer `{text}`; {advice}"));
            }
        }
    }

    fn check_exclusions(&mut self, recipe: &Recipe) {
        let mut unused = Vec::from_iter(self.exclusions.drain());
        unused.retain(|((place, _), has_matched)| !has_matched && is_own(place, recipe));
        unused.sort();
        for ((place, text), _) in unused {
            let advice = "write its path from the source folder on, or start it with `**/`";
            self.warn(
                &place,
                format!("`{text}` leaves out none of the library's `sources`; {advice}"),
            );
        }
    }

    /// Warns of each folder with a list whose name fits a layer's template, but no variant.
    fn check_unreached_layers(
        &mut self,
        recipe: &Recipe,
        tree: &SourceTree,
        planned: &BTreeSet<&str>,
    ) {
        let mut known: BTreeSet<String> = self.layers.clone();
        let mut templates: Vec<&Template> = Vec::new();
        for library in &recipe.libraries {
            for template in library
                .keys
                .get("layers")
                .into_iter()
                .flat_map(Words::templates)
            {
                known.insert(normalize(&template.written()));
                if planned.contains(library.name.as_str()) {
                    templates.push(template);
                }
            }
        }
        // An option or another recipe may reach further folders.
        let is_fixed = |template: &&Template| {
            let mut names = template.placeholders();
            is_own(&template.place, recipe) && names.all(|name| PER_VARIANT.contains(&name))
        };
        if !templates.iter().all(is_fixed) {
            return;
        }
        for template in templates.iter().filter(|template| !template.is_literal()) {
            for list in tree.quiet_matches(&format!("{}/SOURCES", template.with_wildcards())) {
                if known.insert(normalize(&format!("{list}/.."))) {
                    let advice = "correct its folder's name, or add a target for it";
                    let problem = format!("no variant reads {list}; {advice}");
                    self.warn(&template.place, problem);
                }
            }
        }
    }

    /// `variants` has all that the recipe could build. `planned` has the libraries whose files are all
    /// known.
    fn check_conditions(
        &mut self,
        context: &Context,
        variants: &[Variant],
        planned: Option<&BTreeSet<&str>>,
    ) -> Result<()> {
        let top = Scope::new(context);
        let mut scopes = Vec::new();
        for variant in variants {
            let mut scope = top.inner();
            scope.bind_variant(variant);
            scopes.push(scope);
        }
        for alternative in &context.recipe.alternatives {
            let place = alternative.place();
            let Some(place) = place.filter(|place| is_own(place, context.recipe)) else {
                continue;
            };
            let count = self.warnings.len();
            let has_all_files = planned.is_some_and(|planned| {
                library_at(place, context.recipe).is_none_or(|name| planned.contains(name))
            });
            for (name, pattern) in alternative.patterns() {
                let mut values: Vec<Word> = Vec::new();
                if PER_VARIANT.contains(&name) && !scopes.is_empty() {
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
                is_possible = is_possible || alternative.holds_for_names(&PER_VARIANT, scope)?;
            }
            if !is_possible {
                let problem = "no variant meets all of this condition; correct it, or remove it";
                self.warn(place, problem);
            }
        }
        Ok(())
    }

    /// Warns of each source in a layer's folder that nothing names.
    fn check_unlisted(&mut self, context: &Context, tree: &mut SourceTree) {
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
        let used = UsedFiles::near(&self.layers, tree);
        for (path, layer) in unlisted {
            if !used.listed.contains(&path) && !used.included.contains(file_name(&path)) {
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
    let close = closest(pattern, values.iter().map(|value| &**value));
    let advice = match close {
        Some(close) => format!("did you mean `{close}`?"),
        None => "correct it, or remove it".into(),
    };
    format!("`{name}` is never `{pattern}`; {advice}")
}

/// The files near some layers that are used in another way, and so are not forgotten.
#[derive(Default)]
struct UsedFiles {
    /// The files in the lists of other variants and other releases, and in the lists' comments.
    listed: HashSet<String>,
    /// The bare names in `#include` lines.
    included: HashSet<String>,
}

impl UsedFiles {
    fn near(layers: &BTreeSet<String>, tree: &mut SourceTree) -> Self {
        let mut used = Self::default();
        let parent_of = |layer: &String| normalize(&format!("{layer}/.."));
        for parent in BTreeSet::from_iter(layers.iter().map(parent_of)) {
            for list in tree.quiet_matches(&format!("{}/*/SOURCES*", Pattern::escape(&parent))) {
                used.add_list(&list, tree);
            }
        }
        for layer in layers {
            for path in tree.quiet_matches(&format!("{}/**/*", Pattern::escape(layer))) {
                if file_name(&path).starts_with("SOURCES") {
                    used.add_list(&path, tree);
                } else if has_includes(&path) {
                    used.add_includes(&path, tree);
                }
            }
        }
        used
    }

    fn add_list(&mut self, list: &str, tree: &SourceTree) {
        let text = fs::read_to_string(tree.absolute(list)).unwrap_or_default();
        let with_comments = format!("{text}\n{}", text.replace(['#', ' ', ',', ':'], "\n"));
        let entries = List::parse(list, &with_comments);
        self.listed
            .extend(entries.entries().iter().map(|entry| entry.path.clone()));
    }

    fn add_includes(&mut self, file: &str, tree: &SourceTree) {
        let text = fs::read_to_string(tree.absolute(file)).unwrap_or_default();
        for line in text.lines() {
            if line.trim_start().starts_with('#')
                && let Some(name) = line.split(['"', '<', '>']).nth(1)
            {
                self.included.insert(file_name(name).to_owned());
            }
        }
    }
}

fn has_includes(path: &str) -> bool {
    let (_, extension) = path.rsplit_once('.').unwrap_or_default();
    SOURCE_EXTENSIONS.contains(&extension) || ["h", "hpp", "inc", "cuh"].contains(&extension)
}
