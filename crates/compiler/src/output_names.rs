//! Finds the arguments with which a compile names what it writes, so that two compiles can be told
//! to differ in nothing else.

use std::path::{Component, Path, PathBuf};

use llvm_components_pipeline::{Action, Step, Word};

use crate::flags::{Role, split_flag, stops_before_linking};
use crate::{Tool, arguments_of};

/// A compile, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutputNames {
    /// Its arguments without the values of `-o`, `-MF`, `-MT` and `-MQ`.
    pub other_arguments: Vec<Word>,
    /// What its depfile has before the colon.
    pub target: String,
}

impl OutputNames {
    /// `None` unless the action is one compile that names its only output and its depfile itself,
    /// and has no flag that is known to use those names.
    pub fn of(action: &Action, root: &Path) -> Option<Self> {
        let ([Step::Run(command)], [output]) = (&action.steps[..], &action.outputs[..]) else {
            return None;
        };
        let arguments = arguments_of(command, action);
        if Tool::of_command(command) != Some(Tool::Compiler)
            || !stops_before_linking(&arguments)
            || command.stdout.is_some()
        {
            return None;
        }
        let folder = root.join(command.folder.as_deref().unwrap_or_default());
        let leads_to =
            |value: &str, path: &str| tidied(&folder.join(value)) == tidied(&root.join(path));

        let mut other_arguments = Vec::new();
        let mut output_value = None;
        let mut names_depfile = false;
        let mut targets = Vec::new();
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match split_flag(word) {
                Some((flag, Role::Written, mut value)) => {
                    if value.is_empty() {
                        value = words.next()?;
                    }
                    match flag {
                        "-o" if leads_to(value, output) => output_value = Some(value),
                        "-MF" if leads_to(value, action.depfile.as_deref()?) => {
                            names_depfile = true
                        }
                        "-MT" => targets.push(value.to_owned()),
                        "-MQ" => targets.push(escaped_for_make(value)),
                        _ => return None,
                    }
                    other_arguments.push(flag.into());
                }
                Some((
                    _,
                    Role::SideFiles | Role::Precompiled | Role::Precompiling | Role::Recording,
                    _,
                )) => return None,
                _ => other_arguments.push(word.clone()),
            }
        }
        let output_value = output_value?;
        if targets.is_empty() {
            targets.push(escaped_for_make(output_value));
        }
        if names_depfile != action.depfile.is_some() {
            return None;
        }
        Some(Self {
            other_arguments,
            target: targets.join(" "),
        })
    }
}

/// A path as a compiler writes it in a depfile.
pub fn escaped_for_make(path: &str) -> String {
    path.replace(' ', "\\ ")
        .replace('#', "\\#")
        .replace('$', "$$")
}

fn tidied(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            tidied.pop();
        } else {
            tidied.push(part);
        }
    }
    tidied
}
