//! The dirty check: one pure function of an action's record and of what is true now.
//!
//! Content is compared first, with all else that the last run was seen to depend on. Then come
//! *touches*: an action whose last run was not hermetic must also rerun when a file gets a later
//! mtime, as under Ninja. A rule that needs to know more gets a field in [`CurrentState`], which
//! `gather.rs` fills in.

use super::reason::DirtyReason;
use crate::db::{Record, Signature, State, Status, VersionId};
use crate::fs::{Content, FileId, Paths, Time};
use crate::plan::{Action, ActionKind, Trust};
use crate::scan::{ProducerKind, ScannedFile, Touch, latest_written};

/// How far the record of an action's last run can be relied on to list all that it depends on.
#[derive(Clone, Copy, PartialEq)]
enum Hermeticity {
    Hermetic,
    /// It was not observed, and is trusted to read only what it declares.
    Declared,
    /// It reruns whenever Ninja would run it.
    NotHermetic,
}

/// All that is true now and bears on one action.
#[derive(Default)]
pub(super) struct CurrentState {
    /// Whether this build observes commands. Otherwise earlier traces do not count.
    pub observes: bool,
    pub signature: Signature,
    pub inputs: Vec<ScannedFile>,
    pub outputs: Vec<ScannedFile>,
    /// The files of [`Record::headers`], in its order. For a generator they are those that its
    /// depfile names now, since others may have run it.
    pub headers: Vec<ScannedFile>,
    /// The first of its programs and their libraries that is not as on record.
    pub changed_tool: Option<DirtyReason>,
    /// The first other thing that it was seen to depend on, and that is not as on record.
    pub changed_dep: Option<DirtyReason>,
    /// Whether a variable of the session, such as the locale, is not as in its last run. This and
    /// the next are looked at only if a file was touched.
    pub is_other_session: bool,
    /// Whether an output has the bytes of an input, and only one of the two can be run.
    pub has_copy_with_other_mode: bool,
    /// A generator's depfile, if it is needed and missing, or is unreadable.
    pub lost_depfile: Option<FileId>,
    /// The time that Ninja's log has for a generator whose outputs are not as its record has them.
    pub logged_as_of: Option<Time>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Clean,
    /// Ninja would have run it for this touch, and so its dependents. It is propagated to those.
    CleanButTouched(Touch),
    Dirty(DirtyReason),
}

/// Whether an action must run. `state` only says what the numbers in the record stand for.
pub(super) fn dirty_check(
    action: &Action,
    record: Option<&Record>,
    now: &CurrentState,
    state: &State,
) -> Verdict {
    if action.kind() == ActionKind::Generator {
        let reason = outdated_generator(record, now, &state.paths);
        return reason.map_or(Verdict::Clean, Verdict::Dirty);
    }
    let Some(record) = record.filter(|record| record.is_usable()) else {
        return Verdict::Dirty(DirtyReason::New);
    };
    if let Some(reason) = changed_content(record, now, state) {
        return Verdict::Dirty(reason);
    }
    if let Some(file) = touch_that_counts(action, record, now) {
        let why_not_hermetic = match record.observed {
            Some(observed) if now.observes => {
                observed.why_not_hermetic.map(|why| state.paths.shown(why))
            }
            _ => Some("it was not observed".into()),
        };
        let file = state.paths.shown(file);
        return Verdict::Dirty(DirtyReason::Touched {
            file,
            why_not_hermetic,
        });
    }
    match latest_touch(record, now) {
        Some(touch) => Verdict::CleanButTouched(touch),
        None => Verdict::Clean,
    }
}

/// The rules that hold for every action but a generator, whatever its files' times are.
fn changed_content(record: &Record, now: &CurrentState, state: &State) -> Option<DirtyReason> {
    let shown = |file: FileId| state.paths.shown(file);
    if let Some(output) = first_absent(&now.outputs) {
        return Some(DirtyReason::MissingOutput(shown(output)));
    }
    if !are_same_files(&record.inputs, &now.inputs, state)
        || !are_same_files(&record.outputs, &now.outputs, state)
    {
        return Some(DirtyReason::Files);
    }
    if record.signature.steps != now.signature.steps {
        return Some(DirtyReason::Command);
    }
    if record.signature.environment != now.signature.environment {
        return Some(DirtyReason::Environment);
    }
    let changed_input = first_changed(&record.inputs, &now.inputs, state);
    match changed_input.or_else(|| first_changed(record.headers(), &now.headers, state)) {
        Some((file, Content::Absent)) => return Some(DirtyReason::Appeared(shown(file))),
        Some((file, _)) => return Some(DirtyReason::Changed(shown(file))),
        None => {}
    }
    if let Some(reason) = now.changed_tool.as_ref().or(now.changed_dep.as_ref()) {
        return Some(reason.clone());
    }
    let (output, _) = first_changed(&record.outputs, &now.outputs, state)?;
    Some(DirtyReason::EditedOutput(shown(output)))
}

