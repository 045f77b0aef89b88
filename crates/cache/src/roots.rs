//! Finds the path of the build folder in arguments and in what commands write, and replaces it.

use llvm_components_compiler::may_precede_path;
use llvm_components_pipeline::Task;
use llvm_components_support::with_forward_slashes;
use memchr::memmem;
use serde::{Deserialize, Serialize};

/// The two spellings of a build folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Roots {
    pub written: String,
    /// With its links resolved.
    pub real: String,
}

impl Roots {
    pub fn of(task: &Task) -> Self {
        Self {
            written: with_forward_slashes(&task.root),
            real: with_forward_slashes(&task.real_root),
        }
    }

    /// Whether either is in this text, whatever comes before it.
    pub fn show_in(&self, bytes: &[u8]) -> bool {
        let shows = |root: &String| {
            let mut starts = memmem::find_iter(bytes, root.as_bytes());
            starts.any(|start| ends_name(&bytes[start + root.len()..]))
        };
        shows(&self.written) || (self.real != self.written && shows(&self.real))
    }

    /// A word as it is in every build folder. No argument can have a zero byte of its own.
    pub fn without(&self, word: &str) -> Vec<u8> {
        let pairs = [(&*self.written, "\0w"), (&*self.real, "\0r")];
        replaced(word.as_bytes(), &pairs)
    }

    /// What a command printed here, as it would be printed in the `other` build folder.
    pub fn move_text(&self, text: &[u8], other: &Self) -> Vec<u8> {
        replaced(
            text,
            &[(&self.written, &other.written), (&self.real, &other.real)],
        )
    }

    /// The same for a depfile. Its target may be written without escapes.
    pub fn move_depfile(&self, text: &[u8], other: &Self) -> Vec<u8> {
        let escaped = |root: &str| {
            root.replace(' ', "\\ ")
                .replace('#', "\\#")
                .replace('$', "$$")
        };
        let pairs = [
            (&*escaped(&self.written), &*escaped(&other.written)),
            (&*escaped(&self.real), &*escaped(&other.real)),
            (&self.written, &other.written),
            (&self.real, &other.real),
        ];
        replaced(text, &pairs)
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

/// Replaces each path that starts with the first of a pair. An earlier pair comes first.
fn replaced(text: &[u8], pairs: &[(&str, &str)]) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    let mut position = 0;
    while let Some(&byte) = text.get(position) {
        let fits = |old: &str| {
            old.as_bytes().first() == Some(&byte)
                && text[position..]
                    .strip_prefix(old.as_bytes())
                    .is_some_and(ends_name)
                && starts_path(&text[..position])
        };
        match pairs.iter().find(|(old, _)| fits(old)) {
            Some((old, new)) => {
                result.extend(new.as_bytes());
                position += old.len();
            }
            None => {
                result.push(byte);
                position += 1;
            }
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roots(path: &str) -> Roots {
        Roots {
            written: path.into(),
            real: path.into(),
        }
    }

    #[test]
    fn only_whole_paths_move() {
        for (text, expected) in [
            ("/b /b/x '/b/y' -DA=/b", "/new /new/x '/new/y' -DA=/new"),
            ("-I/b/x", "-I/new/x"),
            ("\x1b[1m/b/x.c:1", "\x1b[1m/new/x.c:1"),
            ("/b2/x /a/b/x sub/b/x ../b", "/b2/x /a/b/x sub/b/x ../b"),
        ] {
            let moved = roots("/b").move_text(text.as_bytes(), &roots("/new"));
            assert_eq!(String::from_utf8(moved).unwrap(), expected);
        }
    }

    #[test]
    fn a_depfile_keeps_its_escapes() {
        let moved = roots("/a b").move_depfile(br"x.o: /a\ b/x.h", &roots("/#$ c"));
        assert_eq!(moved, br"x.o: /\#$$\ c/x.h");
    }
}
