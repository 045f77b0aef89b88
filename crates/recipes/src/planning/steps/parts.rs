//! Notes which object each source becomes, and plans the objects of the files that those shadow.

use llvm_components_sources::Entry;

use super::apply_step;
use super::task::Task;
use crate::planning::item::Item;
use crate::planning::library_build::LibraryBuild;
use crate::planning::sources::{Start, item_of};
use crate::{LibraryPlan, Part};

/// `steps` have made `objects` of `starts`, one for each.
pub(super) fn of(
    build: &mut LibraryBuild,
    steps: &[Task],
    starts: &[Start],
    objects: &[Item],
) -> Vec<Part> {
    let mut parts = Vec::new();
    for (start, object) in starts.iter().zip(objects) {
        if !object.has_symbols {
            continue;
        }
        let Some(source) = &start.source else {
            parts.push(Part {
                file: start.item.file.to_string(),
                layer: None,
                object: object.path.clone(),
                shadowed: Vec::new(),
            });
            continue;
        };
        let mut part = part_of(&source.entry, object);
        for entry in &source.shadowed {
            let is_known = |other: &Part| other.file == entry.path;
            if !is_known(&part) && !part.shadowed.iter().any(is_known) {
                part.shadowed.extend(shadowed(build, steps, entry));
            }
        }
        parts.push(part);
    }
    parts
}

fn part_of(entry: &Entry, object: &Item) -> Part {
    Part {
        file: entry.path.clone(),
        layer: entry.layer().map(String::from),
        object: object.path.clone(),
        shadowed: Vec::new(),
    }
}

/// `None` if the file is missing or cannot be planned. That is no fault, since it is not built.
fn shadowed(build: &mut LibraryBuild, steps: &[Task], entry: &Entry) -> Option<Part> {
    let mut items = vec![item_of(build, &entry.path)];
    if !build.draft.tree.is_file(&items[0].path) {
        return None;
    }
    let mut aside = LibraryBuild {
        key: &format!("{}/.shadowed/{}", build.key, entry.path),
        draft: build.draft,
        plan: LibraryPlan::default(),
        ..*build
    };
    for step in steps {
        let unfinished = Task {
            output: None,
            ..*step
        };
        items = apply_step(&mut aside, &unfinished, &items).ok()?;
        aside.draft.planned.compiled.remove(&items[0].path);
    }
    Some(part_of(entry, &items[0]))
}
