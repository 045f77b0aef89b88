//! Finds the files that a build of a library starts from: paths, globs and layers.

use std::path::Path;

use glob::{Pattern, PatternError};
use llvm_components_pipeline::Word;
use llvm_components_sources::{Identity, Overlay, Source};

use super::globs::OPTIONS;
use super::library_build::{ANY_SOURCE, INTERMEDIATE, LibraryBuild, Purpose};
use super::{LibrarySources, Lints, StepFile};
use crate::error::Place;
use crate::format::placeholders::gives_built_path;
use crate::language::{Bindings, file_name};
use crate::{Error, ErrorKind, Result};

/// A source that another library makes.
struct Generated {
    file: StepFile,
    /// How many files of the tree come before it in the recipe's `sources`.
    position: usize,
}

/// A file that a build starts from.
pub(crate) struct LibraryInput {
    pub file: StepFile,
    /// `None` for a generated file.
    pub source: Option<Source>,
}

pub(crate) fn inputs_of(build: &mut LibraryBuild) -> Result<Vec<LibraryInput>> {
    let keys = &build.library.keys;
    if keys.get("sources").is_none() && keys.get("layers").is_none() {
        return Ok(Vec::new());
    }
    if build.purpose == Purpose::Names {
        let file = StepFile::new(ANY_SOURCE.into(), ANY_SOURCE);
        return Ok(vec![LibraryInput { file, source: None }]);
    }
    let mut overlay = overlay_of(build)?;
    let excluded = Excluded::of(build)?;
    let mut generated = Vec::new();
    if let Some(words) = keys.get("sources") {
        for (word, template) in words.with_templates(build.scope)? {
            if gives_built_path(template) {
                generated.push(Generated {
                    file: generated_file(build, word),
                    position: overlay.listed_before.len(),
                });
            } else {
                let found = build.tree.find(&word, &template.place)?;
                if word.contains(['*', '?', '[']) && build.library.has_file_for_each_source() {
                    let glob = (build.tree.root.to_string(), build.tree.relative(&word));
                    build.planned.naming_globs.insert(glob);
                }
                let kept = found
                    .into_iter()
                    .filter(|path| !excluded.has(path, build.lints));
                overlay.listed_before.extend(kept);
            }
        }
    }
    let sources = read(&overlay, build)?;
    if sources.is_empty() && generated.is_empty() && !build.tree.has_missing() {
        return Err(would_be_empty(build, &overlay));
    }

    build.lints.check_sources(&sources, build.tree);
    if build.purpose == Purpose::Sources {
        build.planned.listings.push(LibrarySources {
            library: build.library.name.clone(),
            variant: build.key.to_owned(),
            generated: generated.iter().map(|one| one.file.path.clone()).collect(),
            sources: sources.clone(),
        });
    }
    Ok(interleaved(build, generated, sources))
}

/// The globs of a library's `exclude`, each with where and how it is written.
struct Excluded(Vec<(Pattern, (Place, String))>);

impl Excluded {
    fn of(build: &mut LibraryBuild) -> Result<Self> {
        let mut patterns = Vec::new();
        if let Some(words) = build.library.keys.get("exclude") {
            for (word, template) in words.with_templates(build.scope)? {
                let pattern = Pattern::new(&build.tree.relative(&word));
                let bad = |cause: PatternError| {
                    template
                        .place
                        .error(format!("`{word}` is not a pattern: {}", cause.msg))
                };
                let written = (template.place.clone(), template.written());
                build.lints.exclusions.entry(written.clone()).or_default();
                patterns.push((pattern.map_err(bad)?, written));
            }
        }
        Ok(Self(patterns))
    }

    /// A glob that matches a folder leaves out all that is below it.
    fn has(&self, path: &str, lints: &mut Lints) -> bool {
        let mut is_excluded = false;
        for (pattern, written) in &self.0 {
            let mut ends = path
                .match_indices('/')
                .map(|(end, _)| end)
                .chain([path.len()]);
            if ends.any(|end| {
                pattern.as_str() == &path[..end] || pattern.matches_with(&path[..end], OPTIONS)
            }) {
                lints.exclusions.insert(written.clone(), true);
                is_excluded = true;
            }
        }
        is_excluded
    }
}

