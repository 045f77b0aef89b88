//! The key of a command, which leads to its manifest.

use std::path::Path;

use llvm_components_compiler::{OutputNames, arguments_of};
use llvm_components_pipeline::{Step, Task, Trust};

use super::hasher::{Key, KeyHasher};
use super::prefixes::Prefixes;

/// The key of what an action does, whatever it reads and wherever its build folder is. For a
/// compile it does not have the names of its output and its depfile either.
pub(crate) fn command_key(task: &Task) -> Key {
    key_of(task, OutputNames::of(&task.action, &task.root))
}

/// The same with those names.
pub(super) fn named_command_key(task: &Task) -> Key {
    key_of(task, None)
}

fn key_of(task: &Task, names: Option<OutputNames>) -> Key {
    let action = &task.action;
    let prefixes = Prefixes::of(task);
    let mut hasher = KeyHasher::new("command");
    if names.is_some() {
        hasher.add("compile");
        let ending = Path::new(&*action.outputs[0]).extension();
        hasher.add(ending.unwrap_or_default().as_encoded_bytes());
    } else {
        hasher.add_words(&action.outputs, &prefixes);
        hasher.add_words(action.depfile.as_slice(), &prefixes);
    }
    hasher.add_words(&[action.depfile_folder()], &prefixes);
    hasher.add_words(action.header_prefix.as_slice(), &prefixes);
    // What one user vouches for must not reach another.
    hasher.add([u8::from(action.trust == Trust::Vouched)]);
    let mut has_read_response_file = false;
    for step in &action.steps {
        match step {
            Step::Run(command) => {
                let arguments = arguments_of(command, action);
                has_read_response_file |= arguments != command.arguments;
                hasher.add("run");
                hasher.add_words(command.folder.as_slice(), &prefixes);
                if let Some(names) = &names {
                    hasher.add_words(&names.other_arguments, &prefixes);
                } else {
                    hasher.add_words(&arguments, &prefixes);
                    hasher.add_words(command.stdout.as_slice(), &prefixes);
                    hasher.add_words(command.staged.as_slice(), &prefixes);
                }
            }
            Step::Builtin(words) => {
                hasher.add("builtin");
                hasher.add(&*task.builtin_version);
                hasher.add_words(words, &prefixes);
            }
            _ => hasher.add(format!("{step:?}")),
        }
    }
    if !has_read_response_file && let Some((path, content)) = &action.response_file {
        hasher.add("response");
        hasher.add_words(&[path, content], &prefixes);
    }
    hasher.finish()
}
