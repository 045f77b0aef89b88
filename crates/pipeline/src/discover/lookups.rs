//! Works out what a compile looked for, and where, from its sources and its flags.
//!
//! If a file of one of those names comes or goes in one of those folders, the compile may give
//! another result: the file may shadow a header, or change the answer of a `__has_include`.

use std::path::Path;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::flags::Flags;
use super::includes::{Includes, Start};
use crate::disk::{Files, Searcher};
use crate::paths::{FileId, joined, split};
use crate::state::{FoldersId, Lookup, LookupId};

/// A source or a header, as the compiler spelt it, and what it includes.
pub(super) type Source = (FileId, Rc<Includes>);

/// Collects the lookups of one compile.
pub(super) struct Lookups<'a> {
    files: &'a mut Files,
    searcher: &'a mut Searcher,
    /// The result of each search so far.
    done: HashMap<(FoldersId, FileId), LookupId>,
    /// The files that the assembler may have read.
    pub assembled: Vec<FileId>,
}

impl<'a> Lookups<'a> {
    pub fn of(
        sources: &[Source],
        flags: &Flags,
        files: &'a mut Files,
        searcher: &'a mut Searcher,
    ) -> Self {
        let mut lookups = Self {
            files,
            searcher,
            done: HashMap::default(),
            assembled: Vec::new(),
        };
        lookups.add_all(sources, flags);
        lookups
    }

    pub fn ids(&self) -> Box<[LookupId]> {
        let mut ids: Box<[LookupId]> = self.done.values().copied().collect();
        ids.sort_unstable_by_key(|id| id.0);
        ids
    }

    fn add_all(&mut self, sources: &[Source], flags: &Flags) {
        let working = self.ids_of(&flags.working_folders);
        let mut search = self.ids_of(&flags.search_folders);
        let found_names = self.names_below(sources, &mut search);
        let everywhere = self.list(&[&search[..], &working].concat());
        let search = self.list(&search);

        // A header that lies below a search folder may have been asked for by that name, in a way
        // that its includer's text does not show.
        for name in &found_names {
            self.add(search, name);
        }
        for name in &flags.forced {
            self.add(everywhere, name);
        }
        let mut including_by_macro = Vec::new();
        let mut asking_by_macro = Vec::new();
        for (source, includes) in sources {
            let folder = self.files.folder_of(*source);
            let beside = self.list(&[folder]);
            for (name, start) in &includes.names {
                let is_beside = *start != Start::Folders && !self.add(beside, name).is_empty();
                if !is_beside || *start == Start::Anywhere {
                    self.add(search, name);
                }
            }
            for name in &includes.assembled {
                let found = self.add(everywhere, name);
                self.assembled.extend(found);
            }
            if includes.includes_by_macro {
                including_by_macro.push(folder);
            }
            if includes.asks_by_macro {
                asking_by_macro.push(folder);
            }
        }

        // A macro may stand for a name in quotes, which is looked for beside the source first.
        let beside = self.list(&including_by_macro);
        for name in &found_names {
            self.add(beside, name);
        }
        if !asking_by_macro.is_empty() {
            let beside = self.list(&asking_by_macro);
            let defined = sources
                .iter()
                .flat_map(|(_, includes)| &includes.macro_names);
            for name in defined.chain(&flags.macro_names) {
                self.add(beside, name);
                self.add(search, name);
            }
        }
    }

    /// The name of each source as seen from each search folder above it.
    ///
    /// A header that is below none was found in one of the compiler's own folders. That folder is
    /// added to `search`: it is the header's path without the name that included it.
    fn names_below(&mut self, sources: &[Source], search: &mut Vec<FileId>) -> Vec<String> {
        let mut in_brackets = HashSet::default();
        for (_, includes) in sources {
            for (name, start) in &includes.names {
                if *start == Start::Folders {
                    in_brackets.insert(name.as_str());
                }
            }
        }
        let folders = search.iter().map(|&folder| self.files.text(folder));
        let folders: HashSet<&str> = folders.collect();
        let mut names = Vec::new();
        let mut own_folders = HashSet::default();
        for (source, _) in sources {
            let path = self.files.text(*source);
            if folders.contains(".") && !Path::new(path).has_root() {
                names.push(path.to_owned());
            }
            for (at, _) in path.match_indices('/') {
                let folder = &path[..at];
                let name = &path[at + 1..];
                if folders.contains(folder) {
                    names.push(name.to_owned());
                } else if in_brackets.contains(name) {
                    own_folders.insert(folder.to_owned());
                }
            }
        }
        let own_folders: Vec<String> = own_folders.into_iter().collect();
        search.extend(self.ids_of(&own_folders));
        names
    }

    /// Searches `folders` for a name, once, and returns the files that were found.
    fn add(&mut self, mut folders: FoldersId, name: &str) -> Vec<FileId> {
        let mut name = joined("", name);
        if Path::new(&name).has_root() {
            let (folder, last) = split(&name);
            let folder = self.files.id_in("", folder);
            folders = self.list(&[folder]);
            name = last.to_owned();
        }
        if self.files.state.folders(folders).is_empty() {
            return Vec::new();
        }
        let name = self.files.state.paths.id(&name);
        let id = *self.done.entry((folders, name)).or_insert_with(|| {
            let found = self.searcher.find(self.files, folders, name);
            self.files.state.lookup_id(Lookup {
                folders,
                name,
                found,
            })
        });
        self.files.found_by(id)
    }

    /// The order of a search does not matter here, so lists that differ only in it are one.
    fn list(&mut self, folders: &[FileId]) -> FoldersId {
        let mut folders = folders.to_vec();
        folders.sort_unstable();
        folders.dedup();
        self.files.state.folders_id(&folders)
    }

    fn ids_of(&mut self, folders: &[String]) -> Vec<FileId> {
        let ids = folders.iter().map(|folder| self.files.id_in("", folder));
        ids.collect()
    }
}
