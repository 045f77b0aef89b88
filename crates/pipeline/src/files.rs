//! What each file holds now, hashed no more often than it must be.

use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::state::{Digest, FileId, Stamp, State, VersionId, digest_of};

/// The digest of a file that does not exist or cannot be read.
pub(crate) const ABSENT: Digest = [0; 16];

/// That of any folder. What is in one is not tracked.
pub(crate) const FOLDER: Digest = [1; 16];

/// Two edits this close can get the same timestamps. Linux's clock for files is coarser than 10 ms nowhere.
pub(crate) const TICK: Duration = Duration::from_millis(20);

/// The same for a file system that keeps whole seconds, or even ones.
const COARSE_TICK: Duration = Duration::from_secs(2);

const MAX_LINKS: usize = 40;

/// The time in nanoseconds, as in a [`Stamp`].
pub(crate) fn now() -> i64 {
    nanoseconds(SystemTime::now())
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .map_or(0, |since| since.as_nanos() as i64)
}

impl Stamp {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, nanoseconds);
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            (
                metadata
                    .ctime()
                    .saturating_mul(1_000_000_000)
                    .saturating_add(metadata.ctime_nsec()),
                metadata.ino(),
            )
        };
        #[cfg(not(unix))]
        let (changed, inode) = (modified, 0);
        Self {
            size: metadata.len(),
            modified,
            changed,
            inode,
        }
    }

    /// From when on any further edit shows in the stamp.
    pub(crate) fn settles(&self) -> i64 {
        let tick = if self.changed % 1_000_000_000 == 0 {
            COARSE_TICK
        } else {
            TICK
        };
        self.changed.saturating_add(tick.as_nanos() as i64)
    }
}

/// One look at a file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seen {
    pub digest: Digest,
    pub stamp: Stamp,
    /// The file has had this content at least since then.
    pub since: i64,
    /// That of a link itself, where `stamp` is also its target's. `None` if there is no such file.
    own_stamp: Option<Stamp>,
    is_settled: bool,
    epoch: u32,
}

pub(crate) struct Files {
    pub state: State,
    root: PathBuf,
    seen: Vec<Option<Seen>>,
    /// Looks from an earlier epoch are taken again.
    epoch: u32,
}

impl Files {
    pub fn new(root: &Path, state: State) -> Self {
        Self {
            state,
            root: root.to_owned(),
            seen: Vec::new(),
            epoch: 0,
        }
    }

    pub fn location(&self, file: FileId) -> PathBuf {
        self.root.join(&**self.state.path(file))
    }

    /// The last look at a file, or a first one.
    pub fn get(&mut self, file: FileId) -> Seen {
        match self.seen.get(file.0 as usize) {
            Some(Some(seen)) if seen.epoch >= self.epoch => *seen,
            _ => self.look(file),
        }
    }

    pub fn version(&mut self, file: FileId) -> VersionId {
        let digest = self.get(file).digest;
        self.state.version_id(file, digest)
    }

    pub fn look(&mut self, file: FileId) -> Seen {
        let time = now();
        self.take_in(
            file,
            self.location(file).symlink_metadata().ok().map(Kind::of),
            time,
            0,
        )
    }

    pub fn look_at_all(&mut self, files: &[FileId]) {
        let (time, paths) = (
            now(),
            files
                .iter()
                .map(|&file| &**self.state.path(file))
                .collect::<Vec<_>>(),
        );
        for (&file, kind) in files.iter().zip(kinds(&self.root, &paths)) {
            self.take_in(file, kind, time, 0);
        }
    }

    /// What `stat` said of each file that was looked at. `None` if one is so new that an edit might not show.
    pub fn all_stamps(&self) -> Option<Vec<(&crate::Word, Option<Stamp>)>> {
        let seen = (0..)
            .map(FileId)
            .zip(&self.seen)
            .filter_map(|(file, seen)| Some((file, (*seen)?)));
        seen.map(|(file, seen)| {
            seen.is_settled
                .then(|| (self.state.path(file), seen.own_stamp))
        })
        .collect()
    }

    /// After something ran that may have written anywhere.
    pub fn distrust_all(&mut self) {
        self.epoch += 1;
    }

    /// Gives content to a name that is no file.
    pub fn pretend(&mut self, file: FileId, digest: Digest, modified: i64) {
        let real = self.get(file);
        self.remember(
            file,
            Seen {
                digest,
                stamp: Stamp {
                    modified,
                    ..Stamp::default()
                },
                since: 0,
                epoch: u32::MAX,
                ..real
            },
        );
    }

    /// A new look, unless the name is no file.
    pub fn refresh(&mut self, file: FileId) -> Seen {
        match self.seen.get(file.0 as usize) {
            Some(Some(seen)) if seen.epoch == u32::MAX => *seen,
            _ => self.look(file),
        }
    }

