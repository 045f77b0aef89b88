//! Whether an action must run: a pure function of its record and of what is on disk.
//!
//! Content is compared first, and all else that its last run was seen to depend on. Then come
//! *touches*: an action whose last run was not hermetic must also rerun when a file gets a later
//! time, as under Ninja. `touches.rs` says what counts as a touch of a file, and `recording.rs` says when a
//! run leaves a record that can be used.

use super::touches::{Origin, Touch, Touches};
use crate::disk::Time;
use crate::paths::FileId;
use crate::plan::Kind;
use crate::state::{Content, Record, Signature, State, Status, VersionId};

/// Why an action must run. [`DirtyReason`](crate::DirtyReason) has the same cases, with paths as text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    New,
    Command,
    Environment,
    Files,
    Changed(FileId),
    Appeared(FileId),
    Vanished(FileId),
    MissingOutput(FileId),
    EditedOutput(FileId),
    Touched(FileId),
    MayChange(FileId),
    Variable(FileId),
    OnPath(FileId),
    Unvouched(FileId),
    Demanded,
}

/// What an action's last run has earned it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Standing {
    /// Its record has all that it depends on.
    Hermetic,
    /// Nobody watched it, and it is trusted to read only what it declares.
    Declared,
    /// It reruns whenever Ninja would run it.
    HeedsTouches,
}

/// One file as it is now.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub file: FileId,
    pub content: Content,
    /// `None` if it is absent.
    pub modified: Option<Time>,
    pub origin: Origin,
    pub touches: Touches,
}

/// All that is true now and bears on one action.
#[derive(Default)]
pub(super) struct Evidence {
    pub signature: Signature,
    pub inputs: Vec<Seen>,
    pub outputs: Vec<Seen>,
    /// The files of [`Record::headers`], in its order. For a generator they are those that its
    /// depfile names now, since others may have run it.
    pub headers: Vec<Seen>,
    /// The first of its programs and their libraries that is not as on record.
    pub changed_tool: Option<Cause>,
    /// The first other thing that it was seen to depend on, and that is not as on record.
    pub changed_fact: Option<Cause>,
    /// A generator's depfile, if it is needed and missing, or is unreadable.
    pub lost_depfile: Option<FileId>,
}

/// Whether a record can show that its action is up to date. Without one, no [`Evidence`] is needed.
pub(super) fn is_usable(record: &Record) -> bool {
    matches!(
        record.status,
        Status::Finished | Status::Format1 | Status::Format2(_)
    )
}

/// Why an action that is no generator must run, or `None` if it is up to date. `state` only says
/// what the numbers in the record stand for.
pub(super) fn cause_to_run(
    kind: Kind,
    standing: Standing,
    record: &Record,
    now: &Evidence,
    state: &State,
) -> Option<Cause> {
    if !is_usable(record) {
        return Some(Cause::New);
    }
    if let Some(output) = first_absent(&now.outputs) {
        return Some(Cause::MissingOutput(output));
    }
    if !are_same_files(&record.inputs, &now.inputs, state)
        || !are_same_files(&record.outputs, &now.outputs, state)
    {
        return Some(Cause::Files);
    }
    if record.signature.steps != now.signature.steps {
        return Some(Cause::Command);
    }
    if record.signature.environment != now.signature.environment {
        return Some(Cause::Environment);
    }

    let changed_input = first_changed(&record.inputs, &now.inputs, state);
    match changed_input.or_else(|| first_changed(record.headers(), &now.headers, state)) {
        Some((file, Content::Absent)) => return Some(Cause::Appeared(file)),
        Some((file, _)) => return Some(Cause::Changed(file)),
        None => {}
    }
    if let Some(cause) = now.changed_tool.or(now.changed_fact) {
        return Some(cause);
    }
    if let Some((output, _)) = first_changed(&record.outputs, &now.outputs, state) {
        return Some(Cause::EditedOutput(output));
    }

    for input in &now.inputs {
        if let Some(touch) = touch_of_input(standing, input)
            && touch.time > record.as_of
        {
            return Some(Cause::Touched(touch.file));
        }
    }
    for file in &now.headers {
        if let Some(touch) = touch_of_dependency(standing, file)
            && touch.time > record.as_of
        {
            return Some(Cause::Touched(touch.file));
        }
    }
    // Something else, such as Ninja, may have run it with other effects and left the same bytes.
    let has_effects = kind != Kind::Pure && standing != Standing::Hermetic;
    if has_effects && latest_written(&now.outputs) != record.outputs_modified {
        return Some(Cause::Touched(now.outputs[0].file));
    }
    None
}

