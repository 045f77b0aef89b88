//! Copies a part of this machine's file system into the tree that a worker gets.
//!
//! Each file keeps its absolute path, and each link on the way to it stays a link. So the command
//! line needs no change, and the paths in the outputs are those of a run here.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use llvm_components_pipeline::FileKind;
use llvm_components_remote::{Blob, Digest, Tree};
use parking_lot::Mutex;

/// This is Linux's limit too.
const MAX_LINKS: usize = 40;

/// The server's digest of each file that has been sent. A tool takes a second to hash.
#[derive(Default)]
pub(super) struct DigestCache(Mutex<HashMap<Version, Slot>>);

/// Whoever comes first hashes the file, and the others wait.
type Slot = Arc<Mutex<Option<Digest>>>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Version {
    /// A file with this content, as the executor knows it.
    Content([u8; 16]),
    /// A file of the system's, which does not change during a build.
    At(PathBuf),
}

/// Hashes what is read through it.
struct HashingReader {
    file: File,
    hasher: blake3::Hasher,
}

impl Read for HashingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}

impl DigestCache {
    fn of(&self, path: &Path, version: Version) -> io::Result<Digest> {
        let slot = self.0.lock().entry(version.clone()).or_default().clone();
        let mut slot = slot.lock();
        if let Some(digest) = &*slot {
            return Ok(digest.clone());
        }
        let mut reader = HashingReader {
            file: File::open(path)?,
            hasher: blake3::Hasher::new(),
        };
        let digest = Digest::of_reader(&mut reader)?;
        if let Version::Content(expected) = version
            && !reader.hasher.finalize().as_bytes().starts_with(&expected)
        {
            let problem = format!("{} has just changed", path.display());
            return Err(io::Error::other(problem));
        }
        Ok(slot.insert(digest).clone())
    }
}

pub(super) struct InputRoot<'a> {
    pub tree: Tree,
    digests: &'a DigestCache,
    /// Where each folder that has been added really is.
    folders: HashMap<PathBuf, PathBuf>,
    /// The real path of each file, folder and link in the tree.
    pub places: HashSet<PathBuf>,
}

impl<'a> InputRoot<'a> {
    pub fn new(digests: &'a DigestCache) -> Self {
        Self {
            tree: Tree::default(),
            digests,
            folders: HashMap::new(),
            places: HashSet::new(),
        }
    }

    /// Adds a file that the executor has looked at.
    pub fn add_known_file(
        &mut self,
        path: &Path,
        kind: FileKind,
        content: [u8; 16],
    ) -> io::Result<()> {
        let real = self.follow(path, 0)?;
        if self.places.insert(real.clone()) {
            let digest = self.digests.of(&real, Version::Content(content))?;
            let blob = Blob::in_file(real.clone(), digest);
            self.tree
                .add_file(text_of(&real)?, blob, kind == FileKind::Program);
        }
        Ok(())
    }

    /// Adds a folder with an empty stand-in for each thing in it that is not there yet. Call this
    /// last.
    pub fn add_listing(&mut self, folder: &Path) -> io::Result<()> {
        let real = self.add_folder(folder)?;
        for entry in fs::read_dir(&real)?.flatten() {
            let path = entry.path();
            if !self.places.insert(path.clone()) {
                continue;
            }
            if entry.file_type()?.is_dir() {
                self.tree.add_folder(text_of(&path)?);
            } else {
                self.tree
                    .add_file(text_of(&path)?, Blob::new(Vec::new()), false);
            }
        }
        Ok(())
    }

    /// Adds a program or another file of the system's, if it exists.
    pub fn add_system_file(&mut self, path: &Path) -> io::Result<()> {
        if path.is_file() {
            let real = self.follow(path, 0)?;
            if self.places.insert(real.clone()) {
                self.add_copy(&real, &real)?;
            }
        }
        Ok(())
    }

    /// Adds a program of the system's at another place, which has no link on the way to it.
    pub fn add_copy(&mut self, program: &Path, place: &Path) -> io::Result<()> {
        let digest = self.digests.of(program, Version::At(program.to_owned()))?;
        self.tree.add_file(
            text_of(place)?,
            Blob::in_file(program.to_owned(), digest),
            true,
        );
        Ok(())
    }

    /// Adds a file that need not exist here, in a folder that is added as far as it exists.
    pub fn add_bytes(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let real = self.follow(path, 0)?;
        self.tree
            .add_file(text_of(&real)?, Blob::new(bytes.to_vec()), false);
        self.places.insert(real);
        Ok(())
    }

    /// Adds a folder without its files, and returns where it really is.
    pub fn add_folder(&mut self, path: &Path) -> io::Result<PathBuf> {
        self.enter(path, 0)
    }

    fn enter(&mut self, folder: &Path, links: usize) -> io::Result<PathBuf> {
        if let Some(real) = self.folders.get(folder) {
            return Ok(real.clone());
        }
        let real = self.follow(folder, links)?;
        self.tree.add_folder(text_of(&real)?);
        self.places.insert(real.clone());
        self.folders.insert(folder.to_owned(), real.clone());
        Ok(real)
    }

    /// Adds the folders and links on the way to an absolute path, and returns where it leads.
    pub fn follow(&mut self, path: &Path, links: usize) -> io::Result<PathBuf> {
        let mut components = path.components();
        let Some(last @ (Component::Normal(_) | Component::ParentDir)) = components.next_back()
        else {
            return Ok(path.to_owned());
        };
        let folder = self.enter(components.as_path(), links)?;
        if last == Component::ParentDir {
            return Ok(folder.parent().unwrap_or(&folder).to_owned());
        }
        let place = folder.join(last);
        let Ok(target) = fs::read_link(&place) else {
            return Ok(place);
        };
        if links >= MAX_LINKS {
            let problem = format!("{} is in a loop of links", place.display());
            return Err(io::Error::other(problem));
        }
        let mut relative = PathBuf::new();
        if target.is_absolute() {
            relative.extend(folder.ancestors().skip(1).map(|_| Component::ParentDir));
        }
        relative.push(target.strip_prefix("/").unwrap_or(&target));
        self.tree
            .add_link(text_of(&place)?, text_of(&relative)?.to_owned());
        self.places.insert(place);
        self.follow(&folder.join(target), links + 1)
    }
}

pub(super) fn text_of(path: &Path) -> io::Result<&str> {
    let text = path.to_str();
    text.ok_or_else(|| io::Error::other(format!("{} is not UTF-8", path.display())))
}
