//! What each file holds now, and since when.
//!
//! A build goes in *rounds*, and a new one starts whenever an action ends. Within a round a file
//! is looked at once. It is hashed only if the state has no hash for its stamp.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Entry, FileType, Look, Place, Round, Stamp, Time, Writing, in_parts};
use crate::paths::{self, FileId};
use crate::state::{Content, Digest, LookupId, State};

/// A longer chain of links is taken for a loop.
const MAX_LINKS: usize = 40;

/// Fewer files than this are not worth sorting out for other threads.
const MANY: usize = 500;

/// What a link holds. Where it leads is tracked as a file of its own.
struct Link {
    text: PathBuf,
    target: FileId,
}

/// The files of one build: what earlier builds knew of them, and the looks that this one took.
pub(crate) struct Files {
    pub state: State,
    pub place: Place,
    root: PathBuf,
    root_text: String,
    links: HashMap<FileId, Link>,
    /// When each round began. The last is the current one.
    rounds_begun: Vec<Time>,
    /// A look from a round before this one is taken again when it is needed.
    oldest_valid_round: Round,
}

impl Files {
    /// `root` is absolute.
    pub fn new(root: &Path, state: State) -> Self {
        Self {
            state,
            place: Place::of(root),
            root: root.to_owned(),
            root_text: paths::joined("", &paths::text_of(root)),
            links: HashMap::default(),
            rounds_begun: vec![Time::now()],
            oldest_valid_round: Round::FIRST,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn text(&self, file: FileId) -> &str {
        self.state.paths.text(file)
    }

    pub fn location(&self, file: FileId) -> PathBuf {
        paths::below(&self.root, self.text(file))
    }

    /// The file at `path` as seen from `folder`. One below the root is spelt from there.
    pub fn id_in(&mut self, folder: &str, path: &str) -> FileId {
        let text = paths::joined(folder, path);
        let from_root = match text.strip_prefix(&self.root_text) {
            Some("") => ".",
            Some(rest) if rest.starts_with('/') => &rest[1..],
            _ => &text,
        };
        self.state.paths.id(from_root)
    }

    /// The file at `path` as seen from a known folder.
    pub fn id_below(&mut self, folder: FileId, path: &str) -> FileId {
        let folder = self.text(folder).to_owned();
        self.id_in(&folder, path)
    }

    pub fn folder_of(&mut self, file: FileId) -> FileId {
        let (folder, _) = paths::split(self.text(file));
        let folder = folder.to_owned();
        self.id_in("", &folder)
    }

    /// The files that a lookup found.
    pub fn found_by(&mut self, id: LookupId) -> Vec<FileId> {
        let positions = self.state.lookup(id).found.clone();
        let found = positions.into_iter().map(|at| self.candidate(id, at));
        found.collect()
    }

    /// Where a lookup's name would be in the folder at a position of its list.
    pub fn candidate(&mut self, id: LookupId, position: u32) -> FileId {
        let lookup = self.state.lookup(id);
        let folder = self.state.folders(lookup.folders)[position as usize];
        let name = self.text(lookup.name).to_owned();
        self.id_below(folder, &name)
    }

    pub fn round(&self) -> Round {
        Round(self.rounds_begun.len() as u32)
    }

    /// Call this when anything may have changed.
    pub fn start_round(&mut self) {
        self.rounds_begun.push(Time::now());
        self.oldest_valid_round = self.round();
    }

    /// Starts a round in which every earlier look stands, except those that a build is likely to
    /// have outdated: of folders, and of files that were too new to be settled.
    pub fn start_closing_round(&mut self) {
        self.start_round();
        let mut doubtful = Vec::new();
        for (file, look) in self.all_looks() {
            let is_folder = look.file_type == Some(FileType::Folder);
            if is_folder || !look.is_settled {
                doubtful.push(file);
            }
        }
        self.look_at_all(&doubtful);
        self.oldest_valid_round = Round::FIRST;
    }

    /// Whether each stamp that was taken would show any later edit.
    pub fn are_all_settled(&self) -> bool {
        self.all_looks().all(|(_, look)| look.is_settled)
    }

    /// Every path that this build has looked at.
    pub fn all_looked_at(&self) -> Vec<FileId> {
        self.all_looks().map(|(file, _)| file).collect()
    }

    /// The stamp in the last look at a path.
    pub fn last_stamp(&self, file: FileId) -> Option<Stamp> {
        Some(self.state.looks[file.index()].entry()?.stamp)
    }

    fn all_looks(&self) -> impl Iterator<Item = (FileId, &Look)> {
        let numbered = (0..).map(FileId).zip(&self.state.looks);
        numbered.filter(|(_, look)| look.is_of_this_build())
    }

    /// Takes the looks that would otherwise be taken one by one, on several threads.
    pub fn look_at_all(&mut self, files: &[FileId]) {
        if files.len() < MANY {
            for &file in files {
                self.ensure_look(file);
            }
            return;
        }
        // Working in batches bounds the memory that results wait in.
        for batch in files.chunks(16_384) {
            let mut due = batch.to_vec();
            due.retain(|&file| !self.has_valid_look(file));
            let taken = Time::now();
            let parts = in_parts(&due, |part| {
                let entries = part.iter().map(|&file| Entry::at(&self.location(file)));
                entries.collect::<Vec<_>>()
            });
            for (file, entry) in due.into_iter().zip(parts.into_iter().flatten()) {
                self.take_in(file, entry, taken);
            }
        }
    }

    /// Looks at the files that earlier builds hashed, one after another, until `is_enough`.
    pub fn look_ahead(&mut self, is_enough: impl Fn() -> bool) {
        for number in 0..self.state.looks.len() {
            if is_enough() {
                return;
            }
            if self.state.looks[number].digest.is_some() {
                self.ensure_look(FileId(number as u32));
            }
        }
    }

    /// What is at the path itself. A link counts even if it leads nowhere.
    pub fn entry(&mut self, file: FileId) -> Option<Entry> {
        self.look(file).entry()
    }

    /// What the path leads to, through any links.
    pub fn target(&mut self, file: FileId) -> Option<Entry> {
        let mut last = None;
        self.follow(file, |look| last = look.entry());
        last.filter(|entry| entry.file_type != FileType::Link)
    }

    /// The last path of a chain of links. That of any other file is its own.
    pub fn end_of_links(&mut self, mut file: FileId) -> FileId {
        for _ in 0..MAX_LINKS {
            if self.look(file).file_type != Some(FileType::Link) {
                break;
            }
            match self.links.get(&file) {
                Some(link) => file = link.target,
                None => break,
            }
        }
        file
    }

    /// The last writing of what the path leads to.
    pub fn writing(&mut self, file: FileId) -> Writing {
        let mut last = Writing::default();
        self.follow(file, |look| last = Writing::of(look));
        last
    }

    /// Whether the path leads to a file that can be read.
    pub fn is_regular(&mut self, file: FileId) -> bool {
        self.target(file)
            .is_some_and(|entry| entry.file_type.is_regular())
    }

    /// The latest mtime of the path and of what it leads to.
    pub fn modified(&mut self, file: FileId) -> Option<Time> {
        let mut latest = None;
        self.follow(file, |look| {
            latest = latest.max(look.entry().map(|entry| entry.stamp.modified));
        });
        latest
    }

    /// The path and what it leads to have been as they are now at least since then.
    pub fn since(&mut self, file: FileId) -> Time {
        let mut latest = Time::default();
        self.follow(file, |look| latest = latest.max(look.since));
        latest
    }

    /// A link's content is its text together with the content of what it leads to.
    pub fn content(&mut self, file: FileId) -> Content {
        self.content_within(file, MAX_LINKS)
    }

    fn content_within(&mut self, file: FileId, links_left: usize) -> Content {
        let look = self.look(file);
        if let Some(digest) = look.digest {
            return Content::Bytes(digest);
        }
        let Some(file_type) = look.file_type else {
            return Content::Absent;
        };
        match file_type {
            FileType::Folder | FileType::Special => Content::Opaque,
            FileType::File | FileType::Program => Content::Bytes(self.hash(file)),
            FileType::Link => {
                let Some(link) = self.links.get(&file) else {
                    return Content::Absent;
                };
                if links_left == 0 {
                    return Content::Absent;
                }
                let mut bytes = link.text.as_os_str().as_encoded_bytes().to_vec();
                let target = self.content_within(link.target, links_left - 1);
                bytes.extend(target.to_bytes());
                Content::Bytes(Digest::of(&bytes))
            }
        }
    }

    /// Visits the look at `file`, and that at each further step while it is a link.
    fn follow(&mut self, mut file: FileId, mut visit: impl FnMut(&Look)) {
        for _ in 0..=MAX_LINKS {
            let look = self.look(file);
            visit(look);
            if look.file_type != Some(FileType::Link) {
                return;
            }
            match self.links.get(&file) {
                Some(link) => file = link.target,
                None => return,
            }
        }
    }

    fn has_valid_look(&self, file: FileId) -> bool {
        let look = self.state.looks.get(file.index());
        look.is_some_and(|look| look.round >= self.oldest_valid_round)
    }

    fn ensure_look(&mut self, file: FileId) {
        if !self.has_valid_look(file) {
            self.look_again(file);
        }
    }

    /// Call this when one file is known to have changed.
    pub fn look_again(&mut self, file: FileId) {
        let taken = Time::now();
        let entry = Entry::at(&self.location(file));
        self.take_in(file, entry, taken);
    }

    fn look(&mut self, file: FileId) -> &Look {
        self.ensure_look(file);
        &self.state.looks[file.index()]
    }

    fn take_in(&mut self, file: FileId, entry: Option<Entry>, taken: Time) {
        let stamp = entry.map(|entry| entry.stamp).unwrap_or_default();
        let mut look = Look {
            file_type: entry.map(|entry| entry.file_type),
            stamp,
            digest: None,
            is_settled: stamp.settles() <= taken,
            since: stamp.settles().min(taken),
            round: self.round(),
        };
        let before = *self.state.look_mut(file);
        let is_regular = look.file_type.is_some_and(FileType::is_regular);
        if is_regular && before.is_settled && before.stamp == stamp {
            look.digest = before.digest;
        }
        *self.state.look_mut(file) = look;
        if look.file_type == Some(FileType::Link) {
            self.read_link(file);
        }
        // While a stamp is not settled, only the content can show a further edit.
        let was_unsettled = before.is_of_this_build() && !before.is_settled;
        if is_regular && look.digest.is_none() && (was_unsettled || !look.is_settled) {
            look.digest = Some(self.hash(file));
        }
        if before.is_of_this_build() {
            self.state.look_mut(file).since = self.unchanged_since(&before, &look, taken);
        }
    }

    /// The time since which a path that was looked at before is known to have been as it is now.
    fn unchanged_since(&self, before: &Look, now: &Look, taken: Time) -> Time {
        if before.entry() == now.entry() && before.digest == now.digest {
            return before.since;
        }
        // The round after that of the earlier look has this index.
        let earlier_round_ended = self.rounds_begun.get(before.round.0 as usize);
        let is_same_file = before.stamp.inode == now.stamp.inode && before.stamp != now.stamp;
        if is_same_file || earlier_round_ended.is_some_and(|&end| now.stamp.changed > end) {
            return now.since;
        }
        // The file's own times do not date this change. It was removed, or a link or a folder above
        // it was swapped, so that the path now leads to another old file.
        taken
    }

    fn read_link(&mut self, file: FileId) {
        self.links.remove(&file);
        let Ok(text) = fs::read_link(self.location(file)) else {
            return;
        };
        let folder = self.folder_of(file);
        let target = self.id_below(folder, &paths::text_of(&text));
        self.links.insert(file, Link { text, target });
    }

    /// Hashes a regular file that has just been looked at.
    fn hash(&mut self, file: FileId) -> Digest {
        let digest = match self.state.look_mut(file).stamp.size {
            0 => Ok(Digest::of(b"")),
            _ => crate::host::open_quietly(&self.location(file)).and_then(Digest::of_file),
        };
        let look = self.state.look_mut(file);
        // A file that cannot be read, such as a program that may only be run, counts by its stamp.
        let digest = digest.unwrap_or_else(|_| Digest::of(&look.stamp.changed.0.to_le_bytes()));
        look.digest = Some(digest);
        self.state.log_hash(file);
        digest
    }
}
