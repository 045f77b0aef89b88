//! Takes the absolute and the relative spelling of a file in the build folder for one file.
//!
//! CMake names each output both ways, and commands and depfiles use either. To Ninja, though, they
//! are two files, and a manifest may rely on that: `build app: phony /build/app`. Where it does,
//! the absolute spelling is kept.

use foldhash::HashSet;

use crate::paths::below;
use crate::syntax::Parsed;

#[derive(Clone, Debug)]
pub(crate) struct Spellings {
    pub root: String,
    /// The relative paths that are not the same as their absolute spelling.
    distinct: HashSet<Box<str>>,
}

impl Spellings {
    pub fn of(parsed: &Parsed, root: &str) -> Self {
        let mut distinct = HashSet::default();
        let mut only_absolute = HashSet::default();
        for edge in &parsed.edges {
            let outputs = parsed.outputs(edge);
            let has_absolute = outputs.iter().any(|path| below(root, path).is_some());
            if !has_absolute && !edge.is_phony() {
                continue;
            }
            let written: HashSet<&str> = outputs.iter().copied().collect();
            let shortened: HashSet<&str> = outputs
                .iter()
                .filter_map(|path| below(root, path))
                .collect();
            only_absolute.extend(shortened.difference(&written).copied());
            // An alias may be named after a file that it does not stand for.
            if edge.is_phony() {
                let aliases = written.difference(&shortened);
                let relative = aliases.filter(|path| !path.starts_with('/'));
                distinct.extend(relative.map(|&path| Box::from(path)));
            }
        }
        // One edge may make the relative spelling, and another the absolute one.
        if !only_absolute.is_empty() {
            for edge in &parsed.edges {
                for &path in parsed.outputs(edge) {
                    if only_absolute.contains(path) {
                        distinct.insert(path.into());
                    }
                }
            }
        }
        Self {
            root: root.to_owned(),
            distinct,
        }
    }

    /// The plan's spelling of a canonical path.
    pub fn in_plan<'a>(&self, path: &'a str) -> &'a str {
        match below(&self.root, path) {
            Some(relative) if !self.distinct.contains(relative) => relative,
            _ => path,
        }
    }
}
