//! The dependency files that compilers write, in the part of Make's syntax that Ninja reads.
//!
//! Ninja also ends a name at signs such as `*` and `;`, and then finds the halves missing. Here
//! they belong to the name, as the compiler meant.

use crate::db::StatCache;
use crate::fs::{FileId, FileType, text_of_bytes};
use crate::plan::Action;

#[derive(Debug, Default, PartialEq)]
struct Depfile {
    pub has_target: bool,
    /// Those of all rules, unescaped.
    pub prerequisites: Vec<Vec<u8>>,
}

/// What came after a word.
#[derive(PartialEq)]
enum Ending {
    Space,
    Line,
}

/// `None` if there is text, but no `:` ends a list of targets.
fn parse(text: &[u8]) -> Option<Depfile> {
    let mut rest = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut depfile = Depfile::default();
    let mut has_colon = false;
    let mut is_in_targets = true;
    while !rest.is_empty() {
        let (mut word, ending) = take_word(&mut rest);
        let ends_targets = word.pop_if(|last| *last == b':').is_some();
        if !word.is_empty() {
            if is_in_targets {
                depfile.has_target = true;
            } else {
                depfile.prerequisites.push(word);
            }
        }
        if ends_targets {
            has_colon = true;
            is_in_targets = false;
        }
        if ending == Ending::Line {
            is_in_targets = true;
        }
    }
    if depfile.has_target && !has_colon {
        return None;
    }
    Some(depfile)
}

/// Takes the next word, which may be empty, and the byte or the line break that ends it.
fn take_word(rest: &mut &[u8]) -> (Vec<u8>, Ending) {
    let mut word = Vec::new();
    loop {
        let is_special = |byte: &u8| matches!(byte, b'\\' | b'$' | ..=b' ');
        let plain = rest.iter().position(is_special).unwrap_or(rest.len());
        word.extend_from_slice(&rest[..plain]);
        *rest = &rest[plain..];

        let backslashes = rest.iter().take_while(|&&byte| byte == b'\\').count();
        // How many of those stay, which byte they escape, how much is taken after them, and
        // whether that ends the word.
        let (kept, escaped, taken, ending) = match (backslashes, &rest[backslashes..]) {
            (_, []) => (backslashes, None, 0, Some(Ending::Line)),
            (0, [b'$', b'$', ..]) => (0, Some(b'$'), 2, None),
            (0, [b'\n', ..]) => (0, None, 1, Some(Ending::Line)),
            (0, [b' ' | b'\t' | b'\r' | 0, ..]) => (0, None, 1, Some(Ending::Space)),
            (1, [b'\n', ..]) => (0, None, 1, Some(Ending::Space)),
            (1, [b'\r', b'\n', ..]) => (0, None, 2, Some(Ending::Space)),
            // A longer run before a line break is part of the name, and continues nothing.
            (_, [b'\n' | b'\r' | 0, ..]) => (backslashes, None, 0, None),
            (_, [b' ', ..]) if backslashes % 2 == 1 => (backslashes / 2, Some(b' '), 1, None),
            (_, [b' ', ..]) => (backslashes, None, 1, Some(Ending::Space)),
            // Here the colon ends the targets, after a name that ends in a backslash.
            (1.., [b':'] | [b':', b' ' | b'\t' | b'\r' | b'\n', ..]) => {
                (backslashes, Some(b':'), 1, None)
            }
            (1.., [byte @ (b'#' | b':'), ..]) => (backslashes - 1, Some(*byte), 1, None),
            (_, [byte, ..]) => (backslashes, Some(*byte), 1, None),
        };
        word.resize(word.len() + kept, b'\\');
        word.extend(escaped);
        *rest = &rest[backslashes + taken..];
        if let Some(ending) = ending {
            return (word, ending);
        }
    }
}

/// These name a stream of whichever process looks at them.
const STREAMS: [&str; 3] = ["/dev/std", "/dev/fd/", "/proc/self/"];

/// What an action's depfile holds.
pub(crate) enum Listed {
    /// The action has no depfile, or it is missing or empty.
    Nothing,
    Unreadable,
    /// The files, as the depfile spells them.
    Files(Vec<FileId>),
}

/// The files that the text of a depfile names as read. `None` if it is not a depfile.
pub fn prerequisites_in(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    Some(parse(text)?.prerequisites)
}

pub(crate) fn read_depfile(action: &Action, files: &mut StatCache) -> Listed {
    let Some(path) = &action.depfile else {
        return Listed::Nothing;
    };
    // A `stat` through `files` would put the depfile on the receipt, which needs only what is
    // checked.
    let location = files.root().join(&**path);
    if !location.is_file() {
        return Listed::Nothing;
    }
    let Ok(text) = std::fs::read(location) else {
        return Listed::Unreadable;
    };
    let Some(depfile) = parse(&text) else {
        return Listed::Unreadable;
    };
    if !depfile.has_target {
        return Listed::Nothing;
    }
    let folder = action.depfile_folder();
    let mut listed = Vec::with_capacity(depfile.prerequisites.len());
    for name in &depfile.prerequisites {
        let path = text_of_bytes(name);
        if STREAMS.iter().any(|start| path.starts_with(start)) {
            continue;
        }
        // The time of a device or a pipe says nothing of what comes out of it.
        let file = files.id_in(folder, &path);
        if files.target(file).map(|entry| entry.file_type) != Some(FileType::Special) {
            listed.push(file);
        }
    }
    Listed::Files(listed)
}

/// A depfile which says that `output` is made from these files.
pub fn depfile_text(output: &str, files: &[Vec<u8>]) -> Vec<u8> {
    let mut text = Vec::new();
    push_escaped(&mut text, output.as_bytes());
    text.push(b':');
    for file in files {
        text.extend(b" \\\n ");
        push_escaped(&mut text, file);
    }
    text.push(b'\n');
    text
}

fn push_escaped(text: &mut Vec<u8>, path: &[u8]) {
    for &byte in path {
        match byte {
            b' ' | b'#' => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<String> {
        let depfile = parse(text.as_bytes()).unwrap();
        let names = depfile.prerequisites.into_iter();
        names.map(|name| String::from_utf8(name).unwrap()).collect()
    }

    #[test]
    fn escapes_continuations_and_several_rules() {
        let text = "a\\ b.o c.o: x.c \\\r\n  my\\ dir/$$y\\#.h C:\\sdk\\z.h\r\nx.h:\nd.o : last";
        assert_eq!(names(text), ["x.c", "my dir/$y#.h", "C:\\sdk\\z.h", "last"]);
        assert_eq!(names("out:\\\n data"), ["data"]);
        assert_eq!(
            names(r"o: a\\\ b c\\ d e\:f"),
            [r"a\ b", r"c\\", "d", "e:f"]
        );
        assert_eq!(names("dir\\: a"), ["a"]);
    }

    #[test]
    fn text_without_a_rule_is_refused() {
        assert_eq!(parse(b"\n"), Some(Depfile::default()));
        assert_eq!(parse(b"no rule"), None);
    }
}
