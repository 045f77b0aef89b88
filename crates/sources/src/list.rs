//! One `SOURCES` file.

/// One file that a list names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The file, without any `..` that can be resolved.
    pub path: String,
    /// The list that names it. `None` if it was listed beforehand.
    pub list: Option<String>,
    /// The line in that list, from 1.
    pub line: usize,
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
    /// Reads the text of the list at `path`. A line may hold several entries between semicolons, as CMake allows,
    /// and a `#` at its start or after a space begins a comment.
    pub fn parse(path: &str, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut entries = Vec::new();
        for (line, number) in text.split(['\n', '\r']).zip(1..) {
            let starts_comment = |&at: &usize| at == 0 || line[..at].ends_with(char::is_whitespace);
            let end = line
                .match_indices('#')
                .map(|(at, _)| at)
                .find(starts_comment)
                .unwrap_or(line.len());
            for written in line[..end]
                .split(';')
                .map(str::trim)
                .filter(|written| !written.is_empty())
                .map(normalize)
            {
                let file = if written.starts_with('/') {
                    written.clone()
                } else {
                    format!("{}/{written}", folder_of(path))
                };
                entries.push(Entry {
                    path: normalize(&file),
                    list: Some(normalize(path)),
                    line: number,
                    written,
                });
            }
        }
        Self { entries }
    }
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

/// A path with `/` as its separator, and without `.`, empty parts or a `..` that follows a name. The disk is not asked.
pub fn normalize(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path
        .split(['/', '\\'])
        .filter(|part| !["", "."].contains(part))
    {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    let root = if path.starts_with(['/', '\\']) {
        "/"
    } else {
        ""
    };
    if parts.is_empty() && root.is_empty() {
        ".".into()
    } else {
        format!("{root}{}", parts.join("/"))
    }
}
