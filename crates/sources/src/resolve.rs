//! Decides which entry wins where several name the same file. It does not touch the disk.

use std::collections::HashMap;

use crate::{Entry, List};

/// When two entries count as the same file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Identity {
    /// They have the same file name, in whatever folder. libclc does this from LLVM 21.
    #[default]
    FileName,
    /// They have the same path inside their layers.
    Path,
    /// As `FileName`, but for their extensions: `lane.cpp` is `lane.c`.
    FileStem,
    /// As `Path`, but for their extensions.
    PathStem,
}

impl Identity {
    /// What two entries for the same file have in common.
    fn key(self, entry: &Entry) -> &str {
        let path = &*entry.written;
        let name = path.rsplit('/').next().unwrap_or_default();
        let extension = name.rfind('.').map_or("", |dot| &name[dot..]);
        match self {
            Self::FileName => name,
            Self::Path => path,
            Self::FileStem => &name[..name.len() - extension.len()],
            Self::PathStem => &path[..path.len() - extension.len()],
        }
    }
}

/// A file that is built, and the entries that lost to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// The entry that won.
    pub entry: Entry,
    /// The others for the same file, in falling priority.
    pub shadowed: Vec<Entry>,
}

/// The files to build. `lists` are in rising priority, and `listed_before` outranks them all.
///
/// The result starts with `listed_before`. Then come the entries of the last list, and then those
/// of each earlier list that nothing has shadowed.
pub fn resolve(listed_before: &[String], lists: &[List], identity: Identity) -> Vec<Source> {
    let mut entries: Vec<Entry> = listed_before
        .iter()
        .map(|path| Entry::unlisted(path))
        .collect();
    for list in lists.iter().rev() {
        entries.extend_from_slice(&list.entries);
    }

    // The entries are in falling priority, so the first for each file wins. The maps give a
    // winner's position in `sources`.
    let mut sources: Vec<Source> = Vec::new();
    let mut by_key: HashMap<String, usize> = HashMap::new();
    let mut by_path: HashMap<String, usize> = HashMap::new();
    for entry in entries {
        let key = identity.key(&entry).to_owned();
        let same_path = by_path.get(&entry.path).copied();
        let winner = match entry.list {
            Some(_) => by_key.get(&key).copied().or(same_path),
            // What the caller lists is built even if its name is taken, but no file is built twice.
            None => same_path,
        };
        by_key.entry(key).or_insert(winner.unwrap_or(sources.len()));
        if let Some(winner) = winner {
            sources[winner].shadowed.push(entry);
        } else {
            by_path.insert(entry.path.clone(), sources.len());
            sources.push(Source {
                entry,
                shadowed: Vec::new(),
            });
        }
    }
    sources
}
