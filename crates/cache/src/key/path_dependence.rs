//! Says whether a result may depend on where the build folder or the base folder is.
//!
//! What a known or a vouched program makes is searched for the path. Any other program may hash it
//! or write it in some other way, so for that it is enough to have learnt it.

use std::collections::HashSet;
use std::path::Path;

use llvm_components_compiler::{
    KnownProgram, absolute_inputs_in, may_hash_command_line, may_hash_source_path, may_hide_paths,
    may_show_folder, names_profile_folder, prefix_map_in, records_working_folder,
    sets_compilation_folder,
};
use llvm_components_pipeline::{DependencyKind, Output, Program, Step};

use super::observed_run::{ObservedRun, edits_text, kind_of, path_of};
use super::prefixes::Prefix;
use super::response_files::contents_in;

impl ObservedRun<'_> {
    pub fn depends_on(&self, prefix: &Prefix) -> bool {
        self.may_have_asked_for_paths()
            || self.may_have_changed(prefix)
            || self.has_searched_above(prefix)
            || self.has_sought_profile_by(prefix)
            || self.may_have_hidden(prefix)
            || self.result.files().any(|output| prefix.may_show_in(output))
    }

    fn may_have_asked_for_paths(&self) -> bool {
        let mut dependencies = self.input_set.dependencies.iter();
        let has_resolved = dependencies
            .any(|one| one.kind == DependencyKind::RealPath && !one.subject.starts_with('/'));
        for program in self.programs {
            let process = &program.process;
            let knows_folder = has_resolved
                || process.uses.folder
                || process.variables.iter().any(|name| name == "PWD");
            if (program.is_untrusted() && knows_folder)
                || KnownProgram::prints_real_paths(&path_of(program))
            {
                return true;
            }
        }
        false
    }

    /// Whether the path was given to something that can turn it into other text, as `md5sum` does.
    fn may_have_changed(&self, prefix: &Prefix) -> bool {
        let action = &self.task.action;
        let is_in = |word: &str| prefix.shows_in(word.as_bytes());
        if let [Step::Builtin(words)] = &action.steps[..] {
            let mut outputs = self.result.outputs.iter();
            let has_files = outputs.any(|output| !matches!(output, Output::Link(_)));
            return has_files && words.iter().any(|word| is_in(word));
        }
        let mut is_given = matches!(&action.response_file, Some((_, content)) if is_in(content));
        is_given |= self.response_files.values().any(|text| is_in(text));
        let mut can_change_text = false;
        for program in self.programs {
            if kind_of(program).is_some_and(KnownProgram::is_toolchain) {
                continue;
            }
            let arguments = &program.process.arguments;
            is_given |= arguments.iter().skip(1).any(|word| is_in(word));
            can_change_text |=
                program.is_untrusted() || (edits_text(program) && !program.is_vouched);
        }
        is_given && can_change_text
    }

    /// Whether one name was looked for in the folder and then in those above it, as a formatter
    /// looks for its settings. From another folder that search would go elsewhere.
    fn has_searched_above(&self, prefix: &Prefix) -> bool {
        if self.programs.iter().all(Program::is_known) {
            return false;
        }
        let Some(parent) = Path::new(&prefix.real).parent() else {
            return false;
        };
        let mut names_below = HashSet::new();
        let mut names_above = HashSet::new();
        for dependency in &self.input_set.dependencies {
            let subject = Path::new(&*dependency.subject);
            let named = dependency.folders.iter();
            let mut folders: Vec<&Path> = named.map(|folder| Path::new(&**folder)).collect();
            if folders.is_empty() {
                folders.extend(subject.parent());
            }
            for folder in folders {
                if folder == parent {
                    names_above.insert(subject.file_name());
                } else if folder.is_relative() && dependency.kind == DependencyKind::Absence {
                    names_below.insert(subject.file_name());
                }
            }
        }
        !names_below.is_disjoint(&names_above)
    }
}