    /// Hashes once more what was too new to go on record, so that the next build need not.
    pub fn settle(&mut self) {
        let unsettled = (0..)
            .map(FileId)
            .zip(&self.seen)
            .filter(|(_, seen)| seen.is_some_and(|seen| !seen.is_settled));
        let unsettled: Vec<FileId> = unsettled.map(|(file, _)| file).collect();
        if !unsettled.is_empty() {
            std::thread::sleep(TICK);
            self.look_at_all(&unsettled);
        }
    }

    fn take_in(&mut self, file: FileId, kind: Option<Kind>, time: i64, links: usize) -> Seen {
        let before = self.seen.get(file.0 as usize).copied().flatten();
        let (digest, stamp) = match kind {
            None => (ABSENT, Stamp::default()),
            Some(Kind::Other(stamp)) => (FOLDER, stamp),
            Some(Kind::File(stamp)) => (self.content(file, stamp, time), stamp),
            Some(Kind::Link(stamp)) => self
                .through_link(file, stamp, links)
                .unwrap_or((ABSENT, stamp)),
        };
        let is_same = before.filter(|before| {
            before.digest == digest && (before.stamp == stamp || digest == FOLDER)
        });
        let since = is_same.map_or(stamp.settles().min(now()), |before| before.since);
        let is_settled = !matches!(kind, Some(Kind::File(_))) || stamp.settles() <= time;
        self.remember(
            file,
            Seen {
                digest,
                stamp,
                since,
                own_stamp: kind.map(Kind::stamp),
                is_settled,
                epoch: self.epoch,
            },
        )
    }

    fn content(&mut self, file: FileId, stamp: Stamp, time: i64) -> Digest {
        if let Some((_, digest)) = self
            .state
            .hashed(file)
            .filter(|(recorded, _)| *recorded == stamp)
        {
            return digest;
        }
        let mut hasher = blake3::Hasher::new();
        let Ok(hasher) =
            File::open(self.location(file)).and_then(|opened| hasher.update_reader(opened))
        else {
            return ABSENT;
        };
        let digest = digest_of(hasher.finalize());
        if stamp.settles() <= time {
            self.state.set_hashed(file, stamp, digest);
        }
        digest
    }

    /// A link is its text and what that leads to, which is tracked as a file of its own.
    fn through_link(&mut self, file: FileId, own: Stamp, links: usize) -> Option<(Digest, Stamp)> {
        let text = fs::read_link(self.location(file))
            .ok()
            .filter(|_| links < MAX_LINKS)?;
        let target = self.state.id(Path::new(&**self.state.path(file))
            .parent()?
            .join(&text)
            .to_str()?);
        let time = now();
        let seen = self.take_in(
            target,
            self.location(target).symlink_metadata().ok().map(Kind::of),
            time,
            links + 1,
        );
        let hash = blake3::hash(&[text.as_os_str().as_encoded_bytes(), &seen.digest].concat());
        // A link that leads nowhere yet is still an output that was made.
        let stamp = Stamp {
            changed: own.changed.max(seen.stamp.changed),
            modified: own.modified.max(seen.stamp.modified),
            ..seen.stamp
        };
        Some((digest_of(hash), stamp))
    }

    fn remember(&mut self, file: FileId, seen: Seen) -> Seen {
        self.seen.resize(self.state.file_count(), None);
        *self.seen[file.0 as usize].insert(seen)
    }
}

#[derive(Clone, Copy)]
enum Kind {
    File(Stamp),
    Link(Stamp),
    /// A folder, or something like a device that must not be read.
    Other(Stamp),
}

impl Kind {
    fn stamp(self) -> Stamp {
        let (Self::File(stamp) | Self::Link(stamp) | Self::Other(stamp)) = self;
        stamp
    }

    fn of(metadata: Metadata) -> Self {
        let kind = if metadata.is_file() {
            Self::File
        } else if metadata.is_symlink() {
            Self::Link
        } else {
            Self::Other
        };
        kind(Stamp::of(&metadata))
    }
}

/// On several threads, since this is most of a build with nothing to do.
fn kinds(root: &Path, paths: &[&str]) -> Vec<Option<Kind>> {
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(8);
    let stat = |path: &&str| root.join(path).symlink_metadata().ok().map(Kind::of);
    std::thread::scope(|scope| {
        let parts = paths.chunks(paths.len().div_ceil(threads).max(500));
        let parts: Vec<_> = parts
            .map(|part| scope.spawn(move || part.iter().map(stat).collect::<Vec<_>>()))
            .collect();
        parts
            .into_iter()
            .flat_map(|part| {
                part.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}

/// Links are not followed.
pub(crate) fn stamps(root: &Path, paths: &[&str]) -> Vec<Option<Stamp>> {
    kinds(root, paths)
        .into_iter()
        .map(|kind| kind.map(Kind::stamp))
        .collect()
}
