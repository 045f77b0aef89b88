//! Reads where the arguments of a C-family compiler make it look for headers.
//!
//! This errs towards more folders, and pays no heed to their order. A folder too many can only
//! cause a needless rerun.

use std::path::Path;

use super::includes::written_name;
use crate::paths::{joined, path_of, text_of};
use crate::{Action, Command};

/// Response files may name each other, so their number is limited.
const MAX_RESPONSE_FILES: usize = 32;

/// Variables that hold a list of search folders.
const FOLDER_VARIABLES: [&str; 5] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "OBJC_INCLUDE_PATH",
    "OBJCPLUS_INCLUDE_PATH",
];

/// Where compilers look by themselves, below the system root.
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/local/include", "/usr/include"];

/// What the value of a flag is.
#[derive(Clone, Copy)]
enum Value {
    Folder,
    /// The start of the folders that `AfterPrefix` flags name.
    Prefix,
    AfterPrefix,
    SystemRoot,
    BelowSystemRoot,
    /// A folder whose `include` is searched.
    Installation,
    ForcedInclude,
    Definition,
    /// A file with more arguments.
    Configuration,
    Unrelated,
}

/// The first flag that fits counts, so each comes before those that are a start of it.
const FLAGS: [(&str, Value); 31] = [
    ("-I", Value::Folder),
    ("-D", Value::Definition),
    ("-isystem-after", Value::Folder),
    ("-isystem", Value::Folder),
    ("-iquote", Value::Folder),
    ("-idirafter", Value::Folder),
    ("-c-isystem", Value::Folder),
    ("-cxx-isystem", Value::Folder),
    ("-stdlib++-isystem", Value::Folder),
    ("-internal-isystem", Value::Folder),
    ("-internal-externc-isystem", Value::Folder),
    ("--include-directory-after", Value::Folder),
    ("--include-directory", Value::Folder),
    ("--embed-directory", Value::Folder),
    ("--embed-dir", Value::Folder),
    ("-iprefix", Value::Prefix),
    ("--include-prefix", Value::Prefix),
    ("-iwithprefixbefore", Value::AfterPrefix),
    ("-iwithprefix", Value::AfterPrefix),
    ("--include-with-prefix-before", Value::AfterPrefix),
    ("--include-with-prefix-after", Value::AfterPrefix),
    ("--include-with-prefix", Value::AfterPrefix),
    ("--sysroot", Value::SystemRoot),
    ("-isysroot", Value::SystemRoot),
    ("-iwithsysroot", Value::BelowSystemRoot),
    ("-resource-dir", Value::Installation),
    ("-B", Value::Installation),
    ("-include-pch", Value::Unrelated),
    ("-include", Value::ForcedInclude),
    ("-imacros", Value::ForcedInclude),
    ("--config", Value::Configuration),
];

/// What the commands of an action say about headers. Paths are as seen from the root.
#[derive(Debug, Default)]
pub(super) struct Flags {
    /// Whether a program has the name of a compiler.
    pub has_compiler: bool,
    pub search_folders: Vec<String>,
    /// The folders that its commands run in.
    pub working_folders: Vec<String>,
    /// The names of `-include` and its kin, which are searched for in a working folder first.
    pub forced: Vec<String>,
    /// The values of `-D` that could be the name of a header.
    pub macro_names: Vec<String>,
    /// Whether the depfile leaves out system headers.
    pub omits_headers: bool,
}

impl Flags {
    pub fn of(action: &Action, root: &Path) -> Self {
        let mut flags = Self::default();
        for command in action.commands() {
            let mut reader = Reader::new(action, command, root, &mut flags);
            reader.read_all();
            reader.finish();
        }
        flags
    }
}

/// Reads one command, which may be a whole line for a shell.
struct Reader<'a> {
    action: &'a Action,
    root: &'a Path,
    flags: &'a mut Flags,
    /// The words that are still to be read, last first.
    pending: Vec<String>,
    folder: String,
    response_files: usize,
    prefix: String,
    system_root: String,
    /// Folders that start with `=`. The system root may be named after them.
    below_system_root: Vec<String>,
    has_system_folders: bool,
}

impl<'a> Reader<'a> {
    fn new(action: &'a Action, command: &Command, root: &'a Path, flags: &'a mut Flags) -> Self {
        let folder = joined("", command.folder.as_deref().unwrap_or("."));
        flags.working_folders.push(folder.clone());
        let words = command.arguments.iter().rev();
        Self {
            action,
            root,
            flags,
            pending: words.map(|word| word.to_string()).collect(),
            folder,
            response_files: 0,
            prefix: String::new(),
            system_root: String::new(),
            below_system_root: Vec::new(),
            has_system_folders: true,
        }
    }

    fn read_all(&mut self) {
        while let Some(word) = self.next_word() {
            if word.starts_with('-') {
                self.read_flag(&word);
            } else if let Some(file) = word.strip_prefix('@') {
                self.read_response_file(file);
            } else {
                self.read_other(&word);
            }
        }
    }

    /// The next word, past the flags that only hand it to a part of the compiler.
    fn next_word(&mut self) -> Option<String> {
        loop {
            let word = self.pending.pop()?;
            let passed_on = word.strip_prefix("-Wp,").or(word.strip_prefix("-Wa,"));
            if let Some(list) = passed_on {
                self.pending.extend(list.rsplit(',').map(String::from));
            } else if !["-Xclang", "-Xpreprocessor", "-Xassembler"].contains(&word.as_str()) {
                return Some(word);
            }
        }
    }

