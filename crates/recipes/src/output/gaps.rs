//! Finds a table's *gaps*: the symbols that only other variants of its library define.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::symbol_table::{SymbolStatus, SymbolTable};

/// Which of some tables define each symbol. Add each table, and then have each one's gaps filled in.
/// Neither needs more than one table in memory at a time.
#[derive(Debug, Default)]
pub struct Definers {
    titles: Vec<String>,
    /// Most symbols have the same definers as many others, so each list is stored once: as its last
    /// table, and the position here of the list before that.
    lists: Vec<(usize, Option<usize>)>,
    list_of: BTreeMap<String, usize>,
    /// The lists that have been written out.
    written: HashMap<usize, Arc<[String]>>,
}

impl Definers {
    /// Notes what one more table defines.
    pub fn add(&mut self, table: &SymbolTable) {
        let number = self.titles.len();
        self.titles.push(table.short_title());
        let mut longer: HashMap<Option<usize>, usize> = HashMap::default();
        for entry in table.symbols.iter().filter(|one| one.is_own_definition()) {
            let before = self.list_of.get(&entry.name).copied();
            let list = *longer.entry(before).or_insert_with(|| {
                self.lists.push((number, before));
                self.lists.len() - 1
            });
            self.list_of.insert(entry.name.clone(), list);
        }
    }

    /// Adds the names that only other tables define, and says which tables define each that it lacks.
    pub fn fill_gaps(&mut self, table: &mut SymbolTable) {
        table.update(self.list_of.keys(), |_| {});
        for entry in &mut table.symbols {
            if entry.status != SymbolStatus::Defined
                && let Some(&list) = self.list_of.get(&entry.name)
            {
                entry.defined_for = self.titles_in(list);
            }
        }
    }

    fn titles_in(&mut self, list: usize) -> Arc<[String]> {
        let titles = self.written.entry(list).or_insert_with(|| {
            let mut titles = Vec::new();
            let mut next = Some(list);
            while let Some(position) = next {
                let (table, before) = self.lists[position];
                titles.push(self.titles[table].clone());
                next = before;
            }
            titles.into_iter().rev().collect()
        });
        titles.clone()
    }
}
