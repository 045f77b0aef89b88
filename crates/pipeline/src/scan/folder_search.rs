//! Finds which of some folders hold a file of some name.
//!
//! A compile may search hundreds of folders for a thousand names. So each folder is listed once,
//! and the listing serves as a filter: only a name that passes it is looked at.

use std::fs;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use crate::db::{FoldersId, Positions, Round, StatCache};
use crate::fs::{FileId, FileType, Stat, Time};

/// One `stat` costs about as much as listing this many names.
const NAMES_PER_STAT: usize = 4;

#[derive(Default)]
pub(crate) struct FolderSearch {
    listings: HashMap<FileId, Listing>,
    /// The path of a subfolder, by its folder and its name.
    subfolders: HashMap<(FileId, FileId), FileId>,
}

#[derive(Default)]
struct Listing {
    /// The [`key`] of each name in the folder.
    keys: HashSet<u64>,
    /// The folder's stat when it was listed, if that was settled.
    stat: Option<Stat>,
    /// The round in which `state` was found.
    round: Round,
    state: ListingState,
    /// How many names were let through since the listing became outdated.
    let_through: usize,
}

#[derive(Clone, Copy, Default)]
enum ListingState {
    #[default]
    NoFolder,
    Current,
    /// The folder has changed since it was listed, or was never listed.
    Outdated(Stat),
    Unreadable,
}

/// One part of a name such as `sys/types.h`.
struct NamePart {
    /// `None` where a listing cannot rule the part out.
    key: Option<u64>,
    /// The part as a path of its own, if it is not the last.
    subfolder: Option<FileId>,
}

impl FolderSearch {
    /// The positions of those `folders` in which `name` leads to something that `counts`.
    pub fn find(
        &mut self,
        files: &mut StatCache,
        folders: FoldersId,
        name: FileId,
        counts: fn(FileType) -> bool,
    ) -> Positions {
        let name = files.text(name).to_owned();
        let parts = parts_of(files, &name);
        let mut found = Positions::new();
        for position in 0..files.state.folders(folders).len() {
            let folder = files.state.folders(folders)[position];
            if self.may_hold(files, folder, &parts) {
                let file = files.id_below(folder, &name);
                if files
                    .target(file)
                    .is_some_and(|entry| counts(entry.file_type))
                {
                    found.push(position as u32);
                }
            }
        }
        found
    }

    fn may_hold(&mut self, files: &mut StatCache, mut folder: FileId, parts: &[NamePart]) -> bool {
        for part in parts {
            let listing = self.listings.entry(folder).or_default();
            if !listing.may_have(files, folder, part.key) {
                return false;
            }
            if let Some(name) = part.subfolder {
                folder = *self.subfolders.entry((folder, name)).or_insert_with(|| {
                    let name = files.text(name).to_owned();
                    files.id_below(folder, &name)
                });
            }
        }
        true
    }
}

impl Listing {
    fn may_have(&mut self, files: &mut StatCache, folder: FileId, key: Option<u64>) -> bool {
        if self.round != files.round() {
            self.round = files.round();
            self.state = match files.target(folder) {
                Some(entry) if entry.file_type != FileType::Folder => ListingState::NoFolder,
                Some(entry) if Some(entry.stat) == self.stat => ListingState::Current,
                Some(entry) => ListingState::Outdated(entry.stat),
                None => ListingState::NoFolder,
            };
        }
        // A big folder that every action writes in must not be listed again after each of them.
        // That happens only once looking at single paths has cost as much.
        if let ListingState::Outdated(stat) = self.state {
            self.let_through += 1;
            if self.let_through * NAMES_PER_STAT > self.keys.len() {
                self.list(files, folder, stat);
            }
        }
        match self.state {
            ListingState::NoFolder => false,
            ListingState::Current => key.is_none_or(|key| self.keys.contains(&key)),
            ListingState::Outdated(_) | ListingState::Unreadable => true,
        }
    }

    fn list(&mut self, files: &StatCache, folder: FileId, stat: Stat) {
        let is_settled = stat.settles() <= Time::now();
        self.keys.clear();
        self.stat = None;
        self.let_through = 0;
        self.state = ListingState::Unreadable;
        let Ok(entries) = fs::read_dir(files.location(folder)) else {
            return;
        };
        for entry in entries {
            let Ok(entry) = entry else {
                return;
            };
            self.keys.insert(key(entry.file_name().as_encoded_bytes()));
        }
        self.state = ListingState::Current;
        if is_settled {
            self.stat = Some(stat);
        }
    }
}

fn parts_of(files: &mut StatCache, name: &str) -> Vec<NamePart> {
    let mut parts = Vec::new();
    let mut texts = name.split('/').peekable();
    while let Some(text) = texts.next() {
        let mut part = NamePart {
            key: None,
            subfolder: None,
        };
        // No listing has `..`, and a file system may take other letters for those outside ASCII.
        if text != ".." && text.is_ascii() && !text.contains('\0') {
            part.key = Some(key(text.as_bytes()));
        }
        if texts.peek().is_some() {
            part.subfolder = Some(files.state.paths.id(text));
        }
        parts.push(part);
    }
    parts
}

/// A hash that ignores letter case, as some file systems do.
fn key(name: &[u8]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(&name.to_ascii_lowercase());
    hasher.finish()
}