/// The latest touch of a declared input that counts.
fn touch_of_input(standing: Standing, input: &Seen) -> Option<Touch> {
    // A stamp file or an alias may stand for a file that no depfile shows.
    if standing == Standing::Declared && matches!(input.origin, Origin::Effects | Origin::Alias) {
        return input.touches.latest;
    }
    touch_of_dependency(standing, input)
}

/// The latest touch of any file that counts.
fn touch_of_dependency(standing: Standing, file: &Seen) -> Option<Touch> {
    // A folder has no content to compare, so its time counts for everyone.
    if standing == Standing::HeedsTouches || file.content == Content::Opaque {
        return file.touches.latest;
    }
    file.touches.forced
}

/// The latest touch that an action which is up to date has not run for. Ninja would have run it, and
/// so those after it.
pub(super) fn skipped_touch(record: &Record, now: &Evidence) -> Option<Touch> {
    let files = now.inputs.iter().chain(&now.headers);
    let latest = files.filter_map(|seen| seen.touches.latest).max();
    latest.filter(|touch| touch.time > record.as_of)
}

/// Why a generator must run. Others run it too and leave no record, so only times count.
pub(super) fn cause_to_generate(record: Option<&Record>, now: &Evidence) -> Option<Cause> {
    if let Some(output) = first_absent(&now.outputs) {
        return match record {
            Some(_) => Some(Cause::MissingOutput(output)),
            None => Some(Cause::New),
        };
    }
    // A failed run may have touched the outputs.
    if record.is_some_and(|record| record.status == Status::Unfinished) {
        return Some(Cause::New);
    }
    if let Some(file) = now.lost_depfile.or(first_absent(&now.headers)) {
        return Some(Cause::Vanished(file));
    }
    let oldest_output = now.outputs.iter().filter_map(|seen| seen.modified).min();
    let mut as_of = oldest_output.unwrap_or_default();
    // A run that left an output alone has still taken in every touch up to its `as_of`. That says
    // nothing of an older output which has been put in its place.
    if let Some(record) = record
        && latest_written(&now.outputs) >= record.outputs_modified
    {
        as_of = as_of.max(record.as_of);
    }
    for file in now.inputs.iter().chain(&now.headers) {
        if let Some(touch) = file.touches.latest
            && touch.time > as_of
        {
            return Some(Cause::Changed(touch.file));
        }
    }
    None
}

/// The latest mtime of some outputs. That of a folder also changes when others write in it.
pub(super) fn latest_written(outputs: &[Seen]) -> Time {
    let files = outputs
        .iter()
        .filter(|seen| seen.content != Content::Opaque);
    files
        .filter_map(|seen| seen.modified)
        .max()
        .unwrap_or_default()
}

fn first_absent(files: &[Seen]) -> Option<FileId> {
    let absent = files.iter().find(|seen| seen.content == Content::Absent)?;
    Some(absent.file)
}

fn are_same_files(recorded: &[VersionId], now: &[Seen], state: &State) -> bool {
    let recorded = recorded.iter().map(|&id| state.version(id).file);
    recorded.eq(now.iter().map(|seen| seen.file))
}

/// The first file whose content is not that on record, and what it was.
fn first_changed(recorded: &[VersionId], now: &[Seen], state: &State) -> Option<(FileId, Content)> {
    for (&id, seen) in recorded.iter().zip(now) {
        let before = state.version(id).content;
        if before != seen.content {
            return Some((seen.file, before));
        }
    }
    None
}
