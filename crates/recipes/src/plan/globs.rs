//! Finds the files that a glob matches, and notes what it had to skip.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use glob::{MatchOptions, Pattern, PatternError};
use llvm_components_support::real_path;

/// Links between folders can give one folder very many paths, even without a loop.
pub(super) const MAX_REPEATS: usize = 10_000;

pub(super) const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// What stands between two slashes of a glob.
enum Component {
    Name(String),
    Pattern(Pattern),
    /// `**`
    AnyFolders,
}

#[derive(Default)]
pub(super) struct Matches {
    pub files: Vec<PathBuf>,
    /// The folders that were listed.
    pub folders: Vec<PathBuf>,
    /// Each says why something that the glob reaches is left out.
    pub problems: Vec<String>,
    /// The real paths of the folders that `**` is inside.
    descent: Vec<PathBuf>,
    visited: HashSet<PathBuf>,
    /// How often links have led into a folder again. Past the limit, the search is given up.
    pub repeats: usize,
}

impl Matches {
    /// A relative glob starts in `root`. `is_built` says whether a folder holds a build's files.
    pub fn of(
        glob: &str,
        root: &Path,
        is_built: &dyn Fn(&Path) -> bool,
    ) -> Result<Self, PatternError> {
        Pattern::new(glob)?;
        let wildcard = glob.find(['*', '?', '[']).unwrap_or(glob.len());
        let (start, rest) = glob.split_at(glob[..wildcard].rfind('/').map_or(0, |at| at + 1));
        let mut components = Vec::new();
        for text in rest.split('/') {
            match text {
                "**" if matches!(components.last(), Some(Component::AnyFolders)) => {}
                "**" => components.push(Component::AnyFolders),
                _ if text.contains(['*', '?', '[']) => {
                    components.push(Component::Pattern(Pattern::new(text)?))
                }
                _ => components.push(Component::Name(text.to_owned())),
            }
        }
        let mut matches = Self::default();
        matches.walk(&root.join(start), &components, is_built);
        Ok(matches)
    }

    fn walk(&mut self, path: &Path, components: &[Component], is_built: &dyn Fn(&Path) -> bool) {
        let Some((component, rest)) = components.split_first() else {
            return self.add_file(path);
        };
        if !path.is_dir() {
            return self.note_if_dangling(path);
        }
        if is_built(path) {
            return;
        }
        match component {
            Component::Name(name) => self.walk(&path.join(name), rest, is_built),
            Component::Pattern(pattern) => {
                for entry in self.entries_of(path) {
                    if pattern.matches_with(&entry.file_name().to_string_lossy(), OPTIONS) {
                        self.walk(&entry.path(), rest, is_built);
                    }
                }
            }
            Component::AnyFolders => {
                if !self.enter(path) {
                    return;
                }
                self.walk(path, rest, is_built);
                for entry in self.entries_of(path) {
                    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                    let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
                    if !is_hidden && !is_file {
                        self.walk(&entry.path(), components, is_built);
                    }
                }
                self.descent.pop();
            }
        }
    }

    fn enter(&mut self, folder: &Path) -> bool {
        let real = real_path(folder).unwrap_or(folder.to_owned());
        self.repeats += usize::from(!self.visited.insert(real.clone()));
        if self.repeats > MAX_REPEATS {
            return false;
        }
        if self.descent.iter().any(|inside| inside.starts_with(&real)) {
            let problem = "leads back to a folder that is searched already, and is not followed";
            self.note(folder, problem);
            return false;
        }
        self.descent.push(real);
        true
    }

    fn entries_of(&mut self, folder: &Path) -> Vec<fs::DirEntry> {
        self.folders.push(folder.to_owned());
        let mut entries: Vec<fs::DirEntry> = match fs::read_dir(folder) {
            Ok(entries) => entries.flatten().collect(),
            Err(cause) => {
                self.note(folder, &format!("cannot be listed: {cause}"));
                Vec::new()
            }
        };
        entries.sort_by_key(fs::DirEntry::file_name);
        entries
    }

    fn add_file(&mut self, path: &Path) {
        if !path.is_file() {
            self.note_if_dangling(path);
        } else if path.to_str().is_none() {
            let problem = "is left out, since its name is not UTF-8; rename it";
            self.note(path, problem);
        } else {
            self.files.push(path.to_owned());
        }
    }

    fn note(&mut self, path: &Path, problem: &str) {
        self.problems.push(format!("{} {problem}", path.display()));
    }

    fn note_if_dangling(&mut self, path: &Path) {
        if !path.exists() && path.is_symlink() {
            let problem = "is a link that leads nowhere, and is left out; repair it or remove it";
            self.note(path, problem);
        }
    }
}
