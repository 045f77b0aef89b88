//! Lets a build settle although its commands see each other's work.
//!
//! A command may list a folder that a later one writes in, or look in vain for a file that a later
//! one makes. A clean build would go the same way, so the next build has nothing to run again for.
//! When a build ends, such facts are brought up to date.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::Judge;
use crate::disk::DependencyKind;
use crate::graph::{ActionId, Selection};
use crate::paths::{FileId, joined, split};
use crate::state::{Digest, Fact, FactId, Matter, Observed, Record};

/// What this build's actions have changed. There may be millions of paths, so these are hashes.
#[derive(Default)]
pub(super) struct Written {
    /// The last action to change each path.
    paths: HashMap<u64, ActionId>,
    names: HashSet<u64>,
    /// An action that has changed something in each folder.
    folders: HashMap<u64, ActionId>,
}

fn hash(text: &str) -> u64 {
    FixedState::default().hash_one(text)
}

impl Written {
    pub fn add(&mut self, path: &str, writer: ActionId) {
        self.paths.insert(hash(path), writer);
        let (mut folder, name) = split(path);
        self.names.insert(hash(name));
        // The executor makes the folders above an output unseen.
        while self.folders.insert(hash(folder), writer).is_none() && folder != "." && folder != "/"
        {
            let (above, name) = split(folder);
            if !folder.starts_with('/') {
                self.paths.entry(hash(folder)).or_insert(writer);
                self.names.insert(hash(name));
                folder = above;
            }
        }
    }
}

impl Judge<'_> {
    /// Call this when no more actions will run, whether all have succeeded or not.
    pub fn absorb_own_work(&mut self, selection: &Selection) {
        let written = std::mem::take(&mut self.written);
        if written.paths.is_empty() {
            return;
        }
        let mut outdated: HashMap<FactId, (Digest, ActionId)> = HashMap::default();
        for number in 0..self.files.state.all_facts().len() {
            let id = FactId(number as u32);
            let fact = self.files.state.fact(id);
            if let Some(writer) = self.writer_of(fact.matter, &written) {
                let value = self.value_of(fact.matter, self.graph.action(writer));
                if value != fact.value {
                    outdated.insert(id, (value, writer));
                }
            }
        }
        if outdated.is_empty() {
            return;
        }
        for &id in &selection.order {
            if selection.is_done.get(id.index()) == Some(&true) {
                self.absorb(id, &outdated);
            }
        }
    }

    /// The action of this build that has changed what a matter is about.
    fn writer_of(&mut self, matter: Matter, written: &Written) -> Option<ActionId> {
        let subject = self.files.text(matter.subject);
        let (_, name) = split(subject);
        match matter.aspect {
            DependencyKind::Variable
            | DependencyKind::Surroundings
            | DependencyKind::OnPath
            | DependencyKind::OnOwnPath
            | DependencyKind::Vouched => {
                return None;
            }
            DependencyKind::Listing => {
                let real = self
                    .files
                    .place
                    .resolve(subject)
                    .unwrap_or(subject.to_owned());
                let in_it = written.folders.get(&hash(&real));
                return in_it.or(written.paths.get(&hash(&real))).copied();
            }
            _ if !written.names.contains(&hash(name)) => return None,
            _ => {}
        }
        let mut writer = None;
        for path in self.paths_of(matter) {
            writer = Some(self.writer_of_path(path, written)?);
        }
        writer
    }

    fn writer_of_path(&self, file: FileId, written: &Written) -> Option<ActionId> {
        let path = self.files.text(file);
        if let Some(&writer) = written.paths.get(&hash(path)) {
            return Some(writer);
        }
        let (folder, name) = split(path);
        let real = joined(&self.files.place.resolve(folder)?, name);
        written
            .paths
            .get(&hash(self.files.place.spell(&real)))
            .copied()
    }

    fn absorb(&mut self, id: ActionId, outdated: &HashMap<FactId, (Digest, ActionId)>) {
        let key = self.graph.key(id);
        let state = &self.files.state;
        let Some(record) = state.record(key) else {
            return;
        };
        let Some(observed) = record.observed else {
            return;
        };
        let list = state.facts(observed.facts);
        if !list.iter().any(|fact| outdated.contains_key(fact)) {
            return;
        }
        let mut facts: Vec<Fact> = Vec::new();
        for number in list.iter() {
            let mut fact = state.fact(*number);
            if let Some(&(value, writer)) = outdated.get(number) {
                // A file that was read may have been read too early, unless its writer had to wait.
                let may_be_stale = fact.matter.aspect == DependencyKind::Content
                    && value != Digest::NOTHING
                    && writer != id
                    && !self.graph.follows(writer, id);
                if !may_be_stale {
                    fact.value = value;
                }
            }
            facts.push(fact);
        }
        let record = record.clone();
        let facts = self.files.state.facts_id(&facts);
        let record = Record {
            observed: Some(Observed { facts, ..observed }),
            ..record
        };
        self.files.state.set_record(key, record);
    }
}
