//! Looks for files in the source folder, caches the answers, and collects what is missing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use glob::{Pattern, PatternError};
use llvm_components_pipeline::{STATE_FOLDER, Word};
use llvm_components_sources::{Entry, normalize};
use llvm_components_support::abridged;

use super::globs::{MAX_REPEATS, Matches};
use crate::error::Place;
use crate::host::can_run;
use crate::{Error, ErrorKind, Result};

/// The most missing files that a message names.
const MAX_MISSING: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum FileType {
    File,
    Program,
    Other,
}

#[derive(Default)]
pub(crate) struct SourceTree {
    pub root: Word,
    out: PathBuf,
    /// What is at each absolute path.
    files: HashMap<Word, FileType>,
    globs: HashMap<String, Vec<String>>,
    /// The lists that were read, and the folders that were searched.
    pub consulted: BTreeSet<PathBuf>,
    /// Planning goes on past a missing file, so that all are reported at once.
    missing: Vec<Error>,
    missing_paths: HashSet<String>,
    /// What globs have skipped, and where each is written.
    pub skipped: Vec<(Place, String)>,
}

impl SourceTree {
    pub fn new(root: Word, out: PathBuf) -> Self {
        Self {
            root,
            out,
            ..Self::default()
        }
    }

    pub fn absolute(&self, path: &str) -> String {
        if Path::new(path).is_absolute() {
            path.to_owned()
        } else {
            format!("{}/{path}", self.root)
        }
    }

    /// A path outside the tree stays absolute.
    pub fn relative(&self, path: &str) -> String {
        let inside = Path::new(path).strip_prefix(&*self.root).ok();
        normalize(inside.and_then(Path::to_str).unwrap_or(path))
    }

    /// The line of a `SOURCES` list that has this entry.
    pub fn place_in(&self, list: &str, entry: &Entry) -> Place {
        Place {
            file: self.absolute(list).into(),
            line: entry.line as u32,
        }
    }

    fn type_of(&mut self, path: &str) -> FileType {
        if let Some(&known) = self.files.get(path) {
            return known;
        }
        let kind = match std::fs::metadata(path) {
            Ok(metadata) if metadata.is_file() && can_run(&metadata) => FileType::Program,
            Ok(metadata) if metadata.is_file() => FileType::File,
            _ => FileType::Other,
        };
        self.files.insert(path.into(), kind);
        kind
    }

    pub fn is_file(&mut self, path: &str) -> bool {
        self.type_of(path) != FileType::Other
    }

    pub fn is_program(&mut self, path: &str) -> bool {
        self.type_of(path) == FileType::Program
    }

    /// `problem` is about `path`, and is kept only if it is the first.
    pub fn note_missing(&mut self, path: &str, place: &Place, problem: String) {
        if self.missing_paths.insert(path.to_owned()) {
            self.missing
                .push(place.error_of(ErrorKind::MissingSource, problem));
        }
    }

    pub fn has_missing(&self) -> bool {
        !self.missing.is_empty()
    }

    pub fn check_nothing_is_missing(&self) -> Result<()> {
        let Some((first, rest)) = self.missing.split_first() else {
            return Ok(());
        };
        if rest.is_empty() {
            return Err(first.clone());
        }
        let others = abridged(rest, "\n", MAX_MISSING);
        Err(first.clone().advise_below(others))
    }

