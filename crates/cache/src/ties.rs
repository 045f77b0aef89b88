//! Says what a result depends on that no file shows, and that most results do not depend on.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use llvm_components_compiler::{
    KnownTools, Tool, arguments_of, depends_on_processor, may_show_folder, variables_named_by,
};
use llvm_components_pipeline::{
    Aspect, Familiarity, FileKind, Footprint, Knowledge, Made, Output, Step, Task, Trust,
};
use llvm_components_preload::Process;
use serde::{Deserialize, Serialize};

use crate::roots::Roots;

/// These decide in which language a program prints, and how a utility sorts and matches.
pub(crate) const LANGUAGE_VARIABLES: [&str; 7] = [
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "LC_MESSAGES",
    "LC_NUMERIC",
];

/// A file of arguments is not longer than this.
const MAX_ARGUMENT_FILE: u64 = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ties {
    /// The path of the build folder may show in the outputs.
    pub to_place: bool,
    /// The tools of a worker's image made it.
    pub to_image: bool,
    pub to_processor: bool,
    /// An unknown program ran, which may have read any variable.
    pub to_environment: bool,
    /// The variables that count although a change in them reruns nothing in a build folder.
    pub variables: BTreeSet<String>,
}

impl Ties {
    /// Those of a run with this machine's tools. This looks at the disk.
    pub fn of(task: &Task, footprint: &Footprint, made: &Made, processes: &[Process]) -> Self {
        let roots = Roots::of(task);
        let mut ties = Self::default();
        let mut names_root = false;
        let mut has_only_toolchain = true;
        let mut knows_place = false;
        for process in processes {
            let program = String::from_utf8_lossy(&process.program);
            let is_known =
                KnownTools.conduct(&program, &process.arguments).familiarity == Familiarity::Known;
            let tool = Tool::of(&program).filter(|_| is_known);
            let is_toolchain = tool.is_some_and(Tool::is_toolchain);
            ties.to_environment |= !is_known;
            let is_suspect = !is_known && task.action.trust != Trust::Vouched;
            let mut dependencies = footprint.dependencies.iter();
            knows_place |= is_suspect
                && (process.uses.folder
                    || process.variables.iter().any(|name| name == "PWD")
                    || dependencies.any(|one| {
                        one.aspect == Aspect::RealPath && !one.subject.starts_with('/')
                    }));
            knows_place |= Tool::prints_real_paths(&program);
            ties.to_processor |= is_suspect;
            ties.to_processor |= process
                .arguments
                .iter()
                .any(|word| depends_on_processor(word));
            ties.variables
                .extend(variables_named_by(&program, &process.arguments));
            let is_translated = !made.printed.is_empty() && Tool::is_translated(&program);
            if is_translated || (process.uses.locale && !is_toolchain) {
                ties.variables.extend(LANGUAGE_VARIABLES.map(String::from));
            }
            if !is_toolchain {
                names_root |= process
                    .arguments
                    .iter()
                    .skip(1)
                    .any(|word| roots.show_in(word.as_bytes()));
                has_only_toolchain &= matches!(tool, Some(Tool::Shell | Tool::Cmake));
            }
            if process.variables.iter().any(|name| name == "HOME") {
                ties.variables.insert("HOME".into());
            }
        }
        // What is stripped right after it was made still has a build ID from its debug information.
        let has_run = |tool| {
            processes
                .iter()
                .any(|process| Tool::of(&String::from_utf8_lossy(&process.program)) == Some(tool))
        };
        knows_place |= has_run(Tool::Compiler) && has_run(Tool::Converter);
        // The executor knows which libraries a command's own program would load now, but not its children.
        if processes.len() > task.action.commands().count() {
            ties.variables.insert("LD_LIBRARY_PATH".into());
        }
        if ties.to_environment && uses_home(task, footprint) {
            ties.variables.insert("HOME".into());
        }
        ties.to_processor |= has_native_flag_in_a_file(task, footprint, processes);

        // Another program may hash a path that it is given, or write it in any other way.
        let response = task
            .action
            .response_file
            .as_ref()
            .map_or("", |(_, content)| content);
        names_root |= roots.show_in(response.as_bytes());
        ties.to_place =
            knows_place || (names_root && !has_only_toolchain) || shows_place(task, made, &roots);
        ties
    }
}

fn shows_place(task: &Task, made: &Made, roots: &Roots) -> bool {
    let mut has_files = false;
    for output in &made.outputs {
        let shows = match output {
            Output::File(bytes) | Output::Program(bytes) => {
                has_files = true;
                may_show_folder(bytes, &roots.written)
                    || (roots.real != roots.written && may_show_folder(bytes, &roots.real))
            }
            Output::Link(text) => roots.show_in(text.as_bytes()),
        };
        if shows {
            return true;
        }
    }
    let names_root = |step: &Step| match step {
        Step::Builtin(words) if task.action.steps.len() == 1 => {
            words.iter().any(|word| roots.show_in(word.as_bytes()))
        }
        _ => false,
    };
    has_files && task.action.steps.iter().any(names_root)
}

fn uses_home(task: &Task, footprint: &Footprint) -> bool {
    let Some(home) = task.action.variable("HOME") else {
        return false;
    };
    let mut paths = footprint
        .dependencies
        .iter()
        .flat_map(|one| one.folders.iter().chain([&one.subject]));
    paths.any(|path| std::path::Path::new(&**path).starts_with(&home))
}

/// A response file or one of clang's configuration files may have `-march=native`.
fn has_native_flag_in_a_file(task: &Task, footprint: &Footprint, processes: &[Process]) -> bool {
    let action = &task.action;
    let mut words = action
        .commands()
        .flat_map(|command| arguments_of(command, action));
    if words.any(|word| depends_on_processor(&word)) {
        return true;
    }
    let mut arguments = processes.iter().flat_map(|process| &process.arguments);
    let has_argument_files =
        arguments.any(|word| word.starts_with('@') || word.starts_with("--config"));
    let read = footprint
        .dependencies
        .iter()
        .filter(|one| one.aspect == Aspect::Content && one.kind == FileKind::File);
    let mut paths: Vec<&str> = read.map(|one| &*one.subject).collect();
    if !has_argument_files && !paths.iter().any(|path| path.ends_with(".cfg")) {
        return false;
    }
    if action.depfile.is_some() {
        paths.extend(footprint.inputs.iter().map(|input| &*input.path));
    }
    paths
        .into_iter()
        .map(|path| task.root.join(path))
        .any(|path| {
            path.metadata()
                .is_ok_and(|file| file.len() <= MAX_ARGUMENT_FILE)
                && std::fs::read_to_string(path).is_ok_and(|text| depends_on_processor(&text))
        })
}

/// What Linux says of the first processor's model and features.
pub(crate) fn processor() -> &'static str {
    static DESCRIPTION: LazyLock<String> = LazyLock::new(|| {
        let fields = [
            "vendor_id",
            "cpu family",
            "model",
            "flags",
            "Features",
            "CPU ",
        ];
        let text = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let lines = text.lines().take_while(|line| !line.is_empty());
        lines
            .filter(|line| fields.iter().any(|field| line.starts_with(field)))
            .collect()
    });
    &DESCRIPTION
}
