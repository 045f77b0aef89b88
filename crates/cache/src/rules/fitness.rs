//! Says why a result must not be kept, though its action is pure enough for one build folder.
//!
//! There, a command that reads the clock or an undeclared file is at worst out of date until the
//! next clean build. In a cache it would stay so, and for everybody.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use llvm_components_pipeline::{Command, FileKind, Footprint, Made, Output, Task, Word};
use llvm_components_support::real_path;
use memchr::memmem;

use super::{Tool, arguments_of, file_name, is_llvm, tool_of, working_folder};

/// A compiler's flags that start so write or read files that the command does not name.
const WITH_OTHER_FILES: [&str; 22] = [
    "--coverage",
    "-coverage",
    "-MJ",
    "--serialize-diagnostics",
    "-fauto-profile",
    "-fbranch-probabilities",
    "-fcallgraph-info",
    "-fdump-",
    "-fmodules",
    "-foptimization-record-",
    "-fprofile-instr-use",
    "-fprofile-use",
    "-fsave-optimization-record",
    "-fstack-usage",
    "-ftest-coverage",
    "-ftime-report",
    "-ftime-trace",
    "-gsplit-dwarf",
    "-save-stats",
    "-save-temps",
    "--save-temps",
    "-include-pch",
];

/// With one of these, clang looks for a GPU vendor's bitcode and links it in.
const WITH_TOOLKIT: [&str; 4] = [
    "--offload-arch",
    "--cuda-gpu-arch",
    "--cuda-device-only",
    "-fopenmp-targets",
];

const WITHOUT_TOOLKIT: [&str; 4] = ["-nogpulib", "--no-offloadlib", "-nocudalib", "-nostdlib"];

/// Under a compiler's name, these run a compiler that the executor does not see.
const DISGUISES: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];

/// The name of an OpenMP kernel has the inode number of its source.
const OPENMP_KERNEL: &[u8] = b"__omp_offloading_";

/// What can be told before anything is read.
pub(crate) fn why_command_is_unfit(task: &Task) -> Option<String> {
    for command in task.action.commands() {
        let tool = tool_of(command);
        let arguments = arguments_of(command, &task.action);
        for argument in &arguments {
            if argument.starts_with('-') && argument.ends_with("=native") {
                return Some(format!("`{argument}` depends on the machine"));
            }
            if tool != Tool::Compiler {
                continue;
            }
            if argument.contains("__DATE__") || argument.contains("__TIME") {
                return Some(format!("`{argument}` depends on the clock"));
            }
            if WITH_OTHER_FILES
                .iter()
                .any(|flag| argument.starts_with(flag))
            {
                return Some(format!(
                    "`{argument}` uses files that the command does not name"
                ));
            }
        }
        if tool == Tool::Compiler && may_link_toolkit(&arguments) {
            return Some("without `-nogpulib`, it may read a GPU toolkit's libraries".into());
        }
    }
    None
}

fn may_link_toolkit(arguments: &[Word]) -> bool {
    let has = |test: &dyn Fn(&str) -> bool| arguments.iter().any(|word| test(word));
    let is_in = |language: &str| has(&|word| word.rsplit('.').next() == Some(language));
    if has(&|word| WITHOUT_TOOLKIT.contains(&word)) {
        return false;
    }
    has(&|word| WITH_TOOLKIT.iter().any(|flag| word.starts_with(flag)))
        || ["cu", "cuda", "hip"].into_iter().any(is_in)
        || (has(&|word| word.ends_with("-amdhsa")) && (is_in("cl") || is_in("clcpp")))
}

/// What can be told from the files that a run would read.
pub(crate) fn why_footprint_is_unfit(task: &Task, footprint: &Footprint) -> Option<String> {
    if footprint.reads_more {
        let why = "it reads more than its depfile shows, as with `__DATE__`, `__TIME__`, \
                   `-MMD` or a computed `__has_include`";
        return Some(why.into());
    }
    let read = footprint.inputs.iter().chain(&footprint.headers);
    for file in read.chain(&footprint.implied) {
        match file.kind {
            FileKind::File | FileKind::Program | FileKind::Alias => {}
            FileKind::Missing => return Some(format!("{} is missing", file.path)),
            _ => return Some(format!("{} is not a file", file.path)),
        }
    }
    let command = task.action.commands().next()?;
    if footprint.tools.is_empty() {
        return Some("its program was not found".into());
    }
    for tool in &footprint.tools {
        let name = file_name(&tool.path);
        if !command.is_launcher && DISGUISES.contains(&name) {
            return Some(format!("its compiler is hidden behind a link to {name}"));
        }
    }
    None
}

