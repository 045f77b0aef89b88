//! The names under which things are kept.

use std::fmt::{self, Display};

use llvm_components_compiler::arguments_of;
use llvm_components_pipeline::{Command, DepfilePaths, Step, Task, Trust};

use crate::roots::Roots;

/// This goes into every key, and names the cache's own folder. It changes with any change to what
/// a key covers or to how a value is written, so that releases share a cache without meeting.
pub(crate) const FORMAT: &str = "llvm-components-2";

/// The folders of earlier formats. Their keys lack some of what decides a result, so nothing is
/// taken from them, but they count towards the size and are trimmed.
pub(crate) const OLD_FORMATS: [&str; 1] = ["llvm-components-1"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(pub [u8; 32]);

/// Hashes a list of parts so that no two lists look alike.
pub(crate) struct KeyMaker(Vec<u8>);

impl KeyMaker {
    pub fn new(kind: &str) -> Self {
        let mut maker = Self(Vec::new());
        maker.add(FORMAT);
        maker.add(kind);
        maker
    }

    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        let part = part.as_ref();
        self.0.extend((part.len() as u64).to_le_bytes());
        self.0.extend_from_slice(part);
    }

    fn add_words(&mut self, words: &[impl AsRef<str>], roots: &Roots) {
        self.add((words.len() as u64).to_le_bytes());
        for word in words {
            self.add(roots.without(word.as_ref()));
        }
    }

    pub fn finish(self) -> Key {
        Key(*blake3::hash(&self.0).as_bytes())
    }
}

impl Key {
    /// The key of what an action does, whatever it reads and wherever its build folder is.
    pub fn of_command(task: &Task) -> Self {
        let action = &task.action;
        let roots = Roots::of(task);
        let mut maker = KeyMaker::new("command");
        maker.add_words(&action.outputs, &roots);
        maker.add_words(action.depfile.as_slice(), &roots);
        maker.add([u8::from(action.depfile_paths == DepfilePaths::FromRoot)]);
        maker.add_words(action.header_prefix.as_slice(), &roots);
        // What one user vouches for must not reach another.
        maker.add([u8::from(action.trust == Trust::Vouched)]);
        let mut has_read_response_file = false;
        for step in &action.steps {
            match step {
                Step::Run(command) => {
                    let arguments = arguments_of(command, action);
                    has_read_response_file |= arguments != command.arguments;
                    maker.add("run");
                    maker.add_words(&arguments, &roots);
                    add_surroundings(&mut maker, command, &roots);
                }
                Step::Builtin(words) => {
                    maker.add("builtin");
                    maker.add(&*task.builtin_version);
                    maker.add_words(words, &roots);
                }
                _ => maker.add(format!("{step:?}")),
            }
        }
        if !has_read_response_file && let Some((path, content)) = &action.response_file {
            maker.add("response");
            maker.add_words(&[path, content], &roots);
        }
        maker.finish()
    }
}

fn add_surroundings(maker: &mut KeyMaker, command: &Command, roots: &Roots) {
    maker.add_words(command.folder.as_slice(), roots);
    maker.add_words(command.stdout.as_slice(), roots);
    maker.add_words(command.staged.as_slice(), roots);
}

impl Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}
