//! Says which commands are worth sending to a worker.

use llvm_components_pipeline::{Action, Command, Tracking};

use crate::command_line::{arguments_of, stops_before_linking};
use crate::flags::{FlagKind, depends_on_processor, kind_of};
use crate::known_programs::KnownProgram;

/// A compile with such a flag uses files or facts that only this machine has.
const LOCAL_FLAGS: [FlagKind; 4] = [
    FlagKind::SideFiles,
    FlagKind::Uncacheable,
    FlagKind::Precompiled,
    FlagKind::Precompiling,
];

/// Whether a command is a compile or one of LLVM's tools, and nothing speaks against trying it on
/// another machine. Only its trace will show whether it saw the same there.
pub fn can_run_elsewhere(command: &Command, action: &Action) -> bool {
    let arguments = arguments_of(command, action);
    if command.is_launcher || arguments.iter().any(|word| depends_on_processor(word)) {
        return false;
    }
    match KnownProgram::of_command(command) {
        Some(KnownProgram::Compiler) => {
            let mut kinds = arguments.iter().filter_map(|word| kind_of(word));
            stops_before_linking(&arguments) && !kinds.any(|kind| LOCAL_FLAGS.contains(&kind))
        }
        Some(KnownProgram::Optimiser | KnownProgram::BitcodeLinker | KnownProgram::Converter) => {
            true
        }
        Some(KnownProgram::Archiver) => action.tracking == Tracking::Content,
        _ => false,
    }
}
