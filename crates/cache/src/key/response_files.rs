//! Reads the response files (`@FILE`) from which a run's compilers and tools took more arguments.

use std::collections::BTreeMap;
use std::path::Path;

use llvm_components_compiler::KnownProgram;
use llvm_components_pipeline::{DependencyKind, FileKind, InputSet, Program, Task};
use llvm_components_support::real_path;

/// A response file is not longer than this.
const MAX_SIZE: u64 = 16 << 20;

pub(crate) fn read_response_file(path: &Path) -> Option<String> {
    if path.metadata().ok()?.len() > MAX_SIZE {
        return None;
    }
    std::fs::read_to_string(path).ok()
}

/// The text of each file that a tool was given as `@FILE`, by its path in the input set.
pub(crate) fn response_files_of(
    task: &Task,
    input_set: &InputSet,
    programs: &[Program],
) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for program in programs {
        let process = &program.process;
        let words = process.arguments.iter();
        for name in words.filter_map(|word| word.strip_prefix('@')) {
            let kind = KnownProgram::of(&String::from_utf8_lossy(&process.program));
            let folder = String::from_utf8_lossy(&process.folder);
            let whole = Path::new(&*folder).join(name);
            if kind.is_some_and(KnownProgram::is_toolchain)
                && let Some(path) = spelling_of(&whole, task, input_set)
                && let Some(text) = read_response_file(&whole)
            {
                files.insert(path.to_owned(), text);
            }
        }
    }
    files
}

/// `None` if the run has made that file itself.
fn spelling_of<'a>(whole: &Path, task: &Task, input_set: &'a InputSet) -> Option<&'a str> {
    let real = real_path(whole).ok()?;
    let mut paths = contents_in(input_set);
    paths.find(|path| {
        Path::new(path).file_name() == whole.file_name()
            && real_path(task.root.join(path)).is_ok_and(|other| other == real)
    })
}

/// The paths of the inputs, and of the other files that were read and that no depfile names.
pub(crate) fn contents_in(input_set: &InputSet) -> impl Iterator<Item = &str> {
    let dependencies = input_set.dependencies.iter();
    let read = dependencies
        .filter(|one| one.kind == DependencyKind::Content && one.file_kind == FileKind::File);
    let inputs = input_set.inputs.iter().map(|input| &*input.path);
    inputs.chain(read.map(|one| &*one.subject))
}
