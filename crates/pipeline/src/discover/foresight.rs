//! Guesses which headers a compile will read, before it has run.
//!
//! Every name is followed into every folder that has it, whatever the conditions around it. So the
//! guess has too many files, and lacks only one whose name a macro puts together.

use std::path::Path;

use foldhash::HashSet;

use super::flags::Flags;
use super::includes::Start;
use super::{Discoverer, has_source_extension};
use crate::disk::Files;
use crate::graph::{ActionId, Graph};
use crate::paths::{FileId, joined};
use crate::{Command, Word};

/// Links to folders and `..` can give a header endless spellings.
const MAX_HEADERS: usize = 20_000;

#[derive(Default)]
struct Guess {
    /// In the order in which they were found.
    headers: Vec<FileId>,
    known: HashSet<FileId>,
    /// Each name with the folder that it was looked for in. `None` stands for the search folders.
    searched: HashSet<(Option<FileId>, String)>,
}

impl Discoverer {
    /// `own_folders` are those that the compiler searches by itself.
    pub fn foresee(
        &mut self,
        id: ActionId,
        known: &[Word],
        own_folders: &[Word],
        files: &mut Files,
        graph: &Graph,
    ) -> Vec<FileId> {
        let action = graph.action(id);
        let flags = Flags::of(action, files.root());
        let mut folders = Vec::new();
        for folder in &flags.search_folders {
            folders.push(files.id_in("", folder));
        }
        for folder in own_folders {
            folders.push(files.id_in("", folder));
        }

        let mut guess = Guess::default();
        for path in known {
            guess.add(files.id_in("", path), files);
        }
        for &input in graph.inputs(id) {
            if has_source_extension(files.text(input)) {
                guess.add(input, files);
            }
        }
        for command in action.commands() {
            guess.add_operands(command, files);
        }
        for name in &flags.forced {
            for folder in &flags.working_folders {
                let folder = files.id_in("", folder);
                guess.look_beside(folder, name, files);
            }
            self.search(&folders, name, &mut guess, files);
        }

        // Any macro's value may be included by any source that includes by a macro. Both lists
        // grow as headers are read, so this goes on until a pass finds nothing new.
        let mut macro_names = flags.macro_names.clone();
        let mut using_macros = Vec::new();
        let mut next = 0;
        while next < guess.headers.len() {
            while let Some(&file) = guess.headers.get(next) {
                next += 1;
                let includes = self.includes_of(file, files);
                let folder = files.folder_of(file);
                for (name, start) in &includes.names {
                    if *start != Start::Folders {
                        guess.look_beside(folder, name, files);
                    }
                    self.search(&folders, name, &mut guess, files);
                }
                macro_names.extend(includes.macro_names.iter().cloned());
                if includes.includes_by_macro || includes.asks_by_macro {
                    using_macros.push(folder);
                }
            }
            for &folder in &using_macros {
                for name in &macro_names {
                    guess.look_beside(folder, name, files);
                    self.search(&folders, name, &mut guess, files);
                }
            }
        }
        guess.headers
    }

    fn search(&mut self, folders: &[FileId], name: &str, guess: &mut Guess, files: &mut Files) {
        if !guess.searched.insert((None, name.to_owned())) {
            return;
        }
        let name = joined("", name);
        if Path::new(&name).has_root() {
            return guess.add(files.id_in("", &name), files);
        }
        for file in self.searcher.find_among(files, folders, &name) {
            guess.add(file, files);
        }
    }
}

impl Guess {
    fn add(&mut self, file: FileId, files: &mut Files) {
        if self.headers.len() < MAX_HEADERS && files.is_regular(file) && self.known.insert(file) {
            self.headers.push(file);
        }
    }

    fn look_beside(&mut self, folder: FileId, name: &str, files: &mut Files) {
        if self.searched.insert((Some(folder), name.to_owned())) {
            self.add(files.id_below(folder, name), files);
        }
    }

    /// With `-x`, a source may have any name. It is then the last argument, in all common builds.
    fn add_operands(&mut self, command: &Command, files: &mut Files) {
        let folder = command.folder.as_deref().unwrap_or_default();
        if let [_, .., before, last] = &command.arguments[..]
            && &**before != "-o"
            && !last.starts_with('-')
        {
            self.add(files.id_in(folder, last), files);
        }
    }
}
