//! Finds the arguments with which a compile names what it writes, so that two compiles can be told
//! to differ in nothing else.

use std::path::Path;

use llvm_components_pipeline::{Action, Step, Word};
use llvm_components_support::{clean_path, escaped_for_make, with_forward_slashes};

use crate::command_line::{arguments_of, stops_before_linking};
use crate::flags::{Flag, FlagKind};
use crate::known_programs::KnownProgram;

/// With such a flag, the name of the output may change what a compile writes.
const MAY_USE_NAMES: [FlagKind; 4] = [
    FlagKind::SideFiles,
    FlagKind::Precompiled,
    FlagKind::Precompiling,
    FlagKind::RecordsCommand,
];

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
        if KnownProgram::of_command(command) != Some(KnownProgram::Compiler)
            || !stops_before_linking(&arguments)
            || command.stdout.is_some()
        {
            return None;
        }
        let folder = root.join(command.folder.as_deref().unwrap_or_default());
        let cleaned = |path: &Path| clean_path(&with_forward_slashes(path));
        let leads_to =
            |value: &str, path: &str| cleaned(&folder.join(value)) == cleaned(&root.join(path));

        let mut other_arguments = Vec::new();
        let mut output_value = None;
        let mut names_depfile = false;
        let mut targets = Vec::new();
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            let flag = match Flag::parse(word) {
                Some(flag) if flag.kind == FlagKind::OutputName => flag,
                Some(flag) if MAY_USE_NAMES.contains(&flag.kind) => return None,
                _ => {
                    other_arguments.push(word.clone());
                    continue;
                }
            };
            let mut value = flag.joined_value;
            if flag.takes_next() {
                value = words.next()?;
            }
            match flag.name {
                "-o" if leads_to(value, output) => output_value = Some(value),
                "-MF" if leads_to(value, action.depfile.as_deref()?) => names_depfile = true,
                "-MT" => targets.push(value.to_owned()),
                "-MQ" => targets.push(escaped_for_make(value)),
                _ => return None,
            }
            other_arguments.push(flag.name.into());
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
