//! What each file holds now, and since when.
//!
//! A build goes in *rounds*, and a new one starts whenever an action ends. Within a round a file
//! is looked at once. It is hashed only if the state has no hash for its stamp.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Entry, FileType, Stamp, Time, in_parts};
use crate::paths::{self, FileId};
use crate::state::{Content, Digest, Hashed, LookupId, State};

/// A longer chain of links is taken for a loop.
const MAX_LINKS: usize = 40;

/// Fewer files than this are not worth sorting out for other threads.
const MANY: usize = 500;

/// One look at a path. A link is not followed.
#[derive(Clone, Copy)]
struct Look {
    entry: Option<Entry>,
    /// That of a regular file, once something has asked for it.
    digest: Option<Digest>,
    /// The path has been as it is now at least since then.
    since: Time,
    /// When the look was taken.
    taken: Time,
    round: u32,
}

impl Look {
    fn is_settled(&self) -> bool {
        self.entry
            .is_none_or(|entry| entry.stamp.settles() <= self.taken)
    }
}

/// What a link holds. Where it leads is tracked as a file of its own.
struct Link {
    text: PathBuf,
    target: FileId,
}

/// The files of one build: what earlier builds knew of them, and the looks that this one took.
pub(crate) struct Files {
    pub state: State,
    root: PathBuf,
    root_text: String,
    looks: Vec<Option<Look>>,
    links: HashMap<FileId, Link>,
    round: u32,
    /// A look from a round before this one is taken again when it is needed.
    oldest_valid_round: u32,
}

