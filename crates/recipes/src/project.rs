//! A recipe applied to a tree on a machine.

use std::path::{Path, PathBuf};

use llvm_components_devices::{Table, Variant};
use llvm_components_pipeline::{Plan, Word};
use llvm_components_sources::Source;

use crate::planner::{self, Purpose};
use crate::scope::{Context, Scope};
use crate::{Error, Host, Recipe, Result};

/// A recipe, and what to apply it to.
#[non_exhaustive]
pub struct Project<'a> {
    /// The recipe, with its options set.
    pub recipe: Recipe,
    /// The machine.
    pub host: Host<'a>,
    /// The tree. Nothing is written there.
    pub source: PathBuf,
    /// Where finished files go. Intermediate files and state go in its subfolders.
    pub out: PathBuf,
    /// The targets to build. None is all.
    pub targets: Vec<String>,
    /// The devices to build. None is all, and `auto` is this machine's GPUs.
    pub devices: Vec<String>,
    /// Where the files will be installed. By default `/usr/local`.
    pub prefix: PathBuf,
}

/// What a project comes to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planned {
    /// What to run, with [`Builtins`](crate::Builtins) as the runner.
    pub plan: Plan,
    /// The finished files.
    pub products: Vec<Product>,
    /// Why the recipe builds nothing here, if so.
    pub skipped: Option<String>,
    /// What the user should know.
    pub warnings: Vec<String>,
    /// The files and folders that planning looked at, present or not. The plan holds while they stay as they are.
    pub consulted: Vec<PathBuf>,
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

impl<'a> Project<'a> {
    /// A project that builds every target.
    pub fn new(
        recipe: Recipe,
        host: Host<'a>,
        source: impl Into<PathBuf>,
        out: impl Into<PathBuf>,
    ) -> Self {
        Self {
            recipe,
            host,
            source: source.into(),
            out: out.into(),
            targets: Vec::new(),
            devices: Vec::new(),
            prefix: "/usr/local".into(),
        }
    }

    /// The plan that builds it. Every source and every tool that this needs exists.
    pub fn plan(&self) -> Result<Planned> {
        Ok(self.plan_for(Purpose::Build)?.0)
    }

    /// The same, with the recipe's `check` steps.
    pub fn plan_with_checks(&self) -> Result<Planned> {
        Ok(self.plan_for(Purpose::Check)?.0)
    }

    /// Each library's sources. No tool is needed.
    pub fn sources(&self) -> Result<Vec<Listing>> {
        Ok(self.plan_for(Purpose::Sources)?.1)
    }

    /// The finished files that do not take their names from a source. Neither the tree nor a tool is needed.
    pub fn products(&self) -> Result<Vec<Product>> {
        Ok(self.plan_for(Purpose::Names)?.0.products)
    }

    /// The recipe's device table on this machine.
    pub fn table(&self) -> Result<Table> {
        self.recipe
            .targets
            .table(&Scope::new(&Context::new(self, text_of(&self.source)?)))
    }

    /// The variants that are selected, and a warning for each device that the table does not list.
    pub fn selection(&self) -> Result<llvm_components_devices::Selection> {
        let mut devices: Vec<Word> = self
            .devices
            .iter()
            .flat_map(|list| list.split([',', ';', ' ']))
            .map(Word::from)
            .collect();
        if devices
            .extract_if(.., |name| name.eq_ignore_ascii_case("auto"))
            .count()
            > 0
        {
            devices.extend(self.host.gpus()?);
        }
        let targets: Vec<&str> = self.targets.iter().map(String::as_str).collect();
        self.table()?
            .select(
                &targets,
                &devices.iter().map(|name| &**name).collect::<Vec<_>>(),
            )
            .map_err(Error::new)
    }

    fn plan_for(&self, purpose: Purpose) -> Result<(Planned, Vec<Listing>)> {
        let unusable = |folder: &Path, cause| {
            Error::new(format!(
                "cannot use the folder {}: {cause}",
                folder.display()
            ))
        };
        let source = self
            .source
            .canonicalize()
            .map_err(|cause| unusable(&self.source, cause))?;
        let out = self
            .out
            .canonicalize()
            .or_else(|_| std::path::absolute(&self.out))
            .map_err(|cause| unusable(&self.out, cause))?;
        if source.starts_with(&out) {
            return Err(Error::new(format!(
                "the output folder {} holds the sources; choose another",
                out.display()
            )));
        }
        text_of(&out)?;
        planner::plan(&Context::new(self, text_of(&source)?), out, purpose)
    }
}

fn text_of(path: &Path) -> Result<Word> {
    path.to_str()
        .map(Word::from)
        .ok_or_else(|| Error::new(format!("{} is not UTF-8; move it", path.display())))
}
