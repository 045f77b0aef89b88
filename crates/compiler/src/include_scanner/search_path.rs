//! Reads where the arguments of a compile make it look for headers.
//!
//! This errs towards more folders, and ignores their order.

use std::path::{Path, PathBuf};

use llvm_components_pipeline::{Action, Command};

use super::directives::written_name;
use crate::command_line::{arguments_of, words_in};
use crate::flags::{Flag, FlagKind};

/// Response files may name each other, so their number is limited.
const MAX_RESPONSE_FILES: usize = 32;

/// What a compile's arguments say about the files that it reads.
#[derive(Debug, Default)]
pub(crate) struct SearchPath {
    pub folders: Vec<PathBuf>,
    /// The names of `-include` and its kin, which are searched for in the working folder first.
    pub forced: Vec<String>,
    /// The values of `-D` that could be the name of a header.
    pub macro_names: Vec<String>,
    /// The arguments that are no flags and no values of one, and the files of more arguments.
    pub operands: Vec<PathBuf>,
}

impl SearchPath {
    /// `folder` is the one that the command runs in.
    pub fn of(command: &Command, action: &Action, folder: &Path) -> Self {
        let mut search = Self::default();
        let arguments = arguments_of(command, action);
        let words = arguments.iter().skip(1).rev();
        let mut pending: Vec<String> = words.map(|word| word.to_string()).collect();
        let mut response_files = 0;
        let mut prefix = String::new();
        let mut system_root = String::new();
        // The system root may be named after these.
        let mut below_system_root = Vec::new();
        while let Some(word) = next_word(&mut pending) {
            let (kind, mut value) = match (Flag::parse(&word), word.strip_prefix('@')) {
                (Some(flag), _) if flag.kind.has_value() => {
                    (flag.kind, flag.joined_value.to_owned())
                }
                (None, Some(file)) => (FlagKind::Configuration, file.to_owned()),
                _ if word.starts_with('-') => continue,
                _ => {
                    search.operands.push(folder.join(&word));
                    continue;
                }
            };
            if value.is_empty() {
                value = next_word(&mut pending).unwrap_or_default();
            }
            match kind {
                FlagKind::Folder => {
                    match value.strip_prefix('=').or(value.strip_prefix("$SYSROOT")) {
                        Some(below) => below_system_root.push(below.to_owned()),
                        None => search.folders.push(folder.join(value)),
                    }
                }
                FlagKind::Prefix => prefix = value,
                FlagKind::AfterPrefix => {
                    search.folders.push(folder.join(format!("{prefix}{value}")))
                }
                FlagKind::SystemRoot => system_root = value,
                FlagKind::BelowSystemRoot => below_system_root.push(value),
                FlagKind::Installation => search.folders.push(folder.join(value).join("include")),
                FlagKind::ForcedInclude => search.forced.push(value),
                FlagKind::Definition => {
                    let name = value
                        .split_once('=')
                        .and_then(|(_, text)| written_name(text.as_bytes()));
                    search.macro_names.extend(name.map(|name| name.text));
                }
                FlagKind::Configuration if response_files < MAX_RESPONSE_FILES => {
                    response_files += 1;
                    let path = folder.join(value);
                    if path.is_file() {
                        let text = std::fs::read_to_string(&path).unwrap_or_default();
                        pending.extend(words_in(&text).into_iter().rev());
                        search.operands.push(path);
                    }
                }
                _ => {}
            }
        }
        for below in below_system_root {
            let path = format!("{system_root}{below}");
            search.folders.push(folder.join(path));
        }
        search
    }
}

/// The next word, past the flags that only hand it to a part of the compiler. `pending` has the last
/// word first.
fn next_word(pending: &mut Vec<String>) -> Option<String> {
    loop {
        let word = pending.pop()?;
        if let Some(list) = word.strip_prefix("-Wp,").or(word.strip_prefix("-Wa,")) {
            pending.extend(list.rsplit(',').map(String::from));
        } else if !["-Xclang", "-Xpreprocessor", "-Xassembler"].contains(&word.as_str()) {
            return Some(word);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_folder_is_read() {
        for (line, expected) in [
            ("-Ia -I b -isystem c -iquoted", "a b c d"),
            ("--include-directory a --embed-dir=b", "a b"),
            ("-iprefix p/ -iwithprefixbefore a -iwithprefixb", "p/a p/b"),
            ("-I=/a -iwithsysroot /b --sysroot=r", "r/a r/b"),
            ("-Wp,-I,a,-Ib -Xclang -isystem -Xclang c", "a b c"),
        ] {
            let command = Command::new(["cc"].into_iter().chain(line.split(' ')));
            let search = SearchPath::of(&command, &Action::default(), Path::new(""));
            let expected: Vec<PathBuf> = expected.split(' ').map(PathBuf::from).collect();
            assert_eq!(search.folders, expected, "{line}");
        }
    }
}
