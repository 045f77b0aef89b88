//! Finds which of some folders hold a file of some name.
//!
//! A compile may search hundreds of folders for a thousand names. So each folder is listed once,
//! and the listing serves as a filter: only a name that passes it is looked at.

use std::fs;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::{FileType, Files, Round, Stamp, Time};
use crate::paths::FileId;
use crate::state::{FoldersId, Positions};

/// Looking at one path costs about as much as listing this many names.
const NAMES_PER_LOOK: usize = 4;

#[derive(Default)]
pub(crate) struct Searcher {
    listings: HashMap<FileId, Listing>,
    /// The path of a subfolder, by its folder and its name.
    subfolders: HashMap<(FileId, FileId), FileId>,
}

#[derive(Default)]
struct Listing {
    /// The [`key`] of each name in the folder.
    keys: HashSet<u64>,
    /// The folder's stamp when it was listed, if that was settled.
    stamp: Option<Stamp>,
    /// The round in which `standing` was found.
    round: Round,
    standing: Standing,
    /// How many names were let through since the listing became outdated.
    let_through: usize,
}

#[derive(Clone, Copy, Default)]
enum Standing {
    #[default]
    NoFolder,
    Current,
    /// The folder has changed since it was listed, or was never listed.
    Outdated(Stamp),
    Unreadable,
}

/// One part of a name such as `sys/types.h`.
struct Part {
    /// `None` where a listing cannot rule the part out.
    key: Option<u64>,
    /// The part as a path of its own, if it is not the last.
    subfolder: Option<FileId>,
}

impl Searcher {
    /// The positions of those `folders` in which `name` leads to something that `counts`.
    pub fn find(
        &mut self,
        files: &mut Files,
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

    fn may_hold(&mut self, files: &mut Files, mut folder: FileId, parts: &[Part]) -> bool {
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
    fn may_have(&mut self, files: &mut Files, folder: FileId, key: Option<u64>) -> bool {
        if self.round != files.round() {
            self.round = files.round();
            self.standing = match files.target(folder) {
                Some(entry) if entry.file_type != FileType::Folder => Standing::NoFolder,
                Some(entry) if Some(entry.stamp) == self.stamp => Standing::Current,
                Some(entry) => Standing::Outdated(entry.stamp),
                None => Standing::NoFolder,
            };
        }
        // A big folder that every action writes in must not be listed again after each of them.
        // That happens only once looking at single paths has cost as much.
        if let Standing::Outdated(stamp) = self.standing {
            self.let_through += 1;
            if self.let_through * NAMES_PER_LOOK > self.keys.len() {
                self.list(files, folder, stamp);
            }
        }
        match self.standing {
            Standing::NoFolder => false,
            Standing::Current => key.is_none_or(|key| self.keys.contains(&key)),
            Standing::Outdated(_) | Standing::Unreadable => true,
        }
    }

    fn list(&mut self, files: &Files, folder: FileId, stamp: Stamp) {
        let is_settled = stamp.settles() <= Time::now();
        self.keys.clear();
        self.stamp = None;
        self.let_through = 0;
        self.standing = Standing::Unreadable;
        let Ok(entries) = fs::read_dir(files.location(folder)) else {
            return;
        };
        for entry in entries {
            let Ok(entry) = entry else {
                return;
            };
            self.keys.insert(key(entry.file_name().as_encoded_bytes()));
        }
        self.standing = Standing::Current;
        if is_settled {
            self.stamp = Some(stamp);
        }
    }
}

fn parts_of(files: &mut Files, name: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut texts = name.split('/').peekable();
    while let Some(text) = texts.next() {
        let mut part = Part {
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