/// The library's layers and how they are read.
fn overlay_of(build: &mut LibraryBuild) -> Result<Overlay> {
    let keys = &build.library.keys;
    let tree = &mut build.tree;
    let version = build.scope.context.host.llvm.version();
    let mut overlay = Overlay::default();
    overlay.version = Some((version.major(), version.minor()));
    if let Some(layers) = keys.get("layers") {
        for (layer, template) in layers.with_templates(build.scope)? {
            // A layer with a placeholder may be absent, since not every variant has its own.
            let folder = tree.absolute(&layer);
            if template.is_literal() && !Path::new(&folder).is_dir() {
                let advice = "correct its name, or the source folder";
                let problem = format!("the layer {folder} is not a folder; {advice}");
                tree.note_missing(&folder, &template.place, problem);
            }
            let layer = tree.relative(&layer);
            let earlier = overlay.lists().count();
            overlay.layers.push(layer.clone());
            let lists: Vec<String> = overlay.lists().skip(earlier).collect();
            build.lints.check_layer(&layer, template, tree, &lists);
        }
    }
    let rules = [
        ("name", Identity::FileName),
        ("path", Identity::Path),
        ("stem", Identity::FileStem),
        ("path-stem", Identity::PathStem),
    ];
    let rule = keys.nonempty_keyword("same-file", "a rule for `same-file`", &rules, build.scope)?;
    overlay.identity = rule.unwrap_or(Identity::FileName);
    Ok(overlay)
}

fn read(overlay: &Overlay, build: &mut LibraryBuild) -> Result<Vec<Source>> {
    let tree = &mut build.tree;
    let root = Path::new(&*tree.root);
    for list in overlay.lists() {
        tree.consulted.insert(root.join(list));
    }
    let sources = overlay.read_lists(root).map_err(|cause| {
        Error::wrapping(ErrorKind::BadList, cause.clone()).about(cause.file(), cause.line())
    })?;
    for Source { entry, .. } in &sources {
        let path = tree.absolute(&entry.path);
        if let Some(list) = &entry.list
            && !tree.is_file(&path)
        {
            let problem = format!("{path} is missing; correct the line, or remove it");
            tree.note_missing(&path, &tree.place_in(list, entry), problem);
        }
    }
    Ok(sources)
}

/// Generated files keep their place among those that the recipe lists, with which `sources` starts.
fn interleaved(
    build: &mut LibraryBuild,
    generated: Vec<Generated>,
    sources: Vec<Source>,
) -> Vec<LibraryInput> {
    let input_of = |Generated { file, .. }| LibraryInput { file, source: None };
    let mut generated = generated.into_iter().peekable();
    let mut inputs = Vec::new();
    for (position, source) in sources.into_iter().enumerate() {
        while let Some(next) = generated.next_if(|next| next.position <= position) {
            inputs.push(input_of(next));
        }
        inputs.push(LibraryInput {
            file: file_in_tree(build, &source.entry.path),
            source: Some(source),
        });
    }
    inputs.extend(generated.map(input_of));
    inputs
}

/// `name` is a path in the tree.
pub(crate) fn file_in_tree(build: &mut LibraryBuild, name: &str) -> StepFile {
    let path = build.scope.intern(&build.tree.absolute(name));
    StepFile {
        is_program: build.tree.is_program(&path),
        ..StepFile::new(path, name)
    }
}

fn generated_file(build: &LibraryBuild, path: Word) -> StepFile {
    let name = path.trim_start_matches(&format!("{INTERMEDIATE}/"));
    let mut file = StepFile::new(path.clone(), &shortened(name));
    file.source = file_name(&path).into();
    if let Some(made) = build.made_by_others.get(&path) {
        file.kind = made.kind;
        file.is_prepared = made.is_prepared;
        file.ptx_version = made.ptx_version;
        file.embedded = made.embedded.clone();
        file.weight = made.weight;
        file.is_program = made.is_program;
    }
    file
}

/// A generated file's name has those of all the files that it was made from, so it would grow along a
/// chain of libraries. A long one keeps only its end.
fn shortened(name: &str) -> String {
    const MAX_LENGTH: usize = 200;
    const KEPT: usize = 100;

    if name.len() <= MAX_LENGTH {
        return name.to_owned();
    }
    let own = file_name(name);
    let start = (own.len().saturating_sub(KEPT)..).find(|&at| own.is_char_boundary(at));
    let digest = blake3::hash(name.as_bytes()).to_hex();
    format!("{}/{}", &digest[..16], &own[start.unwrap_or_default()..])
}

fn would_be_empty(build: &LibraryBuild, overlay: &Overlay) -> Error {
    let mut problem = format!("the library `{}` would be empty", build.library.name);
    if !build.key.is_empty() {
        problem += &format!(" for {}", build.key);
    }
    problem += "; list a source";
    if !overlay.layers.is_empty() {
        let lists = overlay.layers.join("/SOURCES, ") + "/SOURCES";
        problem += &format!("\nlooked in {} for {lists}", build.tree.root);
    }
    let place = &build.library.keys.place;
    place.error_of(ErrorKind::MissingSource, problem)
}
