//! What each file means to the actions that read it: its content, and when it was last *touched*.
//!
//! | The file is | Its latest touch is |
//! |---|---|
//! | A source | Its mtime |
//! | Made by an action | Its mtime, the action's last run if [`Restat`] says so, or a touch that the action did not run for |
//! | An alias | The latest among its inputs |
//! | An alias without inputs | Its mtime, or this build if there is no such file |
//!
//! So a hermetic action does not run for a touch, but passes it on to those that are not hermetic.

use super::Judge;
use super::freshness::Seen;
use super::signature::Parts;
use crate::Restat;
use crate::disk::Time;
use crate::graph::ActionId;
use crate::paths::FileId;
use crate::plan::Kind;
use crate::state::{Content, Digest};

/// The moment at which a file was touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Touch {
    pub time: Time,
    pub file: FileId,
}

/// The latest touches that reach a reader through one file.
#[derive(Clone, Copy, Default)]
pub(super) struct Touches {
    pub latest: Option<Touch>,
    /// The latest that comes from a file which is never there. That is how a manifest says that a
    /// command is to run in every build, so this counts for all.
    pub forced: Option<Touch>,
}

impl Touches {
    fn add(&mut self, other: Self) {
        self.latest = self.latest.max(other.latest);
        self.forced = self.forced.max(other.forced);
    }

    fn at(time: Option<Time>, file: FileId) -> Self {
        Self {
            latest: time.map(|time| Touch { time, file }),
            forced: None,
        }
    }
}

/// Where a file comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Source,
    Pure,
    Effects,
    Alias,
}

/// What an action hands from its inputs to its followers.
#[derive(Clone, Copy, Default)]
pub(super) struct PassedOn {
    touches: Touches,
    /// For an alias, a digest of the content of its inputs.
    content: Option<Digest>,
}

impl Judge<'_> {
    /// A file as it is on disk. Its maker must be [settled](Self::settle).
    pub(super) fn see(&mut self, file: FileId) -> Seen {
        let modified = self.files.modified(file);
        let mut seen = Seen {
            file,
            content: self.files.content(file),
            modified,
            origin: Origin::Source,
            touches: Touches::at(modified, file),
        };
        let Some(maker) = self.graph.maker(file) else {
            return seen;
        };
        let action = self.graph.action(maker);
        match action.kind() {
            Kind::Pure => seen.origin = Origin::Pure,
            Kind::Alias if !action.inputs.is_empty() || !action.order_only.is_empty() => {
                seen.origin = Origin::Alias;
            }
            // An alias without inputs is a source that may be missing, and is then ever new.
            Kind::Alias => {
                if seen.content == Content::Absent {
                    seen.origin = Origin::Alias;
                    seen.touches = Touches::at(Some(self.begun), file);
                    seen.touches.forced = seen.touches.latest;
                }
            }
            Kind::Effects | Kind::Generator => {
                seen.origin = Origin::Effects;
                let counts_run = match (action.restat, seen.content) {
                    // A folder's mtime does not tell whether a file in it was written again.
                    (Restat::Off, _) | (_, Content::Opaque) => true,
                    (Restat::UnlessMissing, Content::Absent) => true,
                    (Restat::UnlessMissing | Restat::On, _) => false,
                };
                if counts_run && let Some(record) = self.files.state.record(self.graph.key(maker)) {
                    seen.touches.add(Touches::at(Some(record.ran_at), file));
                    if seen.content == Content::Absent {
                        seen.touches.forced = seen.touches.latest;
                    }
                }
            }
        }
        if let Some(passed_on) = self.passed_on.get(&maker) {
            seen.touches.add(passed_on.touches);
        }
        seen
    }

    /// The same for a declared input, where an alias has the content of what it stands for.
    pub(super) fn see_input(&mut self, file: FileId) -> Seen {
        let mut seen = self.see(file);
        if seen.origin == Origin::Alias
            && let Some(maker) = self.graph.maker(file)
            && let Some(digest) = self.passed_on.get(&maker).and_then(|alias| alias.content)
        {
            // A file of that name may exist too, as a side effect of an input.
            let both = [digest.0, seen.content.to_bytes()];
            seen.content = Content::Bytes(Digest::of(both.as_flattened()));
        }
        seen
    }

    /// Works out what an alias passes on. Call this once an action's outputs are final, whether it
    /// ran or not, and before a follower is judged.
    pub fn settle(&mut self, id: ActionId) {
        let graph = self.graph;
        let action = graph.action(id);
        if action.kind() != Kind::Alias
            || (action.inputs.is_empty() && action.order_only.is_empty())
        {
            return;
        }
        self.files.look_at_all(graph.inputs(id));
        let mut passed_on = PassedOn::default();
        let mut parts = Parts::default();
        for &input in graph.inputs(id) {
            let seen = self.see_input(input);
            parts.add(seen.content.to_bytes());
            passed_on.touches.add(seen.touches);
        }
        passed_on.content = Some(parts.finish());
        self.passed_on.insert(id, passed_on);
    }

    /// Has an action that does not run hand a touch to its followers.
    pub(super) fn pass_on(&mut self, id: ActionId, touch: Touch) {
        let mut passed_on = PassedOn::default();
        passed_on.touches.latest = Some(touch);
        self.passed_on.insert(id, passed_on);
    }

    /// Whether an action runs in every build.
    pub(super) fn is_forced(&mut self, id: ActionId) -> bool {
        let graph = self.graph;
        let mut inputs = graph.inputs(id).iter();
        inputs
            .any(|&input| graph.maker(input).is_some() && self.see(input).touches.forced.is_some())
    }
}