impl Files {
    /// `root` is absolute.
    pub fn new(root: &Path, state: State) -> Self {
        Self {
            state,
            root: root.to_owned(),
            root_text: paths::joined("", &paths::text_of(root)),
            looks: Vec::new(),
            links: HashMap::default(),
            round: 0,
            oldest_valid_round: 0,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn text(&self, file: FileId) -> &str {
        self.state.paths.text(file)
    }

    pub fn location(&self, file: FileId) -> PathBuf {
        self.root.join(paths::path_of(self.text(file)))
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

    pub fn round(&self) -> u32 {
        self.round
    }

    /// Call this when anything may have changed.
    pub fn start_round(&mut self) {
        self.round += 1;
        self.oldest_valid_round = self.round;
    }

    /// Starts a round in which every earlier look stands, except those that a build is likely to
    /// have outdated: of folders, and of files that were too new to be settled.
    pub fn start_closing_round(&mut self) {
        self.start_round();
        let mut doubtful = Vec::new();
        for (file, look) in self.all_looks() {
            let is_folder = look.entry.map(|entry| entry.file_type) == Some(FileType::Folder);
            if is_folder || !look.is_settled() {
                doubtful.push(file);
            }
        }
        self.look_at_all(&doubtful);
        self.oldest_valid_round = 0;
    }

    /// Whether each stamp that was taken would show any later edit.
    pub fn are_all_settled(&self) -> bool {
        self.all_looks().all(|(_, look)| look.is_settled())
    }

    /// The last stamp of every path that was looked at.
    pub fn all_stamps(&self) -> impl Iterator<Item = (&str, Option<Stamp>)> {
        self.all_looks()
            .map(|(file, look)| (self.text(file), look.entry.map(|entry| entry.stamp)))
    }

    fn all_looks(&self) -> impl Iterator<Item = (FileId, &Look)> {
        let numbered = self.looks.iter().zip(0..);
        numbered.filter_map(|(look, number)| Some((FileId(number), look.as_ref()?)))
    }

    /// Takes the looks that would otherwise be taken one by one, on several threads.
    pub fn look_at_all(&mut self, files: &[FileId]) {
        if files.len() < MANY {
            for &file in files {
                self.look(file);
            }
            return;
        }
        // Working in batches bounds the memory that results wait in.
        for batch in files.chunks(16_384) {
            let mut due = batch.to_vec();
            due.retain(|&file| self.valid_look(file).is_none());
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

    /// What is at the path itself. A link counts even if it leads nowhere.
    pub fn entry(&mut self, file: FileId) -> Option<Entry> {
        self.look(file).entry
    }

    /// What the path leads to, through any links.
    pub fn target(&mut self, file: FileId) -> Option<Entry> {
        let mut last = None;
        self.follow(file, |look| last = look.entry);
        last.filter(|entry| entry.file_type != FileType::Link)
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
            latest = latest.max(look.entry.map(|entry| entry.stamp.modified));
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
        let Some(entry) = look.entry else {
            return Content::Absent;
        };
        match entry.file_type {
            FileType::Folder | FileType::Special => Content::Opaque,
            FileType::File | FileType::Program => {
                if let Some(digest) = look.digest {
                    return Content::Bytes(digest);
                }
                let digest = self.hash(file, entry.stamp, look.is_settled());
                self.looks[file.index()] = Some(Look {
                    digest: Some(digest),
                    ..look
                });
                Content::Bytes(digest)
            }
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
            visit(&look);
            if look.entry.map(|entry| entry.file_type) != Some(FileType::Link) {
                return;
            }
            match self.links.get(&file) {
                Some(link) => file = link.target,
                None => return,
            }
        }
    }

    fn last_look(&self, file: FileId) -> Option<&Look> {
        self.looks.get(file.index())?.as_ref()
    }

    fn valid_look(&self, file: FileId) -> Option<&Look> {
        self.last_look(file)
            .filter(|look| look.round >= self.oldest_valid_round)
    }

    fn look(&mut self, file: FileId) -> Look {
        if let Some(look) = self.valid_look(file) {
            return *look;
        }
        let taken = Time::now();
        let entry = Entry::at(&self.location(file));
        self.take_in(file, entry, taken)
    }

    fn take_in(&mut self, file: FileId, entry: Option<Entry>, taken: Time) -> Look {
        let before = self.last_look(file).copied();
        let mut look = Look {
            entry,
            digest: None,
            since: Time::default(),
            taken,
            round: self.round,
        };
        match before {
            Some(before) if before.entry == entry && before.is_settled() => {
                look.digest = before.digest;
                look.since = before.since;
            }
            _ => {
                if let Some(Entry { file_type, stamp }) = entry {
                    if file_type == FileType::Link {
                        self.read_link(file);
                    }
                    // While a stamp is not settled, only the content can show a further edit.
                    let was_hashed = before.is_some_and(|before| before.digest.is_some());
                    if file_type.is_regular() && (was_hashed || !look.is_settled()) {
                        look.digest = Some(self.hash(file, stamp, look.is_settled()));
                    }
                }
                look.since = unchanged_since(before, &look);
            }
        }
        if self.looks.len() <= file.index() {
            self.looks.resize(self.state.paths.len(), None);
        }
        self.looks[file.index()] = Some(look);
        look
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

    fn hash(&mut self, file: FileId, stamp: Stamp, is_settled: bool) -> Digest {
        if let Some(hashed) = self.state.hashed(file)
            && hashed.stamp == stamp
        {
            return hashed.digest;
        }
        let digest = File::open(self.location(file)).and_then(Digest::of_file);
        let Ok(digest) = digest else {
            // A file that cannot be read, such as a program that may only be run, counts by its
            // stamp.
            return Digest::of(&stamp.changed.0.to_le_bytes());
        };
        if is_settled {
            self.state.set_hashed(file, Hashed { stamp, digest });
        }
        digest
    }
}

/// The time since which a path is known to have been as `look` shows it.
fn unchanged_since(before: Option<Look>, look: &Look) -> Time {
    let Some(before) = before else {
        return match look.entry {
            Some(entry) => entry.stamp.settles().min(look.taken),
            None => Time::default(),
        };
    };
    if before.entry == look.entry && before.digest == look.digest {
        return before.since;
    }
    match look.entry {
        Some(entry) if entry.stamp.changed > before.taken => entry.stamp.settles().min(look.taken),
        // The file's own times do not date this change. It was removed, or a link or a folder
        // above it was swapped, so that the path now leads to another old file.
        _ => look.taken,
    }
}
