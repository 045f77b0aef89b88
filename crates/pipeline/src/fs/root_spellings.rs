//! The build folder by the path that it was given and by its real one. A command may use either.

use std::path::{Path, PathBuf};

use llvm_components_support::real_path;

use super::paths::{below, joined, path_of, text_of};

/// The two spellings of a build folder.
#[derive(Clone, Debug)]
pub(crate) struct RootPaths {
    written: String,
    real: String,
}

impl RootPaths {
    /// `root` is absolute.
    pub fn of(root: &Path) -> Self {
        let real = real_path(root).unwrap_or(root.to_owned());
        Self {
            written: joined("", &text_of(root)),
            real: joined("", &text_of(&real)),
        }
    }

    /// An absolute path that [`joined`] gave, from the root if it starts there.
    pub fn spell<'a>(&self, path: &'a str) -> &'a str {
        let from_real = relative_to(&self.real, path);
        from_real.unwrap_or_else(|| self.spell_as_written(path))
    }

    /// The same, but a path that starts with the real root of a linked folder stays as it is.
    pub fn spell_as_written<'a>(&self, path: &'a str) -> &'a str {
        relative_to(&self.written, path).unwrap_or(path)
    }

    /// Whether the root lies below an absolute folder.
    pub fn is_below(&self, folder: &str) -> bool {
        let is_in = |root: &String| Path::new(root).starts_with(folder);
        is_in(&self.real) || is_in(&self.written)
    }

    pub fn location(&self, path: &str) -> PathBuf {
        below(&path_of(&self.real), path)
    }

    /// The real path of something that exists.
    pub fn resolve(&self, path: &str) -> Option<String> {
        let real = real_path(self.location(path)).ok()?;
        Some(self.spell(&joined("", &text_of(&real))).to_owned())
    }
}

fn relative_to<'a>(root: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(root)? {
        "" => Some("."),
        rest => rest.strip_prefix('/'),
    }
}
