//! Reads the lists of some layers from a tree.

use std::path::{Path, PathBuf};

use llvm_components_support::{Failure, TextFault, line_at, read_text};

use crate::{Error, ErrorKind, Identity, List, Source, resolve};

/// The largest list that is read, in bytes.
pub const MAX_LIST_SIZE: u64 = 16 << 20;

/// Which lists to read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overlay {
    /// The layers' folders, in rising priority. One without a list is skipped.
    pub layers: Vec<String>,
    /// With `(19, 1)`, a layer's `SOURCES_19.1` is read too, and outranks its `SOURCES`.
    pub version: Option<(u64, u64)>,
    /// Files that come first and outrank every layer. They are not checked.
    pub listed_before: Vec<String>,
    /// When two entries are the same file.
    pub identity: Identity,
}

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
        let sources = self.read_lists(root)?;
        check_all_exist(&sources, root)?;
        Ok(sources)
    }

    /// The same, for a caller that looks for the files itself.
    pub fn read_lists(&self, root: &Path) -> Result<Vec<Source>, Error> {
        let mut lists = Vec::new();
        for list in self.lists() {
            let path = root.join(&list);
            if path.exists() {
                lists.push(List::parse(&list, &read_list(&path)?));
            } else if let Some(found) = misnamed(&path) {
                let problem = format!("{} is not read", found.display());
                let failure = Failure::new(ErrorKind::MisnamedList, problem)
                    .about(Some(&found), None)
                    .advise(format!("rename it to {}", path.display()));
                return Err(Error(failure));
            }
        }
        Ok(resolve(&self.listed_before, &lists, self.identity))
    }

    /// The lists that are looked for, in rising priority.
    pub fn lists(&self) -> impl Iterator<Item = String> {
        let mut lists = Vec::new();
        for layer in &self.layers {
            lists.push(format!("{layer}/SOURCES"));
            if let Some((major, minor)) = self.version {
                lists.push(format!("{layer}/SOURCES_{major}.{minor}"));
            }
        }
        lists.into_iter()
    }
}

fn check_all_exist(sources: &[Source], root: &Path) -> Result<(), Error> {
    let mut missing = Vec::new();
    for Source { entry, .. } in sources {
        if let Some(list) = &entry.list
            && !root.join(&entry.path).is_file()
        {
            missing.push((list, entry));
        }
    }
    let Some((list, first)) = missing.first() else {
        return Ok(());
    };
    let mut problem = format!("{} is missing", root.join(&first.path).display());
    if missing.len() > 1 {
        problem += &format!(", like {} more", missing.len() - 1);
    }
    let failure = Failure::new(ErrorKind::MissingSource, problem)
        .at(root.join(list), first.line as u32)
        .advise_below("correct the line, or remove it");
    Err(Error(failure))
}

fn read_list(path: &Path) -> Result<String, Error> {
    let failure = |kind: ErrorKind, problem: &str, line: Option<u32>| {
        Failure::new(kind, format!("{}: {problem}", path.display())).about(Some(path), line)
    };
    let not_text = |line: u32| {
        failure(ErrorKind::NotText, "this is not UTF-8 text", Some(line)).advise("save it as UTF-8")
    };
    match read_text(path, MAX_LIST_SIZE) {
        // UTF-16 without a byte order mark is valid UTF-8, with a NUL beside each letter.
        Ok(text) => match text.find('\0') {
            Some(at) => Err(Error(not_text(line_at(text.as_bytes(), at)))),
            None => Ok(text),
        },
        Err(TextFault::NotUtf8 { line }) => Err(Error(not_text(line))),
        Err(TextFault::TooLarge) => {
            let problem = format!("a list may have {} MiB", MAX_LIST_SIZE >> 20);
            let too_large = failure(ErrorKind::TooLarge, &problem, None);
            Err(Error(too_large.advise("check that it is the right file")))
        }
        Err(TextFault::Unreadable(cause)) => {
            let unreadable = failure(ErrorKind::Io, &cause.to_string(), None);
            Err(Error(unreadable.caused_by(cause)))
        }
    }
}

/// A file that an editor saved under nearly the name of this list. Skipping it would silently
/// drop a layer.
fn misnamed(list: &Path) -> Option<PathBuf> {
    let wanted = list.file_name()?.to_str()?;
    for entry in list.parent()?.read_dir().ok()?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let stem = name.strip_suffix(".txt").unwrap_or(&name);
        if stem.eq_ignore_ascii_case(wanted) && entry.path().is_file() {
            return Some(entry.path());
        }
    }
    None
}
