//! Which sources each library has, and a search among them.

use std::path::{Path, PathBuf};

use llvm_components_sources::normalize;
use llvm_components_support::real_path;

use crate::LibrarySources;

/// The answer of [`Project::sources`](crate::Project::sources).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceList {
    /// One for each build of each library.
    pub libraries: Vec<LibrarySources>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

impl SourceList {
    /// Keeps only the sources that are `file` or that shadow it, and the libraries that have one.
    /// `file` is the end of a path in the source folder `tree`, or any path that leads there.
    pub fn keep_only(&mut self, file: &str, tree: &Path) {
        let mut wanted = PathBuf::from(normalize(file));
        if wanted.components().count() > 1
            && let (Ok(whole), Ok(tree)) = (real_path(file), real_path(tree))
            && let Ok(inside) = whole.strip_prefix(tree)
        {
            wanted = inside.to_owned();
        }
        let is_wanted = |path: &str| Path::new(path).ends_with(&wanted);
        for library in &mut self.libraries {
            library.generated.retain(|path| is_wanted(path));
            library.sources.retain(|source| {
                is_wanted(&source.entry.path)
                    || source.shadowed.iter().any(|entry| is_wanted(&entry.path))
            });
        }
        self.libraries
            .retain(|library| library.sources.len() + library.generated.len() > 0);
    }
}
