//! Describes a run that has succeeded here, for the cache to store.

use std::fs;

use super::action_result::{FinishedRun, OutputDigest};
use super::never_cached::{side_outputs_of, why_uncacheable};
use super::portable_inputs::{InputSetBuilder, kind_and_digest, tool_files};
use crate::db::{Status, TracedDep, lock_path};
use crate::deps::{Observation, Uncacheable};
use crate::fs::{Digest, FileId, FileType, Word};
use crate::host;
use crate::plan::ActionId;
use crate::record::Start;
use crate::scan::DependencyScan;

/// Fills in `run` for an action that has just gone on record. `None` if it is not sure
/// what the run read.
pub(crate) fn describe_run(
    scan: &mut DependencyScan,
    input_sets: &mut InputSetBuilder,
    id: ActionId,
    start: &Start,
    mut observation: Observation,
    run: &mut FinishedRun,
) -> Option<()> {
    let graph = scan.graph;
    let state = &scan.files.state;
    let record = state.record(graph.key(id))?;
    let mut uncacheable = why_uncacheable(&observation);
    if uncacheable.is_none()
        && let Some(why) = record.observed?.why_not_hermetic
    {
        let kind = "it used a device, a temporary file or another command's output";
        uncacheable = Some(Uncacheable::of_kind(kind, state.paths.text(why)));
    }
    run.programs = std::mem::take(&mut observation.programs);
    if uncacheable.is_some() {
        run.uncacheable = uncacheable;
        return Some(());
    }
    let deps: Vec<TracedDep> = state.traced_deps_of(graph.key(id)).collect();
    if record.status != Status::Finished
        || deps.iter().any(|traced| traced.value == Digest::UNKNOWN)
    {
        return None;
    }
    let discovered = scan.discover(id)?;
    let side_outputs: Vec<Word> = side_outputs_of(&observation).map(Word::from).collect();
    run.input_set = input_sets.input_set(scan, id, &discovered.read, &deps);
    // The record may rest on a `stat` of the tools from a moment ago.
    if discovered.tools_since > start.time {
        return None;
    }
    for tool in tool_files(scan, id) {
        if scan.files.since(tool) > start.time {
            return None;
        }
    }

    run.uncacheable = add_outputs(scan, id, side_outputs, run).err();
    if let Some(path) = &graph.action(id).depfile {
        let location = scan.files.root().join(&**path);
        if location.is_file() {
            run.rest.depfile = Some(fs::read(location).ok()?.into());
        }
    }
    Some(())
}

fn add_outputs(
    scan: &mut DependencyScan,
    id: ActionId,
    side_outputs: Vec<Word>,
    run: &mut FinishedRun,
) -> Result<(), Uncacheable> {
    for &output in scan.graph.outputs(id) {
        run.outputs
            .push(output_to_keep(scan, output, &mut run.size)?);
    }
    for path in side_outputs {
        let file = scan.files.state.paths.id(&path);
        let digest = match scan.files.entry(file).map(|entry| entry.file_type) {
            Some(FileType::Folder) => None,
            Some(FileType::Link) => {
                return Err(Uncacheable::about_file(
                    "it made ",
                    &path,
                    " as a link, which is not an output",
                ));
            }
            _ => Some(output_to_keep(scan, file, &mut run.size)?),
        };
        run.side_outputs.push((path, digest));
    }
    Ok(())
}

/// This adds the file's size to `total`.
fn output_to_keep(
    scan: &mut DependencyScan,
    file: FileId,
    total: &mut u64,
) -> Result<OutputDigest, Uncacheable> {
    let Some(digest) = output_digest(scan, file) else {
        let reason = format!("{} is not a file", scan.files.text(file));
        return Err(Uncacheable::of_kind(
            "one of its outputs is not a file",
            reason,
        ));
    };
    if matches!(digest, OutputDigest::Regular(..)) && !has_usual_mode(scan, file) {
        return Err(Uncacheable::about_file(
            "",
            scan.files.text(file),
            " has an unusual mode",
        ));
    }
    *total += scan.files.entry(file).map_or(0, |entry| entry.stat.size);
    Ok(digest)
}

/// `None` for what is neither a file nor a link.
pub(crate) fn output_digest(scan: &mut DependencyScan, file: FileId) -> Option<OutputDigest> {
    match scan.files.entry(file)?.file_type {
        FileType::File | FileType::Program => {
            let (kind, digest) = kind_and_digest(scan, file);
            Some(OutputDigest::Regular(kind, digest))
        }
        FileType::Link => {
            let text = fs::read_link(scan.files.location(file)).ok()?;
            Some(OutputDigest::Link(text.to_str()?.to_owned()))
        }
        FileType::Folder | FileType::Special => None,
    }
}

/// Whether those may read and write a file who may do so with any new one.
fn has_usual_mode(scan: &DependencyScan, file: FileId) -> bool {
    let mode_of = |path: std::path::PathBuf| Some(host::access_mode(&path.metadata().ok()?));
    mode_of(scan.files.location(file)) == mode_of(lock_path(scan.files.root(), 0))
}
