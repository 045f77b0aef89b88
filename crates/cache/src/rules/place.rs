//! Says whether the path of the build folder may show in a run's outputs.
//!
//! A search of the outputs is not enough. Bitcode packs its strings into bits, debug information
//! may be compressed, and some names hold a hash of a path. So the arguments are read too.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use llvm_components_pipeline::{Command, Footprint, Made, Output, Step, Task, Word};
use memchr::memmem;

use super::{Tool, arguments_of, tool_of, working_folder};
use crate::roots::Roots;

/// A compiler's output does not depend on the path after one of these.
const BEFORE_UNSEEN_PATH: [&str; 8] = [
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
];

const PREFIX_MAPS: [&str; 2] = ["-fdebug-prefix-map=", "-ffile-prefix-map="];
const COMPILATION_FOLDERS: [&str; 2] = ["-fdebug-compilation-dir", "-ffile-compilation-dir"];

/// With a flag that starts so, a compiler records its working folder or its whole command line.
const RECORDING: [&str; 11] = [
    "-Rpass",
    "-fcoverage-",
    "-fcs-profile-",
    "-fdiagnostics-absolute-paths",
    "-fembed-bitcode",
    "-fprofile-",
    "-frecord-",
    "-fworking-directory",
    "-gcodeview",
    "-grecord-",
    "-debug-info-kind",
];

/// CUDA and HIP end such names with a hash of the source's real path and of every argument.
const HASHED_NAMES: [&str; 5] = [
    "__hip_cuid_",
    "__static__",
    "__intern__",
    ".static.",
    ".intern.",
];

const BITCODE_MAGIC: [u8; 4] = *b"BC\xc0\xde";

pub(super) fn may_show(task: &Task, footprint: &Footprint, made: &Made) -> bool {
    let roots = Roots::of(task);
    let may_hash_paths = task.action.commands().any(|command| {
        let has_own_id = command
            .arguments
            .iter()
            .any(|word| word.starts_with("-cuid="));
        tool_of(command) == Tool::Compiler && !has_own_id
    });
    let mut has_files = false;
    for output in &made.outputs {
        let bytes = match output {
            Output::File(bytes) | Output::Program(bytes) => {
                has_files = true;
                &**bytes
            }
            Output::Link(text) => text.as_bytes(),
        };
        let has_name = |name: &&str| memmem::find(bytes, name.as_bytes()).is_some();
        if roots.show_in(bytes) || (may_hash_paths && HASHED_NAMES.iter().any(has_name)) {
            return true;
        }
    }
    // The search has seen all that there is of a link.
    if !has_files {
        return false;
    }
    let names_root = |words: &[Word]| words.iter().any(|word| roots.show_in(word.as_bytes()));
    task.action.steps.iter().any(|step| match step {
        Step::Run(command) => {
            let arguments = arguments_of(command, &task.action);
            match tool_of(command) {
                Tool::Compiler => {
                    let listed = made.depfile.as_deref().unwrap_or_default();
                    records_working_folder(&arguments, &roots)
                        || names_root_for_output(&arguments, &roots)
                        || (spells_paths(&arguments, footprint) && lists_root(listed, &roots))
                }
                Tool::Linker => false,
                Tool::Optimiser => names_root(&arguments) && uses_text(command, task, &arguments),
                Tool::Other => names_root(&arguments) || response_file_names_root(task, &roots),
            }
        }
        Step::Builtin(words) => names_root(words),
        _ => true,
    })
}

fn response_file_names_root(task: &Task, roots: &Roots) -> bool {
    let file = task.action.response_file.as_ref();
    file.is_some_and(|(_, content)| roots.show_in(content.as_bytes()))
}

fn has_debug_information(arguments: &[Word]) -> bool {
    let mut has_it = false;
    for argument in arguments {
        if &**argument == "-g0" {
            has_it = false;
        } else if argument.starts_with("-g") && !argument.starts_with("-gno-") {
            has_it = true;
        } else if argument.starts_with("-Wa,") && argument.contains("-g") {
            return true;
        }
    }
    has_it
}

/// Whether a compiler with these arguments writes down the folder that it runs in.
pub(crate) fn records_working_folder(arguments: &[Word], roots: &Roots) -> bool {
    let has_flag = |flags: &[&str]| {
        let mut words = arguments.iter();
        words.any(|word| flags.iter().any(|flag| word.starts_with(flag)))
    };
    if has_flag(&RECORDING) {
        return true;
    }
    if !has_debug_information(arguments) || has_flag(&COMPILATION_FOLDERS) {
        return false;
    }
    // A map of a folder above the root leaves a part of the root's path, and may be preferred.
    let mut is_mapped = false;
    for (old, _) in arguments.iter().filter_map(|word| prefix_map(word)) {
        if old == roots.written && old == roots.real {
            is_mapped = true;
        } else if roots.written.starts_with(old) || roots.real.starts_with(old) {
            return true;
        }
    }
    !is_mapped
}

fn prefix_map(argument: &str) -> Option<(&str, &str)> {
    let map = PREFIX_MAPS
        .iter()
        .find_map(|flag| argument.strip_prefix(flag))?;
    map.split_once('=')
}

/// Whether the root is in an argument that can reach the output, such as the source or a macro.
fn names_root_for_output(arguments: &[Word], roots: &Roots) -> bool {
    for pair in arguments.windows(2) {
        let is_unseen = |flag: &&str| *pair[0] == **flag || pair[1].starts_with(flag);
        let seen = prefix_map(&pair[1]).map_or(&*pair[1], |(_, new)| new);
        if roots.show_in(seen.as_bytes()) && !BEFORE_UNSEEN_PATH.iter().any(is_unseen) {
            return true;
        }
    }
    false
}

/// Whether the path of a header can reach the output.
fn spells_paths(arguments: &[Word], footprint: &Footprint) -> bool {
    let has = |flag: &str| arguments.iter().any(|word| &**word == flag);
    footprint.spells_paths
        || arguments
            .iter()
            .any(|word| word.contains("__FILE__") || word.contains("__builtin_FILE"))
        || has_debug_information(arguments)
        || arguments
            .iter()
            .any(|word| word.starts_with("-fsanitize") || word.starts_with("-flto"))
        || (has("-E") && !has("-P"))
}

/// Whether a depfile spells a file that was read with the root's path.
fn lists_root(depfile: &[u8], roots: &Roots) -> bool {
    let Some(listed) = llvm_components_pipeline::prerequisites_in(depfile) else {
        return true;
    };
    listed.iter().any(|path| roots.show_in(path))
}

/// Whether `opt` or `llc` writes text, or reads something other than bitcode.
fn uses_text(command: &Command, task: &Task, arguments: &[Word]) -> bool {
    let folder = working_folder(command, task);
    for pair in arguments.windows(2) {
        if &*pair[1] == "-S" {
            return true;
        }
        let is_input = !pair[1].starts_with('-') && &*pair[0] != "-o";
        if is_input && !is_bitcode(&folder.join(&*pair[1])) {
            return true;
        }
    }
    false
}

fn is_bitcode(path: &Path) -> bool {
    let mut start = [0; 4];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == BITCODE_MAGIC
}
