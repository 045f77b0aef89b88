//! Removes what builds have made.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use crate::state::State;
use crate::{Error, Event, Plan, Tracking, executor};

/// Removes the files that the plan's actions make, those that earlier builds in its root have on record, and the
/// folders that this empties if the plan owns its root. What a generator makes stays. Returns the number of files.
pub fn clean(plan: &Plan, report: &mut dyn FnMut(Event)) -> Result<usize, Error> {
    if !plan.root.exists() {
        return Ok(0);
    }
    let _lock = executor::lock(&plan.root, &AtomicBool::new(false), report)?;
    let state = State::open(&plan.root, false);
    let is_made = |action: &&crate::Action| {
        !action.steps.is_empty() && action.tracking != Tracking::Timestamps
    };
    let planned = plan.actions.iter().filter(is_made).flat_map(|action| {
        action
            .outputs
            .iter()
            .chain(&action.depfile)
            .chain(action.response_file.iter().map(|(path, _)| path))
    });
    // What was edited since, or has become a source, is no longer a build's to remove.
    let as_made = |&version| {
        let (file, digest) = state.version(version);
        let now = plan
            .root
            .join(&**state.path(file))
            .symlink_metadata()
            .ok()?;
        let is_same =
            now.is_symlink() || state.hashed(file) == Some((crate::state::Stamp::of(&now), digest));
        is_same.then(|| state.path(file))
    };
    let recorded: Vec<_> = state
        .records()
        .flat_map(|(_, record)| record.outputs.iter().filter_map(as_made))
        .collect();
    let mut removed = 0;
    for path in planned.chain(recorded).map(|path| Path::new(&**path)) {
        removed += usize::from(fs::remove_file(plan.root.join(path)).is_ok());
        let inside = path.ancestors().skip(1).take_while(|folder| {
            plan.owns_root && folder.is_relative() && folder.file_name().is_some()
        });
        _ = inside
            .map(|folder| plan.root.join(folder))
            .try_for_each(fs::remove_dir);
    }
    _ = fs::remove_file(State::path_in(&plan.root));
    Ok(removed)
}