    /// A word that is a program, an operand, or a part of a shell's syntax.
    fn read_other(&mut self, word: &str) {
        let name = word.rsplit(['/', '(']).next().unwrap_or(word);
        let is_before_line = self.pending.last().is_some_and(|next| next == "-c");
        if ["sh", "bash", "dash"].contains(&name) && is_before_line {
            self.pending.pop();
            let line = self.pending.pop().unwrap_or_default();
            self.push_words_of(&line.replace(';', " ; "));
        } else if name == "cd" {
            let folder = self.pending.pop().unwrap_or_default();
            self.folder = joined(&self.folder, &folder);
            self.flags.working_folders.push(self.folder.clone());
        } else if let Some((variable, list)) = word.split_once('=') {
            if FOLDER_VARIABLES.contains(&variable) {
                self.add_list(list.as_ref());
            }
        } else {
            self.flags.has_compiler |= is_compiler(name);
        }
    }

    fn read_flag(&mut self, word: &str) {
        match word {
            "-MMD" | "-MM" => self.flags.omits_headers = true,
            "-nostdinc" | "-nostdlibinc" => self.has_system_folders = false,
            _ => {}
        }
        // These two have a long spelling that differs only by a dash.
        let is_doubled = ["--include", "--imacros"].contains(&word.split('=').next().unwrap_or(""));
        let spelling = if is_doubled { &word[1..] } else { word };
        let Some((flag, kind)) = FLAGS.iter().find(|(flag, _)| spelling.starts_with(flag)) else {
            return;
        };
        let rest = &spelling[flag.len()..];
        let takes_equals = word.starts_with("--") || *flag == "-resource-dir";
        let value = if rest.is_empty() {
            self.next_word().unwrap_or_default()
        } else if takes_equals {
            rest.trim_start_matches('=').to_owned()
        } else {
            rest.to_owned()
        };
        match kind {
            Value::Folder => match value.strip_prefix('=').or(value.strip_prefix("$SYSROOT")) {
                Some(below) => self.below_system_root.push(below.to_owned()),
                None => self.add_folder(&value),
            },
            Value::Prefix => self.prefix = value,
            Value::AfterPrefix => self.add_folder(&format!("{}{value}", self.prefix)),
            Value::SystemRoot => self.system_root = value,
            Value::BelowSystemRoot => self.below_system_root.push(value),
            Value::Installation => self.add_folder(&format!("{value}/include")),
            Value::ForcedInclude => self.flags.forced.push(value),
            Value::Definition => {
                let name = value
                    .split_once('=')
                    .and_then(|(_, text)| written_name(text));
                self.flags.macro_names.extend(name.map(|(name, _)| name));
            }
            Value::Configuration => self.read_response_file(&value),
            Value::Unrelated => {}
        }
    }

    fn read_response_file(&mut self, name: &str) {
        self.response_files += 1;
        if self.response_files > MAX_RESPONSE_FILES {
            return;
        }
        // The action's own is gone once it has succeeded.
        if let Some((path, content)) = &self.action.response_file
            && **path == *name
        {
            self.push_words_of(content);
            return;
        }
        let path = self.root.join(path_of(&joined(&self.folder, name)));
        if path.is_file() {
            self.push_words_of(&std::fs::read_to_string(path).unwrap_or_default());
        }
    }

    fn push_words_of(&mut self, text: &str) {
        let words: Vec<String> = shlex::Shlex::new(text).collect();
        self.pending.extend(words.into_iter().rev());
    }

    fn add_folder(&mut self, folder: &str) {
        self.flags.search_folders.push(joined(&self.folder, folder));
    }

    fn add_list(&mut self, list: &std::ffi::OsStr) {
        for folder in std::env::split_paths(list) {
            self.add_folder(&text_of(&folder));
        }
    }

    fn finish(mut self) {
        let mut below = std::mem::take(&mut self.below_system_root);
        if self.flags.has_compiler {
            if self.has_system_folders {
                below.extend(SYSTEM_FOLDERS.map(String::from));
            }
            for variable in FOLDER_VARIABLES {
                if let Some(list) = self.action.variable(variable) {
                    self.add_list(&list);
                }
            }
        }
        for folder in below {
            self.add_folder(&format!("{}{folder}", self.system_root));
        }
    }
}

/// Whether a program's name is that of a C compiler, such as `clang++-19` or `arm-none-eabi-gcc`.
pub fn is_compiler(name: &str) -> bool {
    let name = name.trim_end_matches(".exe");
    let name = name.trim_end_matches(|last: char| last.is_ascii_digit() || "-.".contains(last));
    let last_part = name.rsplit('-').next().unwrap_or(name);
    ["cc", "c++", "gcc", "g++", "clang", "clang++", "cpp"].contains(&last_part)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folders(arguments: &[&str]) -> Vec<String> {
        let action = Action::default().then(Command::new(arguments.iter().copied()));
        Flags::of(&action, Path::new("/")).search_folders
    }

    #[test]
    fn every_spelling_of_a_folder_is_read() {
        for (line, expected) in [
            ("-Ia -I b -isystem c -iquoted", "a b c d"),
            ("--include-directory a --embed-dir=b", "a b"),
            ("-iprefix p/ -iwithprefixbefore a -iwithprefixb", "p/a p/b"),
            ("-I=/a -iwithsysroot /b --sysroot=r", "r/a r/b"),
            ("-Wp,-I,a,-Ib -Xclang -isystem -Xclang c", "a b c"),
        ] {
            let arguments: Vec<&str> = ["tool"].into_iter().chain(line.split(' ')).collect();
            assert_eq!(folders(&arguments).join(" "), expected, "{line}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_line_for_a_shell_is_read_too() {
        let line = "cd sub; CPATH=x:y launcher gcc-12 -nostdinc '-Ia b' -c a.c > log";
        assert_eq!(
            folders(&["/bin/sh", "-c", line]),
            ["sub/x", "sub/y", "sub/a b"]
        );
    }
}
