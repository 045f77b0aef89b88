//! What each file means to the actions that read it: its content, and when it was last *touched*.
//!
//! | The file is | Its latest touch with effects is |
//! |---|---|
//! | A source | Its mtime |
//! | Made by an action with effects, or by a generator | Its mtime, or the action's last run if [`News`] says so |
//! | Made by a pure action | The latest among that action's inputs and headers that are not sources |
//! | An alias | The latest among its inputs |
//! | An alias without inputs | Its mtime, or this build if there is no such file |
//!
//! So a pure action that makes the same bytes again stops a build, but passes on the news of any
//! side effect before it.

use super::Judge;
use super::freshness::Seen;
use super::signature::Parts;
use crate::News;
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
    /// The latest that may stand for a change which no content shows.
    pub with_effects: Option<Touch>,
    /// The latest of any kind, even a pure action's writing of the same bytes.
    pub any: Option<Touch>,
}

impl Touches {
    fn add(&mut self, other: Self) {
        self.with_effects = self.with_effects.max(other.with_effects);
        self.any = self.any.max(other.any);
    }

    fn at(time: Option<Time>, file: FileId) -> Self {
        let touch = time.map(|time| Touch { time, file });
        Self {
            with_effects: touch,
            any: touch,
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

/// What an alias or a pure action hands from its inputs to its followers.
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
            Kind::Pure => {
                seen.origin = Origin::Pure;
                seen.touches.with_effects = self.touch_behind_link(file);
            }
            Kind::Alias if !action.inputs.is_empty() || !action.after.is_empty() => {
                seen.origin = Origin::Alias;
            }
            // An alias without inputs is a source that may be missing, and is then ever new.
            Kind::Alias => {
                if seen.content == Content::Absent {
                    seen.origin = Origin::Alias;
                    seen.touches = Touches::at(Some(self.begun), file);
                }
            }
            Kind::Effects | Kind::EveryTouch | Kind::Generator => {
                seen.origin = Origin::Effects;
                let counts_run = match (action.news, seen.content) {
                    // A folder's mtime does not tell whether a file in it was written again.
                    (News::AfterEveryRun, _) | (_, Content::Opaque) => true,
                    (News::WhenWrittenOrMissing, Content::Absent) => true,
                    (News::WhenWrittenOrMissing | News::WhenWritten, _) => false,
                };
                if counts_run && let Some(record) = self.files.state.record(self.graph.key(maker)) {
                    seen.touches.add(Touches::at(Some(record.ran_at), file));
                }
            }
        }
        if let Some(passed_on) = self.passed_on.get(&maker) {
            seen.touches.add(passed_on.touches);
        }
        seen
    }

    /// A link that a pure action made hides no touch of what it leads to.
    fn touch_behind_link(&mut self, link: FileId) -> Option<Touch> {
        let file = self.files.end_of_links(link);
        let maker = self.graph.maker(file);
        if maker.is_some_and(|maker| self.graph.action(maker).kind() == Kind::Pure) {
            return None;
        }
        let time = self.files.modified(file)?;
        Some(Touch { time, file })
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

    /// Works out what an action passes on. Call this once its outputs are final, whether it ran or
    /// not, and before a follower is judged.
    pub fn settle(&mut self, id: ActionId) {
        let graph = self.graph;
        let action = graph.action(id);
        let mut passed_on = PassedOn::default();
        match action.kind() {
            Kind::Alias if !action.inputs.is_empty() || !action.after.is_empty() => {
                self.files.look_at_all(graph.inputs(id));
                let mut parts = Parts::default();
                for &input in graph.inputs(id) {
                    let seen = self.see_input(input);
                    parts.add(seen.content.to_bytes());
                    passed_on.touches.add(seen.touches);
                }
                passed_on.content = Some(parts.finish());
            }
            Kind::Pure => {
                let recorded = self.files.state.discovered(graph.key(id));
                let mut made: Vec<FileId> = recorded.map(|version| version.file).collect();
                made.extend(graph.inputs(id));
                made.retain(|&file| graph.maker(file).is_some());
                for input in made {
                    let seen = self.see(input);
                    if seen.origin != Origin::Source {
                        passed_on.touches.add(Touches {
                            with_effects: seen.touches.with_effects,
                            any: seen.touches.with_effects,
                        });
                    }
                }
            }
            _ => {}
        }
        // Most actions pass on nothing, and take no room here.
        if passed_on.content.is_some() || passed_on.touches.any.is_some() {
            self.passed_on.insert(id, passed_on);
        } else {
            self.passed_on.remove(&id);
        }
    }
}
