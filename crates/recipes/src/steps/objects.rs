//! Notes which object each source becomes, and plans the objects of the sources that are shadowed.

use llvm_components_sources::Entry;

use super::context::StepContext;
use super::dispatch::apply_step;
use crate::format::{Keys, StepKind};
use crate::plan::{
    FileKind, LibraryBuild, LibraryInfo, LibraryInput, ObjectFile, StepFile, file_in_tree,
};

/// `steps` have compiled `inputs` to `compiled`, one for each.
pub(super) fn of(
    build: &mut LibraryBuild,
    steps: &[StepContext],
    inputs: &[LibraryInput],
    compiled: &[StepFile],
) -> Vec<ObjectFile> {
    let mut objects = Vec::new();
    for (input, file) in inputs.iter().zip(compiled) {
        let Some(file) = &with_symbols(build, steps, file) else {
            continue;
        };
        let Some(source) = &input.source else {
            objects.push(object_of(file, &input.file.source, None));
            continue;
        };
        let mut object = object_of(file, &source.entry.path, source.entry.layer());
        for entry in &source.shadowed {
            let is_known = |other: &ObjectFile| other.source == entry.path;
            if !is_known(&object) && !object.shadowed.iter().any(is_known) {
                object.shadowed.extend(shadowed(build, steps, entry));
            }
        }
        objects.push(object);
    }
    objects
}

fn object_of(file: &StepFile, source: &str, layer: Option<&str>) -> ObjectFile {
    ObjectFile {
        path: file.path.clone(),
        source: source.to_owned(),
        layer: layer.map(String::from),
        shadowed: Vec::new(),
    }
}

/// `None` if the file is missing or cannot be planned. That is no error, since it is not built.
fn shadowed(build: &mut LibraryBuild, steps: &[StepContext], entry: &Entry) -> Option<ObjectFile> {
    let mut files = vec![file_in_tree(build, &entry.path)];
    if !build.tree.is_file(&files[0].path) {
        return None;
    }
    let mut aside = LibraryBuild {
        key: &format!("{}/.shadowed/{}", build.key, entry.path),
        info: LibraryInfo::default(),
        planned: build.planned,
        tree: build.tree,
        lints: build.lints,
        ..*build
    };
    for step in steps {
        let unfinished = StepContext {
            output: None,
            ..*step
        };
        files = apply_step(&mut aside, &unfinished, &files).ok()?;
        aside.planned.compiled.remove(&files[0].path);
    }
    let file = with_symbols(&mut aside, steps, &files[0])?;
    Some(object_of(&file, &entry.path, entry.layer()))
}

/// A link takes textual IR as it is, so that is assembled on the side. `None` for a file without code.
fn with_symbols(
    build: &mut LibraryBuild,
    steps: &[StepContext],
    file: &StepFile,
) -> Option<StepFile> {
    if file.has_symbols {
        return Some(file.clone());
    }
    if file.kind != FileKind::Text {
        return None;
    }
    let keys = Keys::empty(build.library.keys.place.clone());
    let assemble = StepContext::new(StepKind::Assemble, steps.len(), &keys, build.scope);
    let mut aside = LibraryBuild {
        key: &format!("{}/.assembled", build.key),
        info: LibraryInfo::default(),
        planned: build.planned,
        tree: build.tree,
        lints: build.lints,
        ..*build
    };
    let assembled = apply_step(&mut aside, &assemble, std::slice::from_ref(file))
        .ok()?
        .pop()?;
    build.info.assembled.push(assembled.path.clone());
    Some(assembled)
}
