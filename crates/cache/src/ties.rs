//! Says what a result depends on that no file shows, and that most results do not depend on.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use llvm_components_compiler::{
    OutputNames, Tool, arguments_of, depends_on_processor, has_offload_kernels, may_show_name,
};
use llvm_components_pipeline::{DependencyKind, InputSet, Program, Task};
use serde::{Deserialize, Serialize};

use crate::argument_files::{contents_in, read_argument_file};
use crate::folder_ties::{Run, path_of, tool_of};
use crate::reading::environment_of;
use crate::roots::{Root, Roots};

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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ties {
    pub to_build_folder: bool,
    pub to_base_folder: bool,
    /// The path from the base folder to the build folder.
    pub to_place_in_base: bool,
    /// The name of a compile's output.
    pub to_name: bool,
    /// The inodes of its sources.
    pub to_inodes: bool,
    /// The tools of a worker's image made it.
    pub to_image: bool,
    pub to_processor: bool,
    /// An unknown program ran, which may have read any variable.
    pub to_environment: bool,
    /// The variables that count although a change in them reruns nothing in a build folder.
    pub variables: BTreeSet<String>,
    /// The files of arguments that name the build folder or the base folder. As in a command line,
    /// those paths do not count.
    pub argument_files: BTreeSet<String>,
}

impl Ties {
    /// Those of a run with this machine's tools. This looks at the disk.
    pub fn of(run: &Run) -> Self {
        let mut ties = Self::default();
        for program in run.programs {
            ties.add_program(program, !run.made.printed.is_empty());
        }
        // The executor knows which libraries a command's own program would load now, but not its children.
        if run.programs.len() > run.task.action.commands().count() {
            ties.variables.insert("LD_LIBRARY_PATH".into());
        }
        if ties.to_environment && uses_home(run.task, run.input_set) {
            ties.variables.insert("HOME".into());
        }
        ties.to_processor |= has_native_flag_in_a_file(run.task, run.input_set, run.programs);
        ties.to_name = is_tied_to_name(run);
        ties.to_inodes = is_compiled(run)
            && run
                .made
                .files()
                .any(|output| has_offload_kernels(output.bytes()));

        // What a run has read by way of a variable is spelt from the build folder, but in another
        // folder that variable would still lead here.
        let values = ties.values_of_variables(run);
        let roots = Roots::of(run.task);
        for (path, text) in &run.argument_files {
            if *roots.without(text) != *text.as_bytes() {
                ties.argument_files.insert(path.clone());
            }
        }
        let is_tied_to = |root: &Root| root.shows_in(&values) || run.is_tied_to(root);
        ties.to_build_folder = ties.variables.contains("PWD") || is_tied_to(&roots.build);
        if let Some(base) = &roots.base {
            ties.to_base_folder = is_tied_to(base) || !run.mapped_parents_of(base).is_empty();
        }
        for parent in run.mapped_parents_of(&roots.build) {
            match &roots.base {
                Some(base) if base.shows_in(parent.as_bytes()) => ties.to_place_in_base = true,
                _ => ties.to_build_folder = true,
            }
        }
        ties
    }

    fn add_program(&mut self, program: &Program, has_printed: bool) {
        let process = &program.process;
        self.to_environment |= !program.is_known();
        self.to_processor |= program.is_suspect()
            || process
                .arguments
                .iter()
                .any(|word| depends_on_processor(word));
        self.variables
            .extend(program.conduct.variables.iter().cloned());
        let is_toolchain = tool_of(program).is_some_and(Tool::is_toolchain);
        let is_translated = has_printed && Tool::is_translated(&path_of(program));
        if is_translated || (process.uses.locale && !is_toolchain) {
            self.variables.extend(LANGUAGE_VARIABLES.map(String::from));
        }
        if process.variables.iter().any(|name| name == "HOME") {
            self.variables.insert("HOME".into());
        }
    }

    /// The values of all variables that count, as one text.
    fn values_of_variables(&self, run: &Run) -> Vec<u8> {
        let action = &run.task.action;
        let mut names: Vec<&str> = self.variables.iter().map(String::as_str).collect();
        names.extend(
            action
                .environment
                .iter()
                .map(|(name, _)| &**name)
                .filter(|name| *name != "PATH"),
        );
        for dependency in &run.input_set.dependencies {
            if dependency.aspect == DependencyKind::Variable {
                names.push(&dependency.subject);
            }
        }
        let mut text = Vec::new();
        if self.to_environment {
            text = environment_of(action);
        }
        for value in names.into_iter().filter_map(|name| action.variable(name)) {
            text.extend(value.as_encoded_bytes());
            text.push(0);
        }
        text
    }
}

/// Whether a compile whose key does not have the name of its output depends on that after all.
fn is_tied_to_name(run: &Run) -> bool {
    let Some(names) = OutputNames::of(&run.task.action, &run.task.root) else {
        return false;
    };
    let output = &run.task.action.outputs[0];
    let name = output.rsplit('/').next().unwrap_or(output);
    // GCC finds a profile by that name.
    let mut dependencies = run.input_set.dependencies.iter();
    let depfile = run.made.depfile.as_deref();
    !run.made.side_outputs.is_empty()
        || !run.programs.iter().all(Program::is_known)
        || dependencies.any(|one| one.subject.ends_with(".gcda"))
        || depfile.is_some_and(|text| !text.starts_with(names.target.as_bytes()))
        || may_show_name(&run.made.printed, name)
        || run
            .made
            .files()
            .any(|output| may_show_name(output.bytes(), name))
}

/// A link or an optimiser only passes on the names of kernels that its inputs have.
fn is_compiled(run: &Run) -> bool {
    let is_object = |path: &str| {
        [".o", ".bc", ".a", ".ll"]
            .iter()
            .any(|ending| path.ends_with(ending))
    };
    let inputs = &run.input_set.inputs;
    !run.only_links() && (inputs.is_empty() || !inputs.iter().all(|input| is_object(&input.path)))
}

fn uses_home(task: &Task, input_set: &InputSet) -> bool {
    let Some(home) = task.action.variable("HOME") else {
        return false;
    };
    let mut paths = input_set
        .dependencies
        .iter()
        .flat_map(|one| one.folders.iter().chain([&one.subject]));
    paths.any(|path| std::path::Path::new(&**path).starts_with(&home))
}

/// A response file or one of clang's configuration files may have `-march=native`.
fn has_native_flag_in_a_file(task: &Task, input_set: &InputSet, programs: &[Program]) -> bool {
    let action = &task.action;
    let mut words = action
        .commands()
        .flat_map(|command| arguments_of(command, action));
    if words.any(|word| depends_on_processor(&word)) {
        return true;
    }
    let mut arguments = programs
        .iter()
        .flat_map(|program| &program.process.arguments);
    let has_argument_files =
        arguments.any(|word| word.starts_with('@') || word.starts_with("--config"));
    let mut paths = contents_in(input_set);
    if !has_argument_files && !contents_in(input_set).any(|path| path.ends_with(".cfg")) {
        return false;
    }
    // One such file may name another, so any text that the run read may be one.
    let is_binary = |path: &str| {
        [".o", ".bc", ".a", ".so"]
            .iter()
            .any(|ending| path.ends_with(ending))
    };
    paths.any(|path| {
        !is_binary(path)
            && read_argument_file(&task.root.join(path))
                .is_some_and(|text| depends_on_processor(&text))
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
