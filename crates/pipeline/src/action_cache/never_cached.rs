//! Which actions are neither looked up nor stored, whatever their commands are. What a compiler's
//! flags rule out is the cache's own business.

use crate::deps::{Change, Observation, Uncacheable};
use crate::dirty::DirtyReason;
use crate::plan::ActionId;
use crate::scan::DependencyScan;

/// Why no cache may stand in for any run of this action.
pub(crate) fn why_never_cached(scan: &mut DependencyScan, id: ActionId) -> Option<String> {
    let action = scan.graph.action(id);
    let needs_program = action.commands().next().is_some();
    if !action.is_observable() || (needs_program && !scan.observes) {
        return Some("it is not observed".into());
    }
    if scan.is_forced(id) {
        return Some("it runs in every build".into());
    }
    None
}

/// Why none may stand in for a run with this dirty reason. A touch may tell of a change that no
/// content shows.
pub(crate) fn why_not_looked_up(
    scan: &mut DependencyScan,
    id: ActionId,
    reason: &DirtyReason,
) -> Option<String> {
    if let Some(why) = why_never_cached(scan, id) {
        return Some(why);
    }
    if matches!(reason, DirtyReason::Touched { .. }) && was_not_hermetic(scan, id) {
        return Some("it is not looked up after a touch".into());
    }
    None
}

fn was_not_hermetic(scan: &DependencyScan, id: ActionId) -> bool {
    let record = scan.record(id);
    let observed = record.and_then(|record| record.observed);
    observed.is_some_and(|observed| observed.why_not_hermetic.is_some())
}

/// Whether the cache may have the result of the action's last run.
pub(crate) fn was_hermetic(scan: &mut DependencyScan, id: ActionId) -> bool {
    why_never_cached(scan, id).is_none() && !was_not_hermetic(scan, id)
}

/// Why a run's outputs cannot stand for all that it did.
pub(super) fn why_uncacheable(observation: &Observation) -> Option<Uncacheable> {
    if let Some(output) = &observation.untouched_output
        && observation
            .why_not_hermetic
            .as_ref()
            .is_none_or(|why| why.yields_to_vouching)
    {
        let kind = "it did not write one of its outputs";
        return Some(Uncacheable::of_kind(
            kind,
            format!("it did not write {output}"),
        ));
    }
    observation.why_not_hermetic.clone()
}

pub(super) fn side_outputs_of(observation: &Observation) -> impl Iterator<Item = &str> {
    let changes = observation.changes.iter();
    changes
        .filter(|(_, change)| *change == Change::SideOutput)
        .map(|(path, _)| path.as_str())
}
