//! Pairs the libraries of two output folders by their names, and compares each pair.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use llvm_components_symbols::{Reader, thin_members};

use crate::error::{Error, io_error};
use crate::{Difference, Library, libraries_in};

/// One name in two folders, or two files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The path inside the folders, or `OLD -> NEW` for two files.
    pub name: String,
    /// How the two sides differ.
    pub outcome: Outcome,
}

/// How the old side and the new one differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// They have the same bytes, or are links to the same name.
    Same,
    /// Only the new side has it. For a link, this has the name that it leads to.
    Added(Option<String>),
    /// Only the old side has it, with the same for a link.
    Removed(Option<String>),
    /// Both are links, which lead to these different names.
    Relinked([String; 2]),
    /// Their bytes differ. Their symbols and code may still be the same.
    Differs(Box<Difference>),
}

impl Outcome {
    /// Whether both sides have the same symbols and code.
    pub fn is_no_change(&self) -> bool {
        match self {
            Self::Same => true,
            Self::Differs(difference) => difference.is_empty(),
            _ => false,
        }
    }
}

/// A name, with its old path and its new one.
type Pair = (String, [PathBuf; 2]);

/// Compares two libraries, or [those of two folders](libraries_in) in the order of their names.
/// Only files whose bytes differ are disassembled. See [`Library::read_all`] for `find_llvm_dis`.
pub fn compare<E: From<Error>>(
    old: &Path,
    new: &Path,
    with_intermediate: bool,
    find_llvm_dis: impl FnOnce(&[PathBuf]) -> Result<PathBuf, E>,
) -> Result<Vec<Comparison>, E> {
    let mut all = Vec::new();
    let mut unequal = Vec::new();
    let pairs = pairs([old, new], with_intermediate)?;
    let mut real_pairs = BTreeSet::new();
    for (_, paths) in &pairs {
        if !paths.iter().any(|path| path.is_symlink()) {
            real_pairs.insert(real_paths(paths));
        }
    }
    for (name, paths) in pairs {
        match outcome_without_reading(&paths, old.is_dir(), &real_pairs)? {
            Some(outcome) => all.push(Comparison { name, outcome }),
            None => unequal.push((name, paths)),
        }
    }
    // The largest start first, so that none is left to run alone at the end.
    unequal.sort_by_key(|(_, [old, _])| Reverse(old.metadata().map_or(0, |file| file.len())));
    let (names, paths): (Vec<_>, Vec<_>) = unequal.into_iter().unzip();
    let libraries = Library::read_all(paths.as_flattened(), find_llvm_dis)?;
    for (name, both) in names.into_iter().zip(libraries.chunks(2)) {
        let outcome = Outcome::Differs(Box::new(Difference::between(&both[0], &both[1])));
        all.push(Comparison { name, outcome });
    }
    all.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(all)
}

fn pairs(sides: [&Path; 2], with_intermediate: bool) -> Result<Vec<Pair>, Error> {
    let [old, new] = sides;
    for path in sides {
        path.metadata().map_err(io_error("read", path))?;
    }
    if old.is_dir() != new.is_dir() {
        return Err(Error::FileAndFolder);
    }
    if !old.is_dir() {
        // These are compared by their bytes. Any other file without symbols was named by mistake.
        let by_bytes = ["spv", "ll", "s", "ptx"].map(std::ffi::OsStr::new);
        for path in sides {
            if !by_bytes.contains(&path.extension().unwrap_or_default()) {
                Reader::open(path)?;
            }
        }
        let name = format!("{} -> {}", old.display(), new.display());
        return Ok(vec![(name, sides.map(Path::to_owned))]);
    }
    let mut names = libraries_in(old, with_intermediate)?;
    names.extend(libraries_in(new, with_intermediate)?);
    if names.is_empty() {
        return Err(Error::NoLibraries);
    }
    let pair_of = |name: PathBuf| (name.display().to_string(), sides.map(|at| at.join(&name)));
    Ok(names.into_iter().map(pair_of).collect())
}

/// Each is `None` for a link that leads nowhere.
type RealPaths = [Option<PathBuf>; 2];

fn real_paths(paths: &[PathBuf; 2]) -> RealPaths {
    paths.each_ref().map(|path| path.canonicalize().ok())
}

/// `None` for two files whose bytes differ. In a folder, a link to one of the `compared` files is only
/// another name for that.
fn outcome_without_reading(
    paths: &[PathBuf; 2],
    is_in_folder: bool,
    compared: &BTreeSet<RealPaths>,
) -> Result<Option<Outcome>, Error> {
    let link_of = |path: &Path| Some(fs::read_link(path).ok()?.file_name()?.display().to_string());
    let [old, new] = paths;
    if old.symlink_metadata().is_err() {
        return Ok(Some(Outcome::Added(link_of(new))));
    }
    if new.symlink_metadata().is_err() {
        return Ok(Some(Outcome::Removed(link_of(old))));
    }
    if is_in_folder && let (Some(before), Some(after)) = (link_of(old), link_of(new)) {
        if before != after {
            return Ok(Some(Outcome::Relinked([before, after])));
        }
        let targets = real_paths(paths);
        if targets == [None, None] || compared.contains(&targets) {
            return Ok(Some(Outcome::Same));
        }
    }
    if have_same_bytes(old, new)? {
        return Ok(Some(Outcome::Same));
    }
    Ok(None)
}

/// A thin archive has only the paths of its members, so those are compared too.
fn have_same_bytes(old: &Path, new: &Path) -> Result<bool, Error> {
    let read = |path: &Path| fs::read(path).map_err(io_error("read", path));
    let bytes = read(old)?;
    if bytes != read(new)? {
        return Ok(false);
    }
    for member in thin_members(&bytes) {
        let [before, after] = [old, new].map(|archive| archive.with_file_name("").join(&member));
        if read(&before)? != read(&after)? {
            return Ok(false);
        }
    }
    Ok(true)
}
