//! What planning gives: the actions, the finished files, and what each library is made of.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use foldhash::HashSet;
use llvm_components_devices::Variant;
use llvm_components_pipeline::{Action, Plan, Timings, Word};
use llvm_components_sources::Source;

use crate::builtins;
use crate::error::Place;

pub(crate) const COMPILE_COMMANDS: &str = "compile_commands.json";

/// A project's plan, and what is known about the files that it will make.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planned {
    /// What to give to an [`Executor`](crate::pipeline::Executor).
    pub plan: Plan,
    /// The finished files.
    pub products: Vec<Product>,
    /// Why the recipe builds nothing here, if so.
    pub skipped: Option<String>,
    /// What the user should know.
    pub warnings: Vec<String>,
    /// The files and folders that planning looked at, present or not. The plan holds while they
    /// stay as they are.
    pub consulted: Vec<PathBuf>,
    /// Whether the plan also depends on an environment variable that the recipe reads.
    pub(crate) reads_variable: bool,
    /// Each build of each library, in the order of their actions.
    pub(crate) libraries: Vec<LibraryInfo>,
    /// The C and C++ files that its `embed` and `index` steps write.
    pub(crate) embeddings: Vec<Embedding>,
    /// The symbols that `embed` steps have made up, as the recipe named none.
    pub(crate) default_symbols: HashSet<Word>,
    /// Only a plan for the sources has these.
    pub(crate) listings: Vec<LibrarySources>,
    /// The outputs of the `compile` steps.
    pub(crate) compiled: HashSet<Word>,
    /// What those compile for, by the variant's suffix.
    pub(crate) compiled_for: BTreeMap<String, CompiledFor>,
    /// Each glob whose files have finished files named after them, with the folder where it starts.
    pub(crate) naming_globs: BTreeSet<(String, String)>,
}

/// A variant, and its first compile.
#[derive(Clone, Debug)]
pub(crate) struct CompiledFor {
    pub variant: Variant,
    /// The flags that name its triple and its device.
    pub flags: Vec<Word>,
    pub output: Word,
    pub place: Place,
}

/// A finished file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Product {
    /// Its path in the output folder.
    pub path: Word,
    /// What it is for, if its library is built per device.
    pub variant: Option<Variant>,
    /// The file that it is another name for.
    pub alias_of: Option<Word>,
    /// The folder that it is installed in: below the prefix, or absolute.
    pub install: Option<Word>,
}

/// The sources of one build of a library.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LibrarySources {
    /// The library's name.
    pub library: String,
    /// The variant's suffix and the matrix's values. Empty if it is built once.
    pub variant: String,
    /// The files that other libraries make for it, relative to the output folder.
    pub generated: Vec<Word>,
    /// The files of the tree.
    pub sources: Vec<Source>,
}

/// A generated file that defines a module or an index.
#[derive(Clone, Debug)]
pub(crate) struct Embedding {
    /// Its path in the output folder.
    pub path: Word,
    /// The name of the module's bytes, or of the index's function.
    pub symbol: Word,
    pub is_index: bool,
}

/// One library, as it is built for one variant and one value of each axis.
#[derive(Clone, Debug, Default)]
pub(crate) struct LibraryInfo {
    pub name: String,
    /// The variant's suffix and the matrix's values. Empty if it is built once.
    pub variant: String,
    /// The name and the value of each axis.
    pub axes: Vec<(String, String)>,
    /// Whether it is a goal, and is not only planned because another library uses it.
    pub is_wanted: bool,
    /// Whether the goals have its name.
    pub is_named: bool,
    /// The positions of its actions in the plan.
    pub actions: Range<usize>,
    pub products: Vec<Word>,
    /// The files that hold its code in the last form that has symbols, finished or not.
    pub code: Vec<Word>,
    /// Its compiled sources, in link order. Only a plan for checks or for symbols has them.
    pub objects: Vec<ObjectFile>,
    /// Those of the objects that are made from textual IR only to be read.
    pub(crate) assembled: Vec<Word>,
    /// The files that its last step leaves.
    pub results: Vec<Word>,
    /// The outputs of its `check` steps, and the files that those look at.
    pub checks: Vec<Word>,
    pub checked: Vec<Word>,
    /// The name of each of its tests, and the file that says that it has passed.
    pub tests: Vec<(String, Word)>,
    /// The variables that those files may leave undefined.
    pub external: Vec<Word>,
}

impl LibraryInfo {
    /// Its name and its variant, for a message.
    pub fn title(&self) -> String {
        if self.variant.is_empty() {
            return format!("`{}`", self.name);
        }
        format!("`{}` for {}", self.name, self.variant)
    }
}

/// What one source is compiled to.
#[derive(Clone, Debug)]
pub(crate) struct ObjectFile {
    pub path: Word,
    /// The source's path in the tree, or the name of a generated file.
    pub source: String,
    /// The layer whose list names the source.
    pub layer: Option<String>,
    /// The objects of the sources that it shadows. They are no goals of the plan.
    pub shadowed: Vec<ObjectFile>,
}

impl Planned {
    /// Where the time of the last runs went, by step and by variant. `None` if none is on record.
    pub fn timings(&self) -> Option<Timings> {
        let mut variants = vec![None; self.plan.actions.len()];
        for library in &self.libraries {
            if !library.variant.is_empty() {
                variants[library.actions.clone()].fill(Some(library.variant.clone()));
            }
        }
        // A label starts with the name of its step.
        let step_of: fn(&Action) -> &str =
            |action| action.label.split(' ').next().unwrap_or_default();
        Timings::of(&self.plan, step_of, variants)
    }

    /// The path of `compile_commands.json` in the output folder.
    pub fn compile_commands_file(&self) -> PathBuf {
        self.plan.root.join(COMPILE_COMMANDS)
    }

    pub(crate) fn empty(out: PathBuf) -> Self {
        let mut plan = Plan::new(out);
        plan.owns_root = true;
        plan.known_programs = &llvm_components_compiler::ProgramTable;
        plan.builtins = Some(builtins::steps());
        Self {
            plan,
            products: Vec::new(),
            skipped: None,
            warnings: Vec::new(),
            consulted: Vec::new(),
            reads_variable: false,
            libraries: Vec::new(),
            embeddings: Vec::new(),
            default_symbols: HashSet::default(),
            listings: Vec::new(),
            compiled: HashSet::default(),
            compiled_for: BTreeMap::new(),
            naming_globs: BTreeSet::new(),
        }
    }
}
