//! Finds the files that a build of a library starts from: paths, globs and layers.

use std::path::Path;

use llvm_components_pipeline::Word;
use llvm_components_sources::{Identity, Overlay, Source};

use super::item::Item;
use super::library_build::{ANY_SOURCE, INTERMEDIATE, LibraryBuild, Purpose};
use crate::error::Place;
use crate::format::placeholders::gives_built_path;
use crate::language::{Bindings, file_name};
use crate::{Error, ErrorKind, Listing, Result};

/// A source that another library makes.
struct Generated {
    item: Item,
    /// How many files of the tree come before it in the recipe's `sources`.
    position: usize,
}

/// A file that a build starts from.
pub(super) struct Start {
    pub item: Item,
    /// `None` for a generated file.
    pub source: Option<Source>,
}

pub(super) fn sources_of(build: &mut LibraryBuild) -> Result<Vec<Start>> {
    let settings = &build.library.settings;
    if settings.get("sources").is_none() && settings.get("layers").is_none() {
        return Ok(Vec::new());
    }
    if build.purpose == Purpose::Names {
        let item = Item::source(ANY_SOURCE.into(), ANY_SOURCE);
        return Ok(vec![Start { item, source: None }]);
    }
    let mut overlay = overlay_of(build)?;
    let mut generated = Vec::new();
    if let Some(words) = settings.get("sources") {
        for (word, template) in words.traced(build.scope)? {
            if gives_built_path(template) {
                generated.push(Generated {
                    item: generated_item(build, word),
                    position: overlay.listed_before.len(),
                });
            } else {
                let found = build.draft.tree.find(&word, &template.place)?;
                overlay.listed_before.extend(found);
            }
        }
    }
    let sources = read(&overlay, build)?;
    if sources.is_empty() && generated.is_empty() && !build.draft.tree.has_missing() {
        return Err(would_be_empty(build, &overlay));
    }

    build
        .draft
        .oversights
        .note_sources(&sources, &build.draft.tree);
    if build.purpose == Purpose::Sources {
        build.draft.planned.listings.push(Listing {
            library: build.library.name.clone(),
            variant: build.key.to_owned(),
            generated: generated.iter().map(|one| one.item.path.clone()).collect(),
            sources: sources.clone(),
        });
    }
    Ok(interleaved(build, generated, sources))
}

/// The library's layers and how they are read.
fn overlay_of(build: &mut LibraryBuild) -> Result<Overlay> {
    let settings = &build.library.settings;
    let tree = &mut build.draft.tree;
    let version = build.scope.context.host.llvm.version();
    let mut overlay = Overlay::default();
    overlay.version = Some((version.major(), version.minor()));
    if let Some(layers) = settings.get("layers") {
        for (layer, template) in layers.traced(build.scope)? {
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
            build
                .draft
                .oversights
                .note_layer(&layer, template, tree, &lists);
        }
    }
    let rules = [("name", Identity::FileName), ("path", Identity::Path)];
    let rule =
        settings.filled_keyword("same-file", "a rule for `same-file`", &rules, build.scope)?;
    overlay.identity = rule.unwrap_or(Identity::FileName);
    Ok(overlay)
}

fn read(overlay: &Overlay, build: &mut LibraryBuild) -> Result<Vec<Source>> {
    let tree = &mut build.draft.tree;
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
            let place = Place {
                file: tree.absolute(list).into(),
                line: entry.line as u32,
            };
            let problem = format!("{path} is missing; correct the line, or remove it");
            tree.note_missing(&path, &place, problem);
        }
    }
    Ok(sources)
}

/// Generated files keep their place among those that the recipe lists, with which `sources` starts.
fn interleaved(
    build: &mut LibraryBuild,
    generated: Vec<Generated>,
    sources: Vec<Source>,
) -> Vec<Start> {
    let start_of = |Generated { item, .. }| Start { item, source: None };
    let mut generated = generated.into_iter().peekable();
    let mut starts = Vec::new();
    for (position, source) in sources.into_iter().enumerate() {
        while let Some(next) = generated.next_if(|next| next.position <= position) {
            starts.push(start_of(next));
        }
        starts.push(Start {
            item: item_of(build, &source.entry.path),
            source: Some(source),
        });
    }
    starts.extend(generated.map(start_of));
    starts
}

/// `name` is a path in the tree.
pub(super) fn item_of(build: &mut LibraryBuild, name: &str) -> Item {
    let path = build.scope.shared(&build.draft.tree.absolute(name));
    Item {
        is_program: build.draft.tree.is_program(&path),
        ..Item::source(path, name)
    }
}

fn generated_item(build: &LibraryBuild, path: Word) -> Item {
    let name = path.trim_start_matches(&format!("{INTERMEDIATE}/"));
    let mut item = Item::source(path.clone(), name);
    item.file = file_name(&path).into();
    if let Some(made) = build.made_by_others.get(&path) {
        item.embedded = made.embedded.clone();
        item.weight = made.weight;
        item.is_program = made.is_program;
    }
    item
}

fn would_be_empty(build: &LibraryBuild, overlay: &Overlay) -> Error {
    let mut problem = format!("the library `{}` would be empty", build.library.name);
    if !build.key.is_empty() {
        problem += &format!(" for {}", build.key);
    }
    problem += "; list a source";
    if !overlay.layers.is_empty() {
        let lists = overlay
            .layers
            .iter()
            .map(|layer| format!("{layer}/SOURCES"));
        let lists = Vec::from_iter(lists).join(", ");
        problem += &format!("\nlooked in {} for {lists}", build.draft.tree.root);
    }
    let place = &build.library.settings.place;
    place.error_of(ErrorKind::MissingSource, problem)
}