/// The same, and the cases in which a compiler goes by more than a header's content. This looks at
/// the disk.
pub(crate) fn why_files_are_unfit(task: &Task, footprint: &Footprint) -> Option<String> {
    if let Some(why) = why_footprint_is_unfit(task, footprint) {
        return Some(why);
    }
    let mut arguments = task
        .action
        .commands()
        .flat_map(|command| &command.arguments);
    let takes_precompiled =
        !is_llvm(footprint) || arguments.any(|word| word.starts_with("-include"));
    let mut by_content: HashMap<[u8; 16], &Word> = HashMap::new();
    for header in footprint.headers.iter().chain(&footprint.found) {
        let path = &header.path;
        if takes_precompiled {
            for ending in ["gch", "pch"] {
                if task.root.join(format!("{path}.{ending}")).exists() {
                    return Some(format!("{path}.{ending} may be read in place of a header"));
                }
            }
        }
        // Whether two such files count as one depends on their inodes or their times.
        if let Some(twin) = by_content.insert(header.digest, path)
            && real_path(task.root.join(&**twin)).ok() != real_path(task.root.join(&**path)).ok()
            && let Ok(text) = std::fs::read_to_string(task.root.join(&**path))
            && text
                .lines()
                .any(|line| line.contains("pragma") && line.contains(" once"))
        {
            return Some(format!(
                "{twin} and {path} are alike, and have `#pragma once`"
            ));
        }
    }
    None
}

/// What only a finished run shows. This looks at the disk.
pub(crate) fn why_run_is_unfit(task: &Task, footprint: &Footprint, made: &Made) -> Option<String> {
    if let Some(why) = why_files_are_unfit(task, footprint) {
        return Some(why);
    }
    for command in task.action.commands() {
        if let Some(path) = untracked_file(command, task, footprint) {
            return Some(format!("it names {path}, which is not one of its inputs"));
        }
        if tool_of(command) != Tool::Compiler {
            continue;
        }
        if footprint.headers.is_empty() && task.action.inputs.iter().any(|path| has_headers(path)) {
            return Some("no depfile lists its headers".into());
        }
        for output in &made.outputs {
            if let Output::File(bytes) = output
                && memmem::find(bytes, OPENMP_KERNEL).is_some()
            {
                return Some("the names of its OpenMP kernels differ on every disk".into());
            }
        }
    }
    None
}

fn has_headers(source: &str) -> bool {
    let (_, extension) = source.rsplit_once('.').unwrap_or_default();
    !["ll", "bc", "o", "i", "ii"].contains(&extension)
}

/// A file that an argument names, and that is neither read nor written as far as is known.
fn untracked_file(command: &Command, task: &Task, footprint: &Footprint) -> Option<String> {
    let known = known_files(command, task, footprint);
    let mut really_known: Option<HashSet<PathBuf>> = None;
    let folder = working_folder(command, task);
    let programs = 1 + usize::from(command.is_launcher);
    for argument in arguments_of(command, &task.action).iter().skip(programs) {
        for name in possible_paths(argument) {
            let path = folder.join(name);
            if known.contains(&path) || !path.is_file() {
                continue;
            }
            let really_known =
                really_known.get_or_insert_with(|| known.iter().flat_map(real_path).collect());
            if !real_path(&path).is_ok_and(|real| really_known.contains(&real)) {
                return Some(name.to_owned());
            }
        }
    }
    None
}

fn known_files(command: &Command, task: &Task, footprint: &Footprint) -> HashSet<PathBuf> {
    let action = &task.action;
    let mut paths: Vec<&Word> = Vec::new();
    for files in [
        &footprint.inputs,
        &footprint.headers,
        &footprint.implied,
        &footprint.tools,
    ] {
        paths.extend(files.iter().map(|file| &file.path));
    }
    paths.extend(&action.outputs);
    paths.extend(&action.depfile);
    paths.extend(action.response_file.iter().map(|(path, _)| path));
    paths.extend(&command.stdout);
    paths
        .into_iter()
        .map(|path| task.root.join(Path::new(&**path)))
        .collect()
}

fn possible_paths(argument: &str) -> Vec<&str> {
    if argument.starts_with("-D") || argument.starts_with("-I") {
        return Vec::new();
    }
    let mut paths = Vec::new();
    if !argument.starts_with('-') {
        paths.push(argument.trim_start_matches('@'));
    }
    paths.extend(argument.split(['=', ',']).skip(1));
    paths.retain(|path| !path.is_empty());
    paths
}