/// The rules for an action whose files all have the content on record. Gives the touched file.
fn touch_that_counts(action: &Action, record: &Record, now: &CurrentState) -> Option<FileId> {
    let hermeticity = hermeticity_of(action, record, now.observes);
    let of_inputs = now
        .inputs
        .iter()
        .filter_map(|input| touch_of_input(hermeticity, input));
    let of_headers = now
        .headers
        .iter()
        .filter_map(|header| touch_of_file(hermeticity, header));
    if let Some(touch) = of_inputs
        .chain(of_headers)
        .find(|touch| touch.time > record.as_of)
    {
        return Some(touch.file);
    }
    let has_effects = action.kind() == ActionKind::Effects;
    // Something else, such as Ninja, may have run it with other effects and left the same bytes.
    if has_effects
        && hermeticity != Hermeticity::Hermetic
        && latest_written(&now.outputs) != record.outputs_modified
    {
        return Some(now.outputs[0].file);
    }
    // Neither of these reruns it by itself, but Ninja's run for a touch would pick them up.
    if now.is_other_session || (has_effects && now.has_copy_with_other_mode) {
        return Some(latest_touch(record, now)?.file);
    }
    None
}

fn hermeticity_of(action: &Action, record: &Record, observes: bool) -> Hermeticity {
    let needs_no_program = action.commands().next().is_none();
    let is_trusted = action.kind() == ActionKind::Strict && action.trust != Trust::Observed;
    let mut observed = None;
    if observes || needs_no_program {
        observed = record.observed;
    }
    match observed {
        Some(observed) if observed.why_not_hermetic.is_none() => Hermeticity::Hermetic,
        None if is_trusted && !record.reads_more() => Hermeticity::Declared,
        _ => Hermeticity::NotHermetic,
    }
}

/// The latest touch of a declared input that counts.
fn touch_of_input(hermeticity: Hermeticity, input: &ScannedFile) -> Option<Touch> {
    // A stamp file or an alias may stand for a file that no depfile shows.
    let may_stand_in = matches!(input.producer, ProducerKind::Effects | ProducerKind::Alias);
    if hermeticity == Hermeticity::Declared && may_stand_in {
        return input.touches.latest;
    }
    touch_of_file(hermeticity, input)
}

/// The latest touch of any file that counts.
fn touch_of_file(hermeticity: Hermeticity, file: &ScannedFile) -> Option<Touch> {
    // A folder has no content to compare, so its time counts for everyone.
    if hermeticity == Hermeticity::NotHermetic || file.content == Content::Opaque {
        return file.touches.latest;
    }
    file.touches.forced
}

/// The latest touch since the recorded run, whether it counts or not.
pub(super) fn latest_touch(record: &Record, now: &CurrentState) -> Option<Touch> {
    let files = now.inputs.iter().chain(&now.headers);
    let latest = files.filter_map(|file| file.touches.latest).max();
    latest.filter(|touch| touch.time > record.as_of)
}

/// The rules for a generator. Others run it too and leave no record, so only times count.
fn outdated_generator(
    record: Option<&Record>,
    now: &CurrentState,
    paths: &Paths,
) -> Option<DirtyReason> {
    if let Some(output) = first_absent(&now.outputs) {
        return match record {
            Some(_) => Some(DirtyReason::MissingOutput(paths.shown(output))),
            None => Some(DirtyReason::New),
        };
    }
    // A failed run may have touched the outputs.
    if record.is_some_and(|record| record.status == Status::Unfinished) {
        return Some(DirtyReason::New);
    }
    if let Some(file) = now.lost_depfile.or(first_absent(&now.headers)) {
        return Some(DirtyReason::Vanished(paths.shown(file)));
    }
    let oldest_output = now
        .outputs
        .iter()
        .filter_map(|output| output.modified)
        .min();
    let mut as_of = oldest_output.unwrap_or_default();
    // A run that left an output alone has still taken in every touch up to its `as_of`. That says
    // nothing of an older output which has been put in its place.
    if let Some(record) = record
        && latest_written(&now.outputs) >= record.outputs_modified
    {
        as_of = as_of.max(record.as_of);
    }
    let touched = first_touched(&now.inputs, as_of)
        .or_else(|| first_touched(&now.headers, as_of))
        // It may have failed under Ninja after it had touched its outputs.
        .or_else(|| first_touched(&now.inputs, now.logged_as_of?))?;
    Some(DirtyReason::Changed(paths.shown(touched)))
}

fn first_touched(files: &[ScannedFile], since: Time) -> Option<FileId> {
    let mut touches = files.iter().filter_map(|file| file.touches.latest);
    Some(touches.find(|touch| touch.time > since)?.file)
}

fn first_absent(files: &[ScannedFile]) -> Option<FileId> {
    let absent = files
        .iter()
        .find(|scanned| scanned.content == Content::Absent)?;
    Some(absent.file)
}

fn are_same_files(recorded: &[VersionId], now: &[ScannedFile], state: &State) -> bool {
    let recorded = recorded.iter().map(|&id| state.version(id).file);
    recorded.eq(now.iter().map(|scanned| scanned.file))
}

/// The first file whose content is not that on record, and what it was.
fn first_changed(
    recorded: &[VersionId],
    now: &[ScannedFile],
    state: &State,
) -> Option<(FileId, Content)> {
    for (&id, scanned) in recorded.iter().zip(now) {
        let before = state.version(id).content;
        if before != scanned.content {
            return Some((scanned.file, before));
        }
    }
    None
}
