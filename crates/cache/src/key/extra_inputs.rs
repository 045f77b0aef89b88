//! The extra inputs of a result: what it depends on that no file shows, and that most results do not
//! depend on. Each is hashed only for the results that need it, as with ccache's `hash_dir`.

use std::collections::BTreeSet;

use llvm_components_compiler::{
    KnownProgram, OutputNames, arguments_of, depends_on_processor, has_offload_kernels,
    may_show_name,
};
use llvm_components_pipeline::{DependencyKind, Program};
use serde::{Deserialize, Serialize};

use super::environment::{LANGUAGE_VARIABLES, as_text, inherited_by};
use super::observed_run::{ObservedRun, kind_of, path_of};
use super::prefixes::{Prefix, Prefixes};
use super::response_files::{contents_in, read_response_file};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ExtraInputs {
    pub build_folder: bool,
    pub base_folder: bool,
    /// The path from the base folder to the build folder.
    pub place_in_base: bool,
    /// The name of a compile's output.
    pub output_name: bool,
    /// The inodes of its sources.
    pub inodes: bool,
    /// The tools of a worker's image made it.
    pub image: bool,
    pub processor: bool,
    /// An unknown program ran, which may have read any variable.
    pub environment: bool,
    /// The variables that count although a change in them reruns nothing in a build folder.
    pub variables: BTreeSet<String>,
    /// The response files that name the build folder or the base folder. As in a command line,
    /// those paths do not count.
    pub response_files: BTreeSet<String>,
}

impl ExtraInputs {
    /// Those of a run with this machine's tools. This looks at the disk.
    pub fn of(run: &ObservedRun) -> Self {
        let mut extra = Self::default();
        for program in run.programs {
            extra.add_program(program, !run.result.printed.is_empty());
        }
        // The executor knows which libraries a command's own program would load now, but not its children.
        if run.programs.len() > run.task.action.commands().count() {
            extra.variables.insert("LD_LIBRARY_PATH".into());
        }
        if extra.environment && uses_home(run) {
            extra.variables.insert("HOME".into());
        }
        extra.processor |= has_native_flag_in_a_file(run);
        extra.output_name = depends_on_output_name(run);
        extra.inodes = is_compiled(run) && run.any_output(has_offload_kernels);

        // What a run has read by way of a variable is spelt from the build folder, but in another
        // folder that variable would still lead here.
        let values = extra.values_of_variables(run);
        let prefixes = Prefixes::of(run.task);
        for (path, text) in &run.response_files {
            if *prefixes.normalise(text) != *text.as_bytes() {
                extra.response_files.insert(path.clone());
            }
        }
        let depends_on = |prefix: &Prefix| prefix.shows_in(&values) || run.depends_on(prefix);
        extra.build_folder = extra.variables.contains("PWD") || depends_on(&prefixes.build);
        if let Some(base) = &prefixes.base {
            extra.base_folder = depends_on(base) || !run.mapped_parents_of(base).is_empty();
        }
        for parent in run.mapped_parents_of(&prefixes.build) {
            match &prefixes.base {
                Some(base) if base.shows_in(parent.as_bytes()) => extra.place_in_base = true,
                _ => extra.build_folder = true,
            }
        }
        extra
    }

    fn add_program(&mut self, program: &Program, has_printed: bool) {
        let process = &program.process;
        self.environment |= !program.is_known();
        let mut arguments = process.arguments.iter();
        self.processor |=
            program.is_untrusted() || arguments.any(|word| depends_on_processor(word));
        self.variables
            .extend(program.behaviour.variables.iter().cloned());
        let is_toolchain = kind_of(program).is_some_and(KnownProgram::is_toolchain);
        let is_translated = has_printed && KnownProgram::is_translated(&path_of(program));
        if is_translated || (process.uses.locale && !is_toolchain) {
            self.variables.extend(LANGUAGE_VARIABLES.map(String::from));
        }
        if process.variables.iter().any(|name| name == "HOME") {
            self.variables.insert("HOME".into());
        }
    }

    /// The values of all variables that count, as one text.
    fn values_of_variables(&self, run: &ObservedRun) -> Vec<u8> {
        let action = &run.task.action;
        let mut names: Vec<&str> = self.variables.iter().map(String::as_str).collect();
        let declared = action.environment.iter().map(|(name, _)| &**name);
        names.extend(declared.filter(|name| *name != "PATH"));
        for dependency in &run.input_set.dependencies {
            if dependency.kind == DependencyKind::Variable {
                names.push(&dependency.subject);
            }
        }
        let mut text = Vec::new();
        if self.environment {
            text = as_text(&inherited_by(action));
        }
        for value in names.into_iter().filter_map(|name| action.variable(name)) {
            text.extend(value.as_encoded_bytes());
            text.push(0);
        }
        text
    }
}

/// Whether a compile whose key does not have the name of its output depends on that after all.
fn depends_on_output_name(run: &ObservedRun) -> bool {
    let Some(names) = OutputNames::of(&run.task.action, &run.task.root) else {
        return false;
    };
    let output = &run.task.action.outputs[0];
    let name = output.rsplit('/').next().unwrap_or(output);
    // GCC finds a profile by that name.
    let mut dependencies = run.input_set.dependencies.iter();
    let depfile = run.result.depfile.as_deref();
    !run.result.side_outputs.is_empty()
        || !run.programs.iter().all(Program::is_known)
        || dependencies.any(|one| one.subject.ends_with(".gcda"))
        || depfile.is_some_and(|text| !text.starts_with(names.target.as_bytes()))
        || may_show_name(&run.result.printed, name)
        || run.any_output(|bytes| may_show_name(bytes, name))
}

/// A link or an optimiser only passes on the names of kernels that its inputs have.
fn is_compiled(run: &ObservedRun) -> bool {
    let is_object = |path: &str| ends_in_any(path, &[".o", ".bc", ".a", ".ll"]);
    let inputs = &run.input_set.inputs;
    !run.only_links() && (inputs.is_empty() || !inputs.iter().all(|input| is_object(&input.path)))
}

fn ends_in_any(path: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| path.ends_with(ending))
}

fn uses_home(run: &ObservedRun) -> bool {
    let Some(home) = run.task.action.variable("HOME") else {
        return false;
    };
    let dependencies = run.input_set.dependencies.iter();
    let mut paths = dependencies.flat_map(|one| one.folders.iter().chain([&one.subject]));
    paths.any(|path| std::path::Path::new(&**path).starts_with(&home))
}

/// A response file or one of clang's configuration files may have `-march=native`.
fn has_native_flag_in_a_file(run: &ObservedRun) -> bool {
    let action = &run.task.action;
    let commands = action.commands();
    let mut words = commands.flat_map(|command| arguments_of(command, action));
    if words.any(|word| depends_on_processor(&word)) {
        return true;
    }
    let mut arguments = run.programs.iter().flat_map(|one| &one.process.arguments);
    let has_response_files =
        arguments.any(|word| word.starts_with('@') || word.starts_with("--config"));
    if !has_response_files && !contents_in(run.input_set).any(|path| path.ends_with(".cfg")) {
        return false;
    }
    // One such file may name another, so any text that the run read may be one.
    contents_in(run.input_set).any(|path| {
        !ends_in_any(path, &[".o", ".bc", ".a", ".so"])
            && read_response_file(&run.task.root.join(path))
                .is_some_and(|text| depends_on_processor(&text))
    })
}
