//! Finds the files that a build of a library starts from: paths, globs and layers.

use std::path::Path;

use llvm_components_pipeline::Word;
use llvm_components_sources::{self as sources, Identity, Overlay, Source};

use super::item::Item;
use super::library_build::{ANY_SOURCE, INTERMEDIATE, LibraryBuild, Purpose};
use crate::format::placeholders::gives_built_path;
use crate::language::{Bindings, file_name};
use crate::{Error, ErrorKind, Listing, Result};

/// A source that another library makes.
struct Generated {
    item: Item,
    /// How many files of the tree come before it in the recipe's `sources`.
    position: usize,
}

/// There is a listing only if the plan is for that.
pub(super) fn sources_of(build: &mut LibraryBuild) -> Result<(Vec<Item>, Option<Listing>)> {
    let settings = &build.library.settings;
    if settings.get("sources").is_none() && settings.get("layers").is_none() {
        return Ok((Vec::new(), None));
    }
    if build.purpose == Purpose::Names {
        return Ok((vec![Item::source(ANY_SOURCE.into(), ANY_SOURCE)], None));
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
    if sources.is_empty() && generated.is_empty() {
        return Err(would_be_empty(build, &overlay));
    }

    let items = interleaved(build, &generated, &sources);
    if build.purpose != Purpose::Sources {
        return Ok((items, None));
    }
    let listing = Listing {
        library: build.library.name.clone(),
        variant: build.key.to_owned(),
        generated: generated.into_iter().map(|one| one.item.path).collect(),
        sources,
    };
    Ok((items, Some(listing)))
}

/// The library's layers and how they are read.
fn overlay_of(build: &LibraryBuild) -> Result<Overlay> {
    let settings = &build.library.settings;
    let tree = &build.draft.tree;
    let mut overlay = Overlay::default();
    if let Some(layers) = settings.get("layers") {
        for (layer, template) in layers.traced(build.scope)? {
            // A layer with a placeholder may be absent, since not every variant has its own.
            let folder = tree.absolute(&layer);
            if template.is_literal() && !Path::new(&folder).is_dir() {
                let advice = "correct its name, or the source folder";
                let problem = format!("the layer {folder} is not a folder; {advice}");
                return Err(template.place.error_of(ErrorKind::MissingSource, problem));
            }
            overlay.layers.push(tree.relative(&layer));
        }
    }
    let version = build.scope.context.host.llvm.version();
    overlay.version = Some((version.major(), version.minor()));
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
    overlay.read(root).map_err(|cause| {
        let kind = match cause.kind() {
            sources::ErrorKind::MissingSource => ErrorKind::MissingSource,
            _ => ErrorKind::BadList,
        };
        Error::wrapping(kind, cause.clone()).about(cause.file(), cause.line())
    })
}

/// Generated files keep their place among those that the recipe lists, with which `sources` starts.
fn interleaved(build: &LibraryBuild, generated: &[Generated], sources: &[Source]) -> Vec<Item> {
    let mut generated = generated.iter().peekable();
    let mut items = Vec::new();
    for (position, source) in sources.iter().enumerate() {
        while let Some(next) = generated.next_if(|next| next.position <= position) {
            items.push(next.item.clone());
        }
        let name = &source.entry.path;
        let path = build.scope.shared(&build.draft.tree.absolute(name));
        items.push(Item::source(path, name));
    }
    items.extend(generated.map(|rest| rest.item.clone()));
    items
}

fn generated_item(build: &LibraryBuild, path: Word) -> Item {
    let name = path.trim_start_matches(&format!("{INTERMEDIATE}/"));
    let mut item = Item::source(path.clone(), name);
    item.file = file_name(&path).into();
    if let Some(made) = build.made_by_others.get(&path) {
        item.embedded = made.embedded.clone();
        item.weight = made.weight;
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
