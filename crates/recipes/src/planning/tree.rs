//! The source folder, of which each question is asked only once.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use glob::{MatchOptions, Pattern};
use llvm_components_pipeline::Word;
use llvm_components_sources::normalize;

use crate::error::Place;
use crate::{Error, ErrorKind, Result};

pub(super) struct Tree {
    pub root: Word,
    out: PathBuf,
    /// Whether each absolute path is a file.
    files: HashMap<Word, bool>,
    globs: HashMap<String, Vec<String>>,
    /// The lists that were read, and the folders that were searched.
    pub consulted: BTreeSet<PathBuf>,
}

impl Tree {
    pub fn new(root: Word, out: PathBuf) -> Self {
        Self {
            root,
            out,
            files: HashMap::default(),
            globs: HashMap::default(),
            consulted: BTreeSet::new(),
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

    fn is_file(&mut self, path: &str) -> bool {
        if let Some(&known) = self.files.get(path) {
            return known;
        }
        let is_file = Path::new(path).is_file();
        self.files.insert(path.into(), is_file);
        is_file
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

    /// The files that a path or a glob names, relative to the root and sorted. There is at least
    /// one.
    pub fn find(&mut self, written: &str, place: &Place) -> Result<Vec<String>> {
        let missing = |problem: String| place.error_of(ErrorKind::MissingSource, problem);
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
            return Err(missing(format!("{absolute} is missing; {advice}")));
        };
        let (folder, _) = path[..first_wildcard].rsplit_once('/').unwrap_or((".", ""));
        self.consulted.insert(self.absolute(folder).into());
        let found = self.matches_of(&path, place)?;
        if found.is_empty() {
            let state = format!("{}/.llvm-components", self.absolute(folder));
            let advice = if self.is_file(&format!("{state}/lock")) && folder != "." {
                format!("files beside {state} count as built, so remove that if they are sources")
            } else {
                "correct it, or the source folder".into()
            };
            return Err(missing(format!(
                "no file in {} matches `{path}`; {advice}",
                self.root
            )));
        }
        self.globs.insert(path, found.clone());
        Ok(found)
    }

    fn matches_of(&mut self, glob: &str, place: &Place) -> Result<Vec<String>> {
        let pattern = if Path::new(glob).is_absolute() {
            glob.to_owned()
        } else {
            format!("{}/{glob}", Pattern::escape(&self.root))
        };
        let options = MatchOptions {
            require_literal_leading_dot: true,
            ..MatchOptions::new()
        };
        let paths = glob::glob_with(&pattern, options)
            .map_err(|cause| place.error(format!("`{glob}` is not a pattern: {}", cause.msg)))?;
        let mut found = Vec::new();
        for path in paths {
            let path = path.map_err(|cause| Error::wrapping(ErrorKind::Io, cause).at(place))?;
            if !self.is_built(&path) && path.is_file() {
                found.push(self.relative(&path.to_string_lossy()));
            }
        }
        found.sort();
        Ok(found)
    }

    /// What any build has made is no source, whichever output folder it went to.
    fn is_built(&mut self, file: &Path) -> bool {
        if file.starts_with(&self.out) {
            return true;
        }
        for folder in file.ancestors().skip(1) {
            if folder == Path::new(&*self.root) {
                break;
            }
            if self.is_file(&format!("{}/.llvm-components/lock", folder.display())) {
                return true;
            }
        }
        false
    }
}