    /// The files of the tree in an argument such as `--exports=/tree/one,/tree/other`. A separator
    /// may also be part of a name, so each possible end is tried.
    pub fn files_in<'a>(&mut self, argument: &'a str) -> Vec<&'a str> {
        let mut found = Vec::new();
        if argument.starts_with("-I") {
            return found;
        }
        let root = self.root.clone();
        for (start, _) in argument.match_indices(&*root) {
            let rest = &argument[start..];
            let separators = rest.match_indices([',', ':', ';', ' ', '\'', '"']);
            for end in separators.map(|(at, _)| at).chain([rest.len()]) {
                if self.is_file(&rest[..end]) {
                    found.push(&rest[..end]);
                }
            }
        }
        found
    }

    /// The files that a path or a glob names, relative to the root and sorted. If there is none,
    /// that is noted, and the result is what was written.
    pub fn find(&mut self, written: &str, place: &Place) -> Result<Vec<String>> {
        let path = self.relative(written);
        let absolute = self.absolute(&path);
        if self.is_file(&absolute) {
            return Ok(vec![path]);
        }
        if let Some(found) = self.globs.get(&path) {
            return Ok(found.clone());
        }
        let Some(first_wildcard) = path.find(['*', '?', '[']) else {
            let advice = "correct its name, or the source folder";
            self.note_missing(&absolute, place, format!("{absolute} is missing; {advice}"));
            return Ok(vec![path]);
        };
        let (folder, _) = path[..first_wildcard].rsplit_once('/').unwrap_or((".", ""));
        self.consulted.insert(self.absolute(folder).into());
        let matches = self.matches_of(&path);
        let matches = matches
            .map_err(|cause| place.error(format!("`{path}` is not a pattern: {}", cause.msg)))?;
        if matches.repeats > MAX_REPEATS {
            let problem = format!(
                "links lead `{path}` into the same folders over {MAX_REPEATS} times; name the \
                 folders without `**`"
            );
            return Err(place.error_of(ErrorKind::TooLarge, problem));
        }
        let mut found = self.names_of(&matches);
        self.consulted.extend(matches.folders);
        if found.is_empty() {
            let state = format!("{}/{STATE_FOLDER}", self.absolute(folder));
            let advice = if self.is_file(&format!("{state}/lock")) && folder != "." {
                format!("files beside {state} count as built, so remove that if they are sources")
            } else if let Some(problem) = matches.problems.first() {
                problem.clone()
            } else {
                "correct it, or the source folder".into()
            };
            let problem = format!("no file in {} matches `{path}`; {advice}", self.root);
            self.note_missing(&absolute, place, problem);
            found.push(path.clone());
        }
        for problem in matches.problems {
            self.skipped.push((place.clone(), problem));
        }
        self.globs.insert(path, found.clone());
        Ok(found)
    }

    /// The files that a glob matches, where it is no error if there are none.
    pub fn quiet_matches(&self, glob: &str) -> Vec<String> {
        self.names_of(&self.matches_of(glob).unwrap_or_default())
    }

    /// The files with these extensions below a layer, but for those of a layer inside it.
    pub fn sources_below(&mut self, layer: &str, extensions: &[&str]) -> Vec<String> {
        let mut sources = Vec::new();
        for path in self.quiet_matches(&format!("{}/**/*.*", Pattern::escape(layer))) {
            let (_, extension) = path.rsplit_once('.').unwrap_or_default();
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            let mut inner = folders.filter(|folder| layer == "." || folder.len() > layer.len());
            if extensions.contains(&extension)
                && !inner.any(|folder| self.is_file(&self.absolute(&format!("{folder}/SOURCES"))))
            {
                sources.push(path);
            }
        }
        sources
    }

    fn matches_of(&self, glob: &str) -> std::result::Result<Matches, PatternError> {
        Matches::of(glob, Path::new(&*self.root), &|folder| {
            self.is_built(folder)
        })
    }

    fn names_of(&self, matches: &Matches) -> Vec<String> {
        let paths = matches.files.iter();
        let mut names: Vec<String> = paths
            .map(|path| self.relative(&path.to_string_lossy()))
            .collect();
        names.sort();
        names.dedup();
        names
    }

    /// What any build has made is no source, whichever output folder it went to.
    fn is_built(&self, folder: &Path) -> bool {
        let root = Path::new(&*self.root);
        let mut inside = folder.ancestors().take_while(|above| *above != root);
        folder.starts_with(&self.out)
            || inside.any(|above| above.join(STATE_FOLDER).join("lock").is_file())
    }
}
