//! Reads the lists of some layers from a tree.

use std::fmt::{self, Display};
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Identity, List, Source, resolve};

/// The largest list that is read, in bytes.
pub const MAX_LIST_SIZE: u64 = 16 << 20;

/// Which lists to read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overlay {
    /// The layers' folders, in rising priority. One without a list is passed over.
    pub layers: Vec<String>,
    /// With `(19, 1)`, a layer's `SOURCES_19.1` is read too, and outranks its `SOURCES`.
    pub version: Option<(u64, u64)>,
    /// Files that come first and outrank every layer. They are not checked.
    pub listed_before: Vec<String>,
    /// When two entries are the same file.
    pub identity: Identity,
}

/// A list that cannot be read, or names a missing file. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}

impl Overlay {
    /// These layers, with the other settings at their defaults.
    pub fn new(layers: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            layers: layers.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    /// The files to build from the tree at `root`. Each that a list contributes must exist.
    pub fn read(&self, root: &Path) -> Result<Vec<Source>, Error> {
        let mut lists = Vec::new();
        for list in self.lists() {
            lists.extend(read_list(&root.join(&list))?.map(|text| List::parse(&list, &text)));
        }
        let sources = resolve(&self.listed_before, &lists, self.identity);
        let listed = sources
            .iter()
            .filter_map(|source| Some((source.entry.list.as_ref()?, &source.entry)));
        let mut missing = listed.filter(|(_, entry)| !root.join(&entry.path).is_file());
        let Some((list, entry)) = missing.next() else {
            return Ok(sources);
        };
        let more = Some(missing.count())
            .filter(|&more| more > 0)
            .map(|more| format!(", like {more} more"));
        let (list, file) = (root.join(list), root.join(&entry.path));
        let place = format!("{}:{}", list.display(), entry.line);
        Err(Error(format!(
            "{place}: {} is missing{}\ncorrect the line, or remove it",
            file.display(),
            more.unwrap_or_default()
        )))
    }

    /// The lists that are looked for, in rising priority.
    pub fn lists(&self) -> impl Iterator<Item = String> {
        self.layers.iter().flat_map(|layer| {
            let versioned = self
                .version
                .map(|(major, minor)| format!("{layer}/SOURCES_{major}.{minor}"));
            [format!("{layer}/SOURCES")].into_iter().chain(versioned)
        })
    }
}

fn read_list(path: &Path) -> Result<Option<String>, Error> {
    let fault = |problem: &dyn Display| Error(format!("{}: {problem}", path.display()));
    let Ok(metadata) = path.metadata() else {
        return match misnamed(path) {
            Some(found) => Err(Error(format!(
                "{} is not read; rename it to {}",
                found.display(),
                path.display()
            ))),
            None => Ok(None),
        };
    };
    if metadata.len() > MAX_LIST_SIZE {
        return Err(fault(&format_args!(
            "a list may have {} MiB; check that it is the right file",
            MAX_LIST_SIZE >> 20
        )));
    }
    let text = String::from_utf8(fs::read(path).map_err(|cause| fault(&cause))?)
        .ok()
        .filter(|text| !text.contains('\0'));
    text.map(Some)
        .ok_or_else(|| fault(&"this is not UTF-8 text; save it as UTF-8"))
}

/// A file that an editor saved under nearly the name of this list. Passing it over would silently drop a layer.
fn misnamed(list: &Path) -> Option<PathBuf> {
    let wanted = list.file_name()?.to_str()?;
    let is_near = |name: &str| {
        name.strip_suffix(".txt")
            .unwrap_or(name)
            .eq_ignore_ascii_case(wanted)
    };
    let mut files = list
        .parent()?
        .read_dir()
        .ok()?
        .flatten()
        .map(|entry| entry.path());
    files.find(|file| {
        file.file_name()
            .and_then(|name| name.to_str())
            .is_some_and(is_near)
            && file.is_file()
    })
}
