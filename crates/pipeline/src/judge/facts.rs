//! Learns again what runs were seen to depend on, and compares that with their records.

use foldhash::HashMap;

use super::{Cause, Judge};
use crate::Action;
use crate::disk::{DependencyKind, Round, TICK, Time};
use crate::paths::FileId;
use crate::state::{Digest, Fact, FactsId, FoldersId, Matter, Positions};

/// What this build has found out.
#[derive(Default)]
pub(super) struct Learnt {
    values: HashMap<Matter, Value>,
    /// The round in which each list was last found to hold.
    confirmed: HashMap<FactsId, Round>,
}

#[derive(Clone, Copy)]
struct Value {
    digest: Digest,
    round: Round,
    time: Time,
}

impl Judge<'_> {
    /// What a command of this action would find now.
    pub(super) fn value_of(&mut self, matter: Matter, action: &Action) -> Digest {
        let file = matter.subject;
        match matter.aspect {
            DependencyKind::Header | DependencyKind::Content | DependencyKind::SideOutput => {
                return Digest(self.files.content(file).to_bytes());
            }
            DependencyKind::Time => {
                let Some(entry) = self.files.target(file) else {
                    return Digest::NOTHING;
                };
                let both = [
                    entry.stamp.modified.0.to_le_bytes(),
                    entry.stamp.size.to_le_bytes(),
                ];
                return Digest::of(both.as_flattened());
            }
            DependencyKind::OnPath | DependencyKind::OnOwnPath => {
                let name = self.files.text(file).to_owned();
                let found = self.programs.on_path(&name, action, &mut self.files);
                // Two folders of `PATH` are often one, as `/bin` and `/usr/bin` are.
                let real = found.and_then(|found| self.files.place.resolve(self.files.text(found)));
                return real.map_or(Digest::NOTHING, |real| Digest::of(real.as_bytes()));
            }
            DependencyKind::Vouched => {
                let name = self.files.text(file);
                if self.vouched.iter().any(|vouched| vouched == name) {
                    return Digest::of(b"vouched");
                }
                return Digest::NOTHING;
            }
            _ => {}
        }
        let round = self.files.round();
        if let Some(value) = self.learnt.values.get(&matter)
            && (value.round == round || is_variable(matter))
        {
            return value.digest;
        }
        let time = Time::now();
        let digest = match matter.folders {
            Some(folders) => digest_of(&self.folders_with(folders, file)),
            None => {
                let learnt = self.files.place.learn(matter.aspect, self.files.text(file));
                learnt.unwrap_or(Digest::NOTHING)
            }
        };
        self.learnt.values.insert(
            matter,
            Value {
                digest,
                round,
                time,
            },
        );
        digest
    }

    /// The same for a record. Outside the build folder a value from a moment ago serves, since
    /// learning it again after each short command would cost more than starting that. If it has just
    /// changed, the next build reruns the action.
    pub(super) fn recent_value_of(&mut self, matter: Matter, action: &Action) -> Digest {
        if let Some(value) = self.learnt.values.get(&matter)
            && value.digest != Digest::NOTHING
            && value.time.elapsed() < TICK
            && matter.aspect != DependencyKind::Listing
            && self.files.text(matter.subject).starts_with('/')
        {
            return value.digest;
        }
        self.value_of(matter, action)
    }

    fn folders_with(&mut self, folders: FoldersId, name: FileId) -> Positions {
        self.searcher.find(&mut self.files, folders, name, |_| true)
    }

    /// The paths that a matter is about, of those that exist if it has several.
    pub(super) fn paths_of(&mut self, matter: Matter) -> Vec<FileId> {
        let Some(folders) = matter.folders else {
            return vec![matter.subject];
        };
        let name = self.files.text(matter.subject).to_owned();
        let mut paths = Vec::new();
        for position in self.folders_with(folders, matter.subject) {
            let folder = self.files.state.folders(folders)[position as usize];
            paths.push(self.files.id_below(folder, &name));
        }
        paths
    }

    /// Names something that is not as a list has it.
    pub(super) fn change_in_facts(&mut self, id: FactsId, action: &Action) -> Option<Cause> {
        if self.learnt.confirmed.get(&id) == Some(&self.files.round()) {
            return None;
        }
        for &fact in self.files.state.facts(id).clone().iter() {
            let fact = self.files.state.fact(fact);
            // The signature has an action's own `PATH`, and other facts have what was found in it.
            if matches!(
                fact.matter.aspect,
                DependencyKind::OnOwnPath | DependencyKind::Surroundings
            ) {
                continue;
            }
            let now = self.value_of(fact.matter, action);
            if now != fact.value {
                return Some(self.cause_of(fact, now));
            }
        }
        self.learnt.confirmed.insert(id, self.files.round());
        None
    }

    /// Whether a run was in another session, which may have had a bearing on it.
    pub(super) fn has_other_surroundings(&mut self, first_output: FileId, action: &Action) -> bool {
        let mut facts = Vec::from_iter(self.files.state.facts_of(first_output));
        facts.retain(|fact| fact.matter.aspect == DependencyKind::Surroundings);
        facts
            .into_iter()
            .any(|fact| self.value_of(fact.matter, action) != fact.value)
    }

    fn cause_of(&mut self, fact: Fact, now: Digest) -> Cause {
        let paths = self.paths_of(fact.matter);
        let file = paths.first().copied().unwrap_or(fact.matter.subject);
        match fact.matter.aspect {
            DependencyKind::Variable => Cause::Variable(file),
            DependencyKind::OnPath => Cause::OnPath(file),
            DependencyKind::Vouched => Cause::Unvouched(file),
            DependencyKind::SideOutput if now == Digest::NOTHING => Cause::MissingOutput(file),
            DependencyKind::SideOutput => Cause::EditedOutput(file),
            _ if now == Digest::NOTHING => Cause::Vanished(file),
            _ if fact.value == Digest::NOTHING => Cause::Appeared(file),
            _ => Cause::Changed(file),
        }
    }

    /// What this round has learnt that no look at a file shows.
    pub fn learnt_without_looks(&self) -> Vec<(DependencyKind, &str, Digest)> {
        let mut all = Vec::new();
        for (matter, value) in &self.learnt.values {
            let is_current = value.round == self.files.round();
            let is_needless =
                matter.aspect == DependencyKind::Surroundings && !self.has_skipped_touch;
            if (is_current || is_variable(*matter)) && !is_needless && matter.folders.is_none() {
                all.push((matter.aspect, self.files.text(matter.subject), value.digest));
            }
        }
        all
    }
}

/// No command changes this process's variables.
fn is_variable(matter: Matter) -> bool {
    matches!(
        matter.aspect,
        DependencyKind::Variable | DependencyKind::Surroundings
    )
}

fn digest_of(positions: &[u32]) -> Digest {
    if positions.is_empty() {
        return Digest::NOTHING;
    }
    let bytes = positions.iter().flat_map(|position| position.to_le_bytes());
    Digest::of(&bytes.collect::<Vec<u8>>())
}
