//! The ways in which a compiler puts a folder's path in a result so that no plain search finds it.

use std::path::Path;

use llvm_components_compiler::{
    Tool, may_hash_command_line, may_hash_source_path, may_hide_paths, may_show_folder,
    prefix_map_in, records_working_folder,
};
use llvm_components_pipeline::{DependencyKind, Output, Program};

use crate::argument_files::contents_in;
use crate::folder_ties::{Run, edits_text, path_of, tool_of};
use crate::roots::Root;

impl Run<'_> {
    /// The folders above this one that a prefix map has replaced, where the rest of its path may be
    /// in an output.
    pub fn mapped_parents_of(&self, root: &Root) -> Vec<&str> {
        let mut parents = Vec::new();
        for (old, new) in self
            .compiler_arguments
            .iter()
            .filter_map(|word| prefix_map_in(word))
        {
            for rest in root.spellings().filter_map(|root| root.strip_prefix(old)) {
                let mapped = format!("{new}{rest}");
                // A compiler may drop a dot before a file's path.
                let tidied = format!("{}/", mapped.trim_start_matches("./"));
                let shows = |output: &Output| {
                    may_show_folder(output.bytes(), &mapped)
                        || may_show_folder(output.bytes(), &tidied)
                };
                if !rest.is_empty() && self.made.files().any(shows) {
                    parents.push(old);
                }
            }
        }
        parents
    }

    /// GCC makes the name of a profile from the path of the object file.
    pub fn has_sought_profile_by(&self, root: &Root) -> bool {
        let mut profiles = self
            .input_set
            .dependencies
            .iter()
            .filter(|one| one.subject.ends_with(".gcda"));
        let has_profile_folder = self
            .compiler_arguments
            .iter()
            .any(|word| word.starts_with("-fprofile-use=") || word.starts_with("-fprofile-dir="));
        let names_root = |path: &str| path.contains('#') || root.shows_in(path.as_bytes());
        // Where that folder is missing, it alone is on record.
        let has_gcc = self
            .programs
            .iter()
            .any(|one| path_of(one).contains("/cc1"));
        (has_gcc && has_profile_folder) || profiles.any(|one| names_root(&one.subject))
    }

    /// Whether it only links, and so passes on what its inputs hold. Those are in the key.
    pub fn only_links(&self) -> bool {
        let makes_code =
            |program: &Program| Tool::makes_code(&path_of(program), &program.process.arguments);
        self.has_linker() && !self.programs.iter().any(makes_code)
    }

    fn has_linker(&self) -> bool {
        let mut programs = self.programs.iter();
        programs.any(|program| Tool::is_linker(&path_of(program)))
    }

    pub fn may_have_hidden(&self, root: &Root) -> bool {
        if self.only_links() {
            return false;
        }
        let has_source_below = self.has_source_below(root);
        // A driver tells its children the working folder, but does not hash that.
        let mut words = self
            .compiler_arguments
            .iter()
            .filter(|word| !word.contains("-compilation-dir="));
        let knows_place =
            words.any(|word| root.shows_in(word.as_bytes())) || self.has_read_by_relative_path();
        let hides = |output: &Output| {
            let bytes = output.bytes();
            may_hide_paths(bytes)
                || (has_source_below && may_hash_source_path(bytes))
                || (knows_place && may_hash_command_line(bytes))
        };
        if self.made.files().any(hides) {
            return true;
        }
        self.may_have_passed_through_object(root)
    }

    /// An object file with the path may have been stripped, packed or dumped, and be gone. What is
    /// left can still have a build ID or the digits of its bytes.
    fn may_have_passed_through_object(&self, root: &Root) -> bool {
        let mut goes_on = false;
        for program in self.programs {
            goes_on |= !matches!(
                tool_of(program),
                Some(Tool::Compiler | Tool::Backend | Tool::Shell)
            );
        }
        let is_working_folder = |path: &str| {
            let mut programs = self.programs.iter();
            programs.any(|program| program.process.folder == path.as_bytes())
                || Path::new(path) == &*self.task.root
        };
        let is_inside = self.task.real_root.starts_with(&root.real);
        let has_folder =
            is_inside && records_working_folder(&self.compiler_arguments, is_working_folder);
        let edits_text = self.programs.iter().any(edits_text);
        (goes_on && has_folder) || (edits_text && self.has_source_below(root))
    }

    fn has_read_by_relative_path(&self) -> bool {
        let dependencies = self.input_set.dependencies.iter();
        let headers = dependencies.filter(|one| one.aspect == DependencyKind::Header);
        let mut paths = contents_in(self.input_set).chain(headers.map(|one| &*one.subject));
        paths.any(|path| !path.starts_with('/'))
    }

    fn has_source_below(&self, root: &Root) -> bool {
        let mut flag = "";
        for word in &self.compiler_arguments {
            let is_value = ["-o", "-MF", "-MT", "-MQ"].contains(&flag);
            if word.starts_with('/') && !is_value && root.shows_in(word.as_bytes()) {
                return true;
            }
            flag = word;
        }
        false
    }
}
