//! Follows the `#include` lines of a compile from file to file.
//!
//! Every name is followed into every folder that has it, whatever the conditions around it. So the
//! guess has too many files. If it lacks one all the same, the worker's trace shows that.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use llvm_components_pipeline::{Action, Command};
use parking_lot::Mutex;

use super::directives::Directives;
use super::search_path::SearchPath;

/// Links to folders and `..` can give a header endless spellings.
const MAX_FILES: usize = 20_000;

/// A file, its size and its mtime.
type FileVersion = (PathBuf, u64, Option<SystemTime>);

/// Follows `#include` lines. It remembers each file that it has read.
#[derive(Default)]
pub struct IncludeScanner(Mutex<HashMap<FileVersion, Arc<Directives>>>);

#[derive(Default)]
struct Guess {
    /// In the order in which they were found.
    files: Vec<PathBuf>,
    /// A compiler may look at a folder before it looks for a file in it.
    folders: Vec<PathBuf>,
    tried: HashSet<PathBuf>,
    search_folders: Vec<PathBuf>,
    searched: HashSet<String>,
}

impl IncludeScanner {
    /// The files that a compile in `folder` may read, and the folders that it may look in. `known`
    /// are more files to start from, and `own_folders` those that the compiler searches by itself.
    pub fn scan(
        &self,
        command: &Command,
        action: &Action,
        folder: &Path,
        known: Vec<PathBuf>,
        own_folders: &[PathBuf],
    ) -> Vec<PathBuf> {
        let search = SearchPath::of(command, action, folder);
        let mut guess = Guess {
            search_folders: [&search.folders, own_folders].concat(),
            ..Guess::default()
        };
        for path in known.into_iter().chain(search.operands) {
            guess.add(path);
        }
        for name in &search.forced {
            guess.look_for(name, Some(folder));
        }

        // Any macro's value may be included by any source that includes by a macro. Both lists
        // grow as headers are read, so this goes on until a pass finds nothing new.
        let mut macro_names: HashSet<String> = search.macro_names.into_iter().collect();
        let mut using_macros = HashSet::new();
        let mut next = 0;
        while next < guess.files.len() {
            while let Some(file) = guess.files.get(next).cloned() {
                next += 1;
                let directives = self.directives_in(&file);
                let beside = file.parent().unwrap_or(&file);
                for name in &directives.names {
                    guess.look_for(&name.text, name.is_quoted.then_some(beside));
                }
                macro_names.extend(directives.macro_names.iter().cloned());
                if directives.has_computed_name {
                    using_macros.insert(beside.to_owned());
                }
            }
            for beside in &using_macros {
                for name in &macro_names {
                    guess.look_for(name, Some(beside));
                }
            }
        }
        [guess.files, guess.folders, guess.search_folders].concat()
    }

    fn directives_in(&self, file: &Path) -> Arc<Directives> {
        let Ok(metadata) = file.metadata() else {
            return Arc::default();
        };
        let version = (file.to_owned(), metadata.len(), metadata.modified().ok());
        if let Some(directives) = self.0.lock().get(&version) {
            return directives.clone();
        }
        let directives = Arc::new(Directives::of(&text_of(file).unwrap_or_default()));
        self.0.lock().insert(version, directives.clone());
        directives
    }
}

impl Guess {
    fn add(&mut self, path: PathBuf) {
        if self.files.len() >= MAX_FILES || !self.tried.insert(path.clone()) {
            return;
        }
        if path.is_file() {
            self.files.push(path);
        } else if path.is_dir() {
            self.folders.push(path);
        } else if let Some(folder) = path.parent() {
            self.add(folder.to_owned());
        }
    }

    /// A name in quotes is also looked for `beside` the file that has it.
    fn look_for(&mut self, name: &str, beside: Option<&Path>) {
        if let Some(folder) = beside {
            self.add(folder.join(name));
        }
        if self.searched.insert(name.to_owned()) {
            for position in 0..self.search_folders.len() {
                self.add(self.search_folders[position].join(name));
            }
        }
    }
}

/// `None` for a program or a library, which may be large.
fn text_of(file: &Path) -> Option<Vec<u8>> {
    let mut reader = BufReader::new(File::open(file).ok()?);
    if reader.fill_buf().ok()?.contains(&0) {
        return None;
    }
    let mut text = Vec::new();
    reader.read_to_end(&mut text).ok()?;
    Some(text)
}
