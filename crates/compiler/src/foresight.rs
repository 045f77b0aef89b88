//! Guesses which files a compile will read, before it has run, so that a worker can be sent them.
//!
//! Every name is followed into every folder that has it, whatever the conditions around it. So the
//! guess has too many files. If it lacks one all the same, the worker's trace shows that.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use llvm_components_pipeline::{Action, Command};

use crate::includes::{Includes, Name};
use crate::search_flags::SearchFlags;

/// Links to folders and `..` can give a header endless spellings.
const MAX_FILES: usize = 20_000;

/// A file, its size and its mtime.
type Version = (PathBuf, u64, Option<SystemTime>);

/// Follows `#include` lines. It remembers each file that it has read.
#[derive(Default)]
pub struct Scanner(Mutex<HashMap<Version, Arc<Includes>>>);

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

impl Scanner {
    /// The files that a compile in `folder` may read, and the folders that it may look in. `known` are some more to start from, and
    /// `own_folders` are those that the compiler searches by itself.
    pub fn foresee(
        &self,
        command: &Command,
        action: &Action,
        folder: &Path,
        known: Vec<PathBuf>,
        own_folders: &[PathBuf],
    ) -> Vec<PathBuf> {
        let flags = SearchFlags::of(command, action, folder);
        let mut guess = Guess {
            search_folders: [&flags.folders, own_folders].concat(),
            ..Guess::default()
        };
        for path in known.into_iter().chain(flags.operands) {
            guess.add(path);
        }
        for text in flags.forced {
            guess.look_for(
                &Name {
                    text,
                    is_quoted: true,
                },
                folder,
            );
        }

        // Any macro's value may be included by any source that includes by a macro. Both lists
        // grow as headers are read, so this goes on until a pass finds nothing new.
        let mut macro_names: HashSet<String> = flags.macro_names.into_iter().collect();
        let mut using_macros = HashSet::new();
        let mut next = 0;
        while next < guess.files.len() {
            while let Some(file) = guess.files.get(next).cloned() {
                next += 1;
                let includes = self.includes_of(&file);
                let beside = file.parent().unwrap_or(&file);
                for name in &includes.names {
                    guess.look_for(name, beside);
                }
                macro_names.extend(includes.macro_names.iter().cloned());
                if includes.has_computed_name {
                    using_macros.insert(beside.to_owned());
                }
            }
            for beside in &using_macros {
                for text in macro_names.iter().cloned() {
                    guess.look_for(
                        &Name {
                            text,
                            is_quoted: true,
                        },
                        beside,
                    );
                }
            }
        }
        [guess.files, guess.folders, guess.search_folders].concat()
    }

    fn includes_of(&self, file: &Path) -> Arc<Includes> {
        let Ok(metadata) = file.metadata() else {
            return Arc::default();
        };
        let version = (file.to_owned(), metadata.len(), metadata.modified().ok());
        let locked = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(includes) = locked().get(&version) {
            return includes.clone();
        }
        let includes = Arc::new(Includes::of(&text_of(file).unwrap_or_default()));
        locked().insert(version, includes.clone());
        includes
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

    fn look_for(&mut self, name: &Name, beside: &Path) {
        if name.is_quoted {
            self.add(beside.join(&name.text));
        }
        if self.searched.insert(name.text.clone()) {
            for position in 0..self.search_folders.len() {
                self.add(self.search_folders[position].join(&name.text));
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
