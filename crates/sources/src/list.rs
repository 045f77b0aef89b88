//! One `SOURCES` file.

/// One file that a list names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The file, without any `..` that can be resolved.
    pub path: String,
    /// The list that names it. `None` if it was listed beforehand.
    pub list: Option<String>,
    /// The line in that list, from 1. It is 0 if there is no list.
    pub line: usize,
    /// The file as seen from the list's folder.
    pub(crate) written: String,
}

impl Entry {
    pub(crate) fn unlisted(path: &str) -> Self {
        Self {
            path: normalize(path),
            list: None,
            line: 0,
            written: normalize(path),
        }
    }

    fn listed(written: &str, list: &str, line: usize) -> Self {
        let written = normalize(written);
        let path = if std::path::Path::new(&written).has_root() {
            written.clone()
        } else {
            normalize(&format!("{}/{written}", folder_of(list)))
        };
        Self {
            path,
            list: Some(normalize(list)),
            line,
            written,
        }
    }

    /// The folder of its list.
    pub fn layer(&self) -> Option<&str> {
        self.list.as_deref().map(folder_of)
    }
}

/// The entries of one list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List {
    pub(crate) entries: Vec<Entry>,
}

impl List {
    /// Reads the text of the list at `path`.
    ///
    /// A line may hold several entries between semicolons, as CMake allows. A `#` begins a comment
    /// at the start of a line or after a space.
    pub fn parse(path: &str, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut entries = Vec::new();
        for (index, line) in text.split(['\n', '\r']).enumerate() {
            for written in without_comment(line).split(';').map(str::trim) {
                if !written.is_empty() {
                    entries.push(Entry::listed(written, path, index + 1));
                }
            }
        }
        Self { entries }
    }

    /// Its entries, in written order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }
}

fn without_comment(line: &str) -> &str {
    for (at, _) in line.match_indices('#') {
        let before = &line[..at];
        if before.is_empty() || before.ends_with(char::is_whitespace) {
            return before;
        }
    }
    line
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

/// A path with `/` as its separator, and without `.`, empty parts or a `..` that follows a name.
/// The disk is not asked.
pub fn normalize(path: &str) -> String {
    llvm_components_support::clean_path(&path.replace('\\', "/"))
}
