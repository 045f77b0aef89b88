//! What a project comes to, and what can be done with that besides running it.

mod compile_commands;
mod install;
mod libraries;
mod review;
mod watching;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use llvm_components_devices::Variant;
use llvm_components_pipeline::{Plan, Word};
use llvm_components_sources::Source;

use crate::{Result, builtins};
pub use compile_commands::{CompileCommand, remove_compile_commands};
pub use libraries::{LibraryPlan, Origin, Part};
pub use review::{Loss, is_clangs_mark};

/// What a project comes to.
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
    /// Each build of each library, in the order of their actions.
    pub libraries: Vec<LibraryPlan>,
    /// The C and C++ files that its `embed` and `index` steps write.
    pub embeddings: Vec<Embedding>,
    /// Only a plan for the sources has these.
    pub(crate) listings: Vec<Listing>,
    /// The outputs of the `compile` steps.
    pub(crate) compiled: HashSet<Word>,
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

/// A generated file that defines a module or an index.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Embedding {
    /// Its path in the output folder.
    pub path: Word,
    /// The name of the module's bytes, or of the index's function.
    pub symbol: Word,
    /// Whether it is an index.
    pub is_index: bool,
}

/// The sources of one build of a library.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The library's name.
    pub library: String,
    /// The variant's suffix and the matrix's values. Empty if it is built once.
    pub variant: String,
    /// The files that other libraries make for it, relative to the output folder.
    pub generated: Vec<Word>,
    /// The files of the tree.
    pub sources: Vec<Source>,
}

impl Planned {
    pub(crate) fn empty(out: PathBuf) -> Self {
        let mut plan = Plan::new(out);
        plan.owns_root = true;
        plan.known_programs = &llvm_components_compiler::KnownTools;
        plan.builtins = Some(builtins::steps());
        Self {
            plan,
            products: Vec::new(),
            skipped: None,
            warnings: Vec::new(),
            consulted: Vec::new(),
            libraries: Vec::new(),
            embeddings: Vec::new(),
            listings: Vec::new(),
            compiled: HashSet::default(),
        }
    }

    /// Copies the finished files, which must have been built, to their folders under `prefix`.
    /// An alias stays a relative link. Returns what was written.
    ///
    /// `staging` is `DESTDIR`. It goes before every path, and into no file.
    pub fn install(&self, prefix: &Path, staging: Option<&Path>) -> Result<Vec<PathBuf>> {
        install::install(&self.products, &self.plan.root, prefix, staging)
    }

    /// The command of each `compile` step, as editors want it.
    pub fn compile_commands(&self) -> impl Iterator<Item = CompileCommand<'_>> {
        self.plan.actions.iter().filter_map(|action| {
            let output = self.compiled.get(action.outputs.first()?)?;
            let command = action.commands().next()?;
            let arguments = command.arguments.iter().skip(command.is_launcher.into());
            Some(CompileCommand {
                directory: &self.plan.root,
                file: action.inputs.first()?,
                output,
                arguments: arguments.map(|word| &**word).collect(),
            })
        })
    }

    /// The path of `compile_commands.json` in the output folder.
    pub fn compile_commands_file(&self) -> PathBuf {
        self.plan.root.join(compile_commands::FILE)
    }

    /// Writes [that file](Self::compile_commands_file), unless it is right already.
    pub fn write_compile_commands(&self) -> Result<()> {
        let path = self.compile_commands_file();
        if compile_commands::is_in(&path, self.compile_commands()) {
            return Ok(());
        }
        compile_commands::write(&path, self.compile_commands())
    }
}