/// The ways in which a compiler puts a folder's path in a result so that no plain search finds it.
impl ObservedRun<'_> {
    /// The folders above this one that a prefix map has replaced, where the rest of its path may be
    /// in an output.
    pub fn mapped_parents_of(&self, prefix: &Prefix) -> Vec<&str> {
        let mut parents = Vec::new();
        let words = self.compiler_arguments.iter();
        for (old, new) in words.filter_map(|word| prefix_map_in(word)) {
            for rest in prefix.spellings().filter_map(|path| path.strip_prefix(old)) {
                let mapped = format!("{new}{rest}");
                // A compiler may drop a dot before a file's path.
                let cleaned = format!("{}/", mapped.trim_start_matches("./"));
                let shows = |bytes: &[u8]| {
                    may_show_folder(bytes, &mapped) || may_show_folder(bytes, &cleaned)
                };
                if !rest.is_empty() && self.any_output(shows) {
                    parents.push(old);
                }
            }
        }
        parents
    }

    /// GCC makes the name of a profile from the path of the object file.
    fn has_sought_profile_by(&self, prefix: &Prefix) -> bool {
        // Where the folder of profiles is missing, it alone is in the trace.
        let is_gcc = |program: &Program| path_of(program).contains("/cc1");
        let mut words = self.compiler_arguments.iter();
        if self.programs.iter().any(is_gcc) && words.any(|word| names_profile_folder(word)) {
            return true;
        }
        let dependencies = self.input_set.dependencies.iter();
        let mut profiles = dependencies.filter(|one| one.subject.ends_with(".gcda"));
        profiles.any(|one| one.subject.contains('#') || prefix.shows_in(one.subject.as_bytes()))
    }

    fn may_have_hidden(&self, prefix: &Prefix) -> bool {
        if self.only_links() {
            return false;
        }
        let has_source_below = self.has_source_below(prefix);
        // A driver tells its children the working folder, but does not hash that.
        let words = self.compiler_arguments.iter();
        let mut words = words.filter(|word| !sets_compilation_folder(word));
        let knows_place =
            words.any(|word| prefix.shows_in(word.as_bytes())) || self.has_read_by_relative_path();
        let hides = |bytes: &[u8]| {
            may_hide_paths(bytes)
                || (has_source_below && may_hash_source_path(bytes))
                || (knows_place && may_hash_command_line(bytes))
        };
        self.any_output(hides) || self.may_have_passed_through_object(prefix)
    }

    /// An object file with the path may have been stripped, packed or dumped, and be gone. What is
    /// left can still have a build ID or the digits of its bytes.
    fn may_have_passed_through_object(&self, prefix: &Prefix) -> bool {
        let mut goes_on = false;
        for program in self.programs {
            goes_on |= !matches!(
                kind_of(program),
                Some(KnownProgram::Compiler | KnownProgram::Backend | KnownProgram::Shell)
            );
        }
        let is_working_folder = |path: &str| {
            let mut programs = self.programs.iter();
            programs.any(|program| program.process.folder == path.as_bytes())
                || Path::new(path) == &*self.task.root
        };
        let is_inside = self.task.real_root.starts_with(&prefix.real);
        let has_folder =
            is_inside && records_working_folder(&self.compiler_arguments, is_working_folder);
        let edits_text = self.programs.iter().any(edits_text);
        (goes_on && has_folder) || (edits_text && self.has_source_below(prefix))
    }

    fn has_read_by_relative_path(&self) -> bool {
        let dependencies = self.input_set.dependencies.iter();
        let headers = dependencies.filter(|one| one.kind == DependencyKind::Header);
        let mut paths = contents_in(self.input_set).chain(headers.map(|one| &*one.subject));
        paths.any(|path| !path.starts_with('/'))
    }

    fn has_source_below(&self, prefix: &Prefix) -> bool {
        let paths = absolute_inputs_in(&self.compiler_arguments);
        paths.iter().any(|path| prefix.shows_in(path.as_bytes()))
    }
}
