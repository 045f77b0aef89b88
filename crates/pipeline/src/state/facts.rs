//! Keeps each fact and each list of facts once, since thousands of records share most of theirs.

use std::sync::Arc;

use foldhash::HashMap;

use super::log::Entry;
use super::{Fact, FactId, FactsId, State};
use crate::disk::DependencyKind;
use crate::paths::FileId;

#[derive(Default)]
pub(super) struct Facts {
    pub all: Vec<Fact>,
    pub lists: Vec<Arc<[FactId]>>,
    /// This is filled in when it is first needed.
    ids: HashMap<Fact, FactId>,
    /// Only the lists that this build has added.
    list_ids: HashMap<Arc<[FactId]>, FactsId>,
}

impl State {
    pub fn fact(&self, id: FactId) -> Fact {
        self.facts.all[id.0 as usize]
    }

    pub fn all_facts(&self) -> &[Fact] {
        &self.facts.all
    }

    pub fn facts(&self, id: FactsId) -> &Arc<[FactId]> {
        &self.facts.lists[id.0 as usize]
    }

    pub fn fact_id(&mut self, fact: Fact) -> FactId {
        if self.facts.ids.is_empty() {
            let numbered = self.facts.all.iter().copied().zip((0..).map(FactId));
            self.facts.ids.extend(numbered);
        }
        let next = FactId(self.facts.all.len() as u32);
        let id = *self.facts.ids.entry(fact).or_insert(next);
        if id == next {
            self.add(Entry::Fact(fact));
        }
        id
    }

    pub fn facts_id(&mut self, facts: &[Fact]) -> FactsId {
        let list: Vec<FactId> = facts.iter().map(|&fact| self.fact_id(fact)).collect();
        if let Some(&id) = self.facts.list_ids.get(&list[..]) {
            return id;
        }
        let id = FactsId(self.facts.lists.len() as u32);
        self.add(Entry::Facts(list.into()));
        self.facts.list_ids.insert(self.facts(id).clone(), id);
        id
    }

    /// The facts of the last run of the action with this first output.
    pub fn facts_of(&self, first_output: FileId) -> impl Iterator<Item = Fact> {
        let observed = self.record(first_output).and_then(|record| record.observed);
        let list = observed.map(|observed| &**self.facts(observed.facts));
        list.unwrap_or_default().iter().map(|&id| self.fact(id))
    }

    /// The files that only its trace shows that run to have read.
    pub fn seen_read(&self, first_output: FileId) -> impl Iterator<Item = FileId> {
        let matters = self.facts_of(first_output).map(|fact| fact.matter);
        let read = matters.filter(|matter| matter.aspect == DependencyKind::Content);
        read.map(|matter| matter.subject)
    }
}
