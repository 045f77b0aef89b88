//! What each file holds now, and since when.
//!
//! A build goes in *rounds*, and a new one starts whenever an action ends. Within a round a file
//! gets one `stat`. It is hashed only if the state has no hash for its stat.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::file_state::{FileState, Round, Writing};
use super::schema::LookupId;
use super::state::State;
use crate::fs::{
    CHUNK, Content, Digest, Entry, FileId, FileType, RootPaths, Stat, Time, below, in_chunks,
    joined, split, text_of,
};

/// A longer chain of links is taken for a loop.
const MAX_LINKS: usize = 40;

/// What a link holds. Where it leads is tracked as a file of its own.
struct Link {
    text: PathBuf,
    target: FileId,
}

/// The files of one build: what earlier builds knew of them, and what this one has found.
pub(crate) struct StatCache {
    pub state: State,
    pub root_paths: RootPaths,
    root: PathBuf,
    links: HashMap<FileId, Link>,
    /// When each round began. The last is the current one.
    rounds_begun: Vec<Time>,
    /// A file whose state is from a round before this one gets another `stat` when it is needed.
    oldest_valid_round: Round,
}

impl StatCache {
    /// `root` is absolute.
    pub fn new(root: &Path, state: State) -> Self {
        Self {
            state,
            root_paths: RootPaths::of(root),
            root: root.to_owned(),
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
        below(&self.root, self.text(file))
    }

    /// The file at `path` as seen from `folder`. One below the root is spelt from there.
    pub fn id_in(&mut self, folder: &str, path: &str) -> FileId {
        let text = joined(folder, path);
        self.state.paths.id(self.root_paths.spell_as_written(&text))
    }

    /// The file at `path` as seen from a known folder.
    pub fn id_below(&mut self, folder: FileId, path: &str) -> FileId {
        let folder = self.text(folder).to_owned();
        self.id_in(&folder, path)
    }

    pub fn folder_of(&mut self, file: FileId) -> FileId {
        let (folder, _) = split(self.text(file));
        let folder = folder.to_owned();
        self.id_in("", &folder)
    }

    /// Where a file is, with the links among its folders resolved. The file itself may be a link.
    pub fn real_location(&self, file: FileId) -> Option<PathBuf> {
        let location = self.location(file);
        let folder = llvm_components_support::real_path(location.parent()?).ok()?;
        Some(folder.join(location.file_name()?))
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

    /// Starts a round in which every earlier file state stands, except those that a build is likely
    /// to have outdated: of folders, and of files that were too new to be settled.
    pub fn start_closing_round(&mut self) {
        self.start_round();
        let mut doubtful = Vec::new();
        for (file, file_state) in self.all_states() {
            let is_folder = file_state.file_type == Some(FileType::Folder);
            if is_folder || !file_state.is_settled {
                doubtful.push(file);
            }
        }
        self.stat_all(&doubtful);
        self.oldest_valid_round = Round::FIRST;
    }

    /// Whether each stat that was taken would show any later edit.
    pub fn are_all_settled(&self) -> bool {
        self.all_states()
            .all(|(_, file_state)| file_state.is_settled)
    }

    /// Every path that this build has looked at.
    pub fn all_statted(&self) -> Vec<FileId> {
        self.all_states().map(|(file, _)| file).collect()
    }

    /// The last stat of a path.
    pub fn last_stat(&self, file: FileId) -> Option<Stat> {
        Some(self.state.file_states[file.index()].entry()?.stat)
    }

    fn all_states(&self) -> impl Iterator<Item = (FileId, &FileState)> {
        let numbered = (0..).map(FileId).zip(&self.state.file_states);
        numbered.filter(|(_, file_state)| file_state.is_of_this_build())
    }

    /// Stats files that would otherwise be done one by one, on several threads.
    pub fn stat_all(&mut self, files: &[FileId]) {
        if files.len() < CHUNK {
            for &file in files {
                self.ensure_stat(file);
            }
            return;
        }
        // Working in batches bounds the memory that results wait in.
        for batch in files.chunks(16_384) {
            let mut due = batch.to_vec();
            due.retain(|&file| !self.has_valid_state(file));
            let taken = Time::now();
            let parts = in_chunks(&due, |part| {
                let entries = part.iter().map(|&file| Entry::at(&self.location(file)));
                entries.collect::<Vec<_>>()
            });
            for (file, entry) in due.into_iter().zip(parts.into_iter().flatten()) {
                self.take_in(file, entry, taken);
            }
        }
    }

    /// Stats the files that earlier builds hashed, one after another, until `is_enough`.
    pub fn stat_ahead(&mut self, is_enough: impl Fn() -> bool) {
        for number in 0..self.state.file_states.len() {
            if is_enough() {
                return;
            }
            if self.state.file_states[number].digest.is_some() {
                self.ensure_stat(FileId(number as u32));
            }
        }
    }

    /// What is at the path itself. A link counts even if it leads nowhere.
    pub fn entry(&mut self, file: FileId) -> Option<Entry> {
        self.file_state(file).entry()
    }

    /// What the path leads to, through any links.
    pub fn target(&mut self, file: FileId) -> Option<Entry> {
        let mut last = None;
        self.follow(file, |file_state| last = file_state.entry());
        last.filter(|entry| entry.file_type != FileType::Link)
    }

    /// The last path of a chain of links. That of any other file is its own.
    pub fn end_of_links(&mut self, mut file: FileId) -> FileId {
        for _ in 0..MAX_LINKS {
            if self.file_state(file).file_type != Some(FileType::Link) {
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
        self.follow(file, |file_state| last = Writing::of(file_state));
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
        self.follow(file, |file_state| {
            latest = latest.max(file_state.entry().map(|entry| entry.stat.modified));
        });
        latest
    }

    /// The path and what it leads to have been as they are now at least since then.
    pub fn since(&mut self, file: FileId) -> Time {
        let mut latest = Time::default();
        self.follow(file, |file_state| latest = latest.max(file_state.since));
        latest
    }

    /// A link's content is its text together with the content of what it leads to.
    pub fn content(&mut self, file: FileId) -> Content {
        self.content_within(file, MAX_LINKS)
    }

    fn content_within(&mut self, file: FileId, links_left: usize) -> Content {
        let file_state = self.file_state(file);
        if let Some(digest) = file_state.digest {
            return Content::Bytes(digest);
        }
        let Some(file_type) = file_state.file_type else {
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

    /// Visits the state of `file`, and that of each further step while it is a link.
    fn follow(&mut self, mut file: FileId, mut visit: impl FnMut(&FileState)) {
        for _ in 0..=MAX_LINKS {
            let file_state = self.file_state(file);
            visit(file_state);
            if file_state.file_type != Some(FileType::Link) {
                return;
            }
            match self.links.get(&file) {
                Some(link) => file = link.target,
                None => return,
            }
        }
    }

    fn has_valid_state(&self, file: FileId) -> bool {
        let file_state = self.state.file_states.get(file.index());
        file_state.is_some_and(|file_state| file_state.round >= self.oldest_valid_round)
    }

    fn ensure_stat(&mut self, file: FileId) {
        if !self.has_valid_state(file) {
            self.stat_again(file);
        }
    }

    /// Call this when one file is known to have changed.
    pub fn stat_again(&mut self, file: FileId) {
        let taken = Time::now();
        let entry = Entry::at(&self.location(file));
        self.take_in(file, entry, taken);
    }

    fn file_state(&mut self, file: FileId) -> &FileState {
        self.ensure_stat(file);
        &self.state.file_states[file.index()]
    }

    fn take_in(&mut self, file: FileId, entry: Option<Entry>, taken: Time) {
        let stat = entry.map(|entry| entry.stat).unwrap_or_default();
        let mut file_state = FileState {
            file_type: entry.map(|entry| entry.file_type),
            stat,
            digest: None,
            is_settled: stat.settles() <= taken,
            since: stat.settles().min(taken),
            round: self.round(),
        };
        let before = *self.state.file_state_mut(file);
        let is_regular = file_state.file_type.is_some_and(FileType::is_regular);
        if is_regular && before.is_settled && before.stat == stat {
            file_state.digest = before.digest;
        }
        *self.state.file_state_mut(file) = file_state;
        if file_state.file_type == Some(FileType::Link) {
            self.read_link(file);
        }
        // While a stat is not settled, only the content can show a further edit.
        let was_unsettled = before.is_of_this_build() && !before.is_settled;
        if is_regular && file_state.digest.is_none() && (was_unsettled || !file_state.is_settled) {
            file_state.digest = Some(self.hash(file));
        }
        if before.is_of_this_build() {
            self.state.file_state_mut(file).since =
                self.unchanged_since(&before, &file_state, taken);
        }
    }

    /// The time since which a path that was looked at before is known to have been as it is now.
    fn unchanged_since(&self, before: &FileState, now: &FileState, taken: Time) -> Time {
        if before.entry() == now.entry() && before.digest == now.digest {
            return before.since;
        }
        // The round after that of the earlier state has this index.
        let earlier_round_ended = self.rounds_begun.get(before.round.0 as usize);
        let is_same_file = before.stat.inode == now.stat.inode && before.stat != now.stat;
        if is_same_file || earlier_round_ended.is_some_and(|&end| now.stat.changed > end) {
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
        let target = self.id_below(folder, &text_of(&text));
        self.links.insert(file, Link { text, target });
    }

    /// Hashes a regular file that has just been looked at.
    fn hash(&mut self, file: FileId) -> Digest {
        let digest = match self.state.file_state_mut(file).stat.size {
            0 => Ok(Digest::of(b"")),
            _ => crate::host::open_quietly(&self.location(file)).and_then(Digest::of_file),
        };
        let file_state = self.state.file_state_mut(file);
        // A file that cannot be read, such as a program that may only be run, counts by its stat.
        let digest =
            digest.unwrap_or_else(|_| Digest::of(&file_state.stat.changed.0.to_le_bytes()));
        file_state.digest = Some(digest);
        self.state.log_hash(file);
        digest
    }
}
