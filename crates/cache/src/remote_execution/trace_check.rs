//! Checks that a run on a worker saw what a run here would see.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use llvm_components_compiler::{may_hash_command_line, may_hide_paths, may_show_folder};
use llvm_components_pipeline::{
    ActionResult, Dependency, DependencyKind, FileKind, InputSet, Output, Task,
};
use llvm_components_preload::{Access, Trace};
use llvm_components_support::real_path;

use super::job::{SentInputs, is_in_image};
use crate::config::WorkerTools;

/// Rebases a worker's paths onto this machine. `folder` is the real working folder here. Returns the
/// worker's, which is another if it does not take the input root for `/`.
pub(super) fn rebase_trace(trace: &mut Trace, folder: &Path) -> Vec<u8> {
    let first = trace.processes.first();
    let theirs = first.map_or(Vec::new(), |first| first.folder.clone());
    let Some(prefix) = theirs.strip_suffix(folder.as_os_str().as_encoded_bytes()) else {
        return theirs;
    };
    let shorten = |path: &mut Vec<u8>| {
        if path
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(b"/"))
        {
            path.drain(..prefix.len());
        }
    };
    for process in &mut trace.processes {
        shorten(&mut process.program);
        shorten(&mut process.started_as);
    }
    for event in &mut trace.events {
        shorten(&mut event.path);
        if let Access::Resolved(real) = &mut event.access {
            shorten(real);
        }
    }
    // The folders above the input root are the worker's own business.
    if !prefix.is_empty() {
        trace
            .events
            .retain(|event| !prefix.starts_with(&event.path) || event.access == Access::Listed);
    }
    theirs
}

/// Whether an output may show a working folder that is spelt otherwise here.
pub(super) fn shows_other_folder(result: &ActionResult, theirs: &[u8], ours: &Path) -> bool {
    let theirs = String::from_utf8_lossy(theirs);
    let shows = |output: &Output| match output {
        Output::File(bytes) | Output::Program(bytes) => {
            may_show_folder(bytes, &theirs) || may_hide_paths(bytes) || may_hash_command_line(bytes)
        }
        Output::Link(_) => true,
    };
    Path::new(&*theirs) != ours && result.outputs.iter().any(shows)
}

/// Whether a dependency is on the worker's image alone, so that it says nothing of this machine.
pub(super) fn is_of_image(dependency: &Dependency, tools: WorkerTools) -> bool {
    let is_systems = |path: &str| {
        let is_setting = ["/etc", "/opt", "/lib32", "/libx32"]
            .iter()
            .any(|folder| Path::new(path).starts_with(folder));
        is_in_image(path, tools) || (tools == WorkerTools::Image && is_setting)
    };
    match dependency.kind {
        DependencyKind::Header | DependencyKind::Variable | DependencyKind::Session => false,
        DependencyKind::OnPath | DependencyKind::OnOwnPath => tools == WorkerTools::Image,
        _ if dependency.folders.is_empty() => is_systems(&dependency.subject),
        _ => dependency.folders.iter().all(|folder| is_systems(folder)),
    }
}

/// Something that the worker did not have as it is here. `seen` has what its run depended on, with
/// this machine's values. This looks at the disk.
pub(super) fn what_differed(
    task: &Task,
    sent: &SentInputs,
    seen: &InputSet,
    tools: WorkerTools,
) -> Option<String> {
    if sent.input_set.inputs != seen.inputs || sent.input_set.tools != seen.tools {
        return Some("an input changed while the worker ran".into());
    }
    let real = |path: &str| real_path(task.root.join(path)).ok();
    let mut contents: HashMap<&str, [u8; 16]> = HashMap::new();
    let declared = sent.input_set.inputs.iter().chain(&sent.input_set.tools);
    contents.extend(declared.map(|file| (&*file.path, file.digest)));
    let guessed = sent.input_set.dependencies.iter();
    contents.extend(guessed.map(|file| (&*file.subject, file.digest)));
    // The worker may have spelt a path in another way.
    let mut by_real_path: Option<HashMap<PathBuf, [u8; 16]>> = None;
    let mut content_sent = |path: &str| {
        if let Some(&digest) = contents.get(path) {
            return Some(digest);
        }
        let table = by_real_path.get_or_insert_with(|| {
            contents
                .iter()
                .filter_map(|(path, digest)| Some((real(path)?, *digest)))
                .collect()
        });
        table.get(&real(path)?).copied()
    };

    for dependency in &seen.dependencies {
        let name = &*dependency.subject;
        let is_nothing = dependency.digest == [0; 16];
        let is_same = match dependency.kind {
            DependencyKind::Header | DependencyKind::Content if is_in_image(name, tools) => true,
            DependencyKind::Header | DependencyKind::Content
                if dependency.file_kind != FileKind::Other =>
            {
                content_sent(name) == Some(dependency.digest) || is_loader(name, sent)
            }
            DependencyKind::Absence => is_nothing,
            DependencyKind::Variable => is_nothing || sent.variables.contains(name),
            DependencyKind::Listing => real(name).is_some_and(|folder| has_all_of(&folder, sent)),
            // The search went by the same `PATH`, and the other dependencies have each step of it.
            DependencyKind::OnPath | DependencyKind::OnOwnPath | DependencyKind::Session => true,
            DependencyKind::Content
            | DependencyKind::Presence
            | DependencyKind::LinkText
            | DependencyKind::RealPath => match real(name) {
                Some(path) if path.is_file() => {
                    content_sent(name).is_some() || is_loader(name, sent)
                }
                Some(path) => sent.places.contains(&path) || path.parent().is_none(),
                None => false,
            },
            _ => false,
        };
        if !is_same {
            return Some(format!("the worker did not have {name} as it is here"));
        }
    }
    None
}

/// The loader is sent as a file of the system's, which the executor has not looked at.
fn is_loader(path: &str, sent: &SentInputs) -> bool {
    path.contains("/ld-linux") && real_path(path).is_ok_and(|real| sent.places.contains(&real))
}

fn has_all_of(folder: &Path, sent: &SentInputs) -> bool {
    let Ok(mut entries) = std::fs::read_dir(folder) else {
        return false;
    };
    entries.all(|entry| entry.is_ok_and(|entry| sent.places.contains(&entry.path())))
}
