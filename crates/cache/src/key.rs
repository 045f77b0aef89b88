//! The names under which things are kept.

use std::fmt::{self, Display};

use std::path::Path;

use llvm_components_compiler::{OutputNames, arguments_of};
use llvm_components_pipeline::{Step, Task, Trust};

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
    /// The key of what an action does, whatever it reads and wherever its build folder is. For a
    /// compile it does not have the names of its output and its depfile either.
    pub fn of_command(task: &Task) -> Self {
        Self::of_task(task, OutputNames::of(&task.action, &task.root))
    }

    /// The same with those names.
    pub fn of_named_command(task: &Task) -> Self {
        Self::of_task(task, None)
    }

    fn of_task(task: &Task, names: Option<OutputNames>) -> Self {
        let action = &task.action;
        let roots = Roots::of(task);
        let mut maker = KeyMaker::new("command");
        if names.is_some() {
            maker.add("compile");
            let ending = Path::new(&*action.outputs[0]).extension();
            maker.add(ending.unwrap_or_default().as_encoded_bytes());
        } else {
            maker.add_words(&action.outputs, &roots);
            maker.add_words(action.depfile.as_slice(), &roots);
        }
        maker.add_words(&[action.depfile_folder()], &roots);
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
                    maker.add_words(command.folder.as_slice(), &roots);
                    if let Some(names) = &names {
                        maker.add_words(&names.other_arguments, &roots);
                    } else {
                        maker.add_words(&arguments, &roots);
                        maker.add_words(command.stdout.as_slice(), &roots);
                        maker.add_words(command.staged.as_slice(), &roots);
                    }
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

impl Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}
