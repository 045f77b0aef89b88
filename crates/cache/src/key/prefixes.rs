//! Finds the paths of the build folder and of the base folder in arguments and in what commands
//! write, and rebases them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use llvm_components_compiler::{may_precede_path, may_show_folder};
use llvm_components_pipeline::{Output, Task};
use llvm_components_support::{escaped_for_make, with_forward_slashes};
use memchr::memmem;
use serde::{Deserialize, Serialize};

/// The two spellings of a folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Prefix {
    pub written: String,
    /// With its links resolved.
    pub real: String,
}

/// The folders whose paths are no part of a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Prefixes {
    pub build: Prefix,
    pub base: Option<Prefix>,
    /// The way from the first to the second. What a run reads below the base is spelt with it.
    way_to_base: String,
}

impl Prefix {
    fn new(written: &Path, real: &Path) -> Self {
        // A folder may have been given as `.`, or with a slash at its end.
        let written: PathBuf = written.components().collect();
        Self {
            written: with_forward_slashes(&written),
            real: with_forward_slashes(real),
        }
    }

    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        let real = Some(&self.real).filter(|real| **real != self.written);
        std::iter::once(&self.written).chain(real)
    }

    /// Whether it is in this text, whatever comes before it.
    pub fn shows_in(&self, bytes: &[u8]) -> bool {
        self.spellings().any(|path| {
            let mut starts = memmem::find_iter(bytes, path.as_bytes());
            starts.any(|start| ends_name(&bytes[start + path.len()..]))
        })
    }

    /// Whether it may be in an output, in any form.
    pub fn may_show_in(&self, output: &Output) -> bool {
        match output {
            Output::Link(text) => self.shows_in(text.as_bytes()),
            _ => self
                .spellings()
                .any(|path| may_show_folder(output.bytes(), path)),
        }
    }
}

impl Prefixes {
    pub fn of(task: &Task) -> Self {
        let mut prefixes = Self {
            build: Prefix::new(&task.root, &task.real_root),
            base: None,
            way_to_base: String::new(),
        };
        if let Some(base) = &task.base {
            prefixes.base = Some(Prefix::new(&base.written, &base.real));
            prefixes.way_to_base = base.relative.clone();
        }
        prefixes
    }

    /// A word as it is in every build folder. No argument can have a zero byte of its own.
    pub fn normalise<'a>(&self, word: &'a str) -> Cow<'a, [u8]> {
        if !word.contains('/') {
            return word.as_bytes().into();
        }
        let mut pairs = vec![(&*self.build.written, "\0w"), (&*self.build.real, "\0r")];
        let marks;
        if let Some(base) = &self.base {
            marks = ["w", "r"].map(|mark| format!("\0b{mark}{}\0", self.way_to_base));
            pairs.extend([(&*base.written, &*marks[0]), (&*base.real, &*marks[1])]);
        }
        replaced(word.as_bytes(), &pairs).into()
    }

    /// Each spelling here, with that in the `other` build folder.
    fn pairs_with<'a>(&'a self, other: &'a Self) -> Vec<(&'a str, &'a str)> {
        let bases = self.base.as_ref().zip(other.base.as_ref());
        let mut pairs = Vec::new();
        for (ours, theirs) in [(&self.build, &other.build)].into_iter().chain(bases) {
            pairs.push((&*ours.written, &*theirs.written));
            pairs.push((&*ours.real, &*theirs.real));
        }
        pairs
    }

    /// What a command printed here, as it would be printed in the `other` build folder.
    pub fn rebase_text(&self, text: &[u8], other: &Self) -> Vec<u8> {
        replaced(text, &self.pairs_with(other))
    }

    /// The same for a depfile. Its target may be written without escapes.
    pub fn rebase_depfile(&self, text: &[u8], other: &Self) -> Vec<u8> {
        let plain = self.pairs_with(other);
        let mut escaped = Vec::new();
        for (old, new) in &plain {
            escaped.push((escaped_for_make(old), escaped_for_make(new)));
        }
        let escaped = escaped
            .iter()
            .map(|(old, new)| (old.as_str(), new.as_str()));
        replaced(text, &Vec::from_iter(escaped.chain(plain)))
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-+~".contains(&byte)
}

fn ends_name(after: &[u8]) -> bool {
    after.first().is_none_or(|&byte| !is_in_name(byte))
}

/// Whether a path can start after this text, and not only go on.
fn starts_path(before: &[u8]) -> bool {
    let Some(&last) = before.last() else {
        return true;
    };
    if !is_in_name(last) && last != b'/' {
        return true;
    }
    // A colour code is ESC, `[`, digits with semicolons, and a letter.
    let mut code = before.iter().rev().skip(1);
    let opening = code.find(|byte| !byte.is_ascii_digit() && **byte != b';');
    let follows_colour = opening == Some(&b'[') && code.next() == Some(&0x1b);
    follows_colour || may_precede_path(before)
}

/// Replaces each path that starts with the first of a pair. The longest that fits counts, since one
/// folder may lie in another.
fn replaced(text: &[u8], pairs: &[(&str, &str)]) -> Vec<u8> {
    let mut found = Vec::new();
    for (position, &(old, new)) in pairs.iter().enumerate() {
        if pairs[..position].iter().any(|(earlier, _)| *earlier == old) {
            continue;
        }
        for start in memmem::find_iter(text, old.as_bytes()) {
            let end = start + old.len();
            if ends_name(&text[end..]) && starts_path(&text[..start]) {
                found.push((start, Reverse(end), new));
            }
        }
    }
    found.sort_unstable();
    let mut result = Vec::with_capacity(text.len());
    let mut done = 0;
    for (start, Reverse(end), new) in found {
        if start >= done {
            result.extend(&text[done..start]);
            result.extend(new.as_bytes());
            done = end;
        }
    }
    result.extend(&text[done..]);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prefixes(path: &str) -> Prefixes {
        Prefixes {
            build: Prefix::new(path.as_ref(), path.as_ref()),
            base: None,
            way_to_base: String::new(),
        }
    }

    #[test]
    fn only_whole_paths_are_rebased() {
        for (text, expected) in [
            ("/b /b/x '/b/y' -DA=/b", "/new /new/x '/new/y' -DA=/new"),
            ("-I/b/x", "-I/new/x"),
            ("cc '-I/b' -Wl,-L/b -x/b", "cc '-I/new' -Wl,-L/new -x/b"),
            ("\x1b[1m/b/x.c:1", "\x1b[1m/new/x.c:1"),
            ("/b2/x /a/b/x sub/b/x ../b", "/b2/x /a/b/x sub/b/x ../b"),
        ] {
            let rebased = prefixes("/b").rebase_text(text.as_bytes(), &prefixes("/new"));
            assert_eq!(String::from_utf8(rebased).unwrap(), expected);
        }
    }

    #[test]
    fn a_depfile_keeps_its_escapes() {
        let rebased = prefixes("/a b").rebase_depfile(br"x.o: /a\ b/x.h", &prefixes("/#$ c"));
        assert_eq!(rebased, br"x.o: /\#$$\ c/x.h");
    }
}
