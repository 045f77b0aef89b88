//! A recipe applied to a tree on a machine.

use std::path::{Path, PathBuf};

use llvm_components_devices::{Selection, Table};
use llvm_components_pipeline::Word;
use llvm_components_support::{real_path, with_forward_slashes};

use crate::plan::{Context, Purpose, Scope};
use crate::planner::Planner;
use crate::{Error, ErrorKind, Goals, Host, Planned, Product, Recipe, Result, SourceList, host};

/// A recipe, and what to apply it to.
#[non_exhaustive]
pub struct Project<'a> {
    /// The recipe, with its options set.
    pub recipe: Recipe,
    /// The machine.
    pub host: Host<'a>,
    /// The tree of sources. Nothing is written there, unless `out` lies inside it.
    pub source: PathBuf,
    /// Where finished files go. Intermediate files and state go in its subfolders.
    pub out: PathBuf,
    /// The targets to build. An empty list means all.
    pub targets: Vec<String>,
    /// The devices to build. An empty list means all, and `auto` means this machine's GPUs.
    pub devices: Vec<String>,
    /// Where the files will be installed. By default it is `/usr/local`.
    pub prefix: PathBuf,
    /// The libraries and the files to build.
    pub goals: Goals,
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
            goals: Goals::default(),
        }
    }

    /// The plan that builds it. Every source and every tool that this needs exists.
    pub fn plan(&self) -> Result<Planned> {
        self.plan_for(Purpose::Build)
    }

    /// The same, with the recipe's `check` steps and with what [`Planned::symbol_warnings`] needs.
    pub fn plan_with_checks(&self) -> Result<Planned> {
        self.plan_for(Purpose::Check)
    }

    /// The same without those steps, and with what [`Planned::symbol_tables`] needs.
    pub fn plan_for_symbols(&self) -> Result<Planned> {
        self.plan_for(Purpose::Symbols)
    }

    /// Each library's sources. No tool is needed.
    pub fn sources(&self) -> Result<SourceList> {
        let planned = self.plan_for(Purpose::Sources)?;
        Ok(SourceList {
            libraries: planned.listings,
            warnings: planned.warnings,
        })
    }

    /// The finished files that do not take their names from a source. Neither the sources nor any
    /// tool is needed.
    pub fn products(&self) -> Result<Vec<Product>> {
        Ok(self.plan_for(Purpose::Names)?.products)
    }

    /// The recipe's device table on this machine.
    pub fn table(&self) -> Result<Table> {
        let context = self.context(&self.source)?;
        self.recipe.targets.table(&Scope::new(&context))
    }

    /// The variants that are selected, and a warning for each device that the table does not list.
    pub fn selection(&self) -> Result<Selection> {
        let mut devices: Vec<&str> = Vec::new();
        let mut wants_gpus = false;
        let lists = self.devices.iter();
        for name in lists.flat_map(|list| list.split([',', ';', ' '])) {
            if name.eq_ignore_ascii_case("auto") {
                wants_gpus = true;
            } else {
                devices.push(name);
            }
        }
        let gpus = if wants_gpus {
            self.host.gpus()?
        } else {
            Vec::new()
        };
        devices.extend(gpus.iter().map(|gpu| &**gpu));
        let targets: Vec<&str> = self.targets.iter().map(String::as_str).collect();
        let selection = self.table()?.select(&targets, &devices);
        selection.map_err(|cause| Error::wrapping(ErrorKind::BadSelection, cause))
    }

    fn plan_for(&self, purpose: Purpose) -> Result<Planned> {
        let (source, out) = self.real_folders()?;
        let mut mismatch = None;
        if purpose != Purpose::Names {
            mismatch = self.recipe.upstream.mismatch(&source);
        }
        match (self.plan_in(&source, out, purpose), mismatch) {
            (Ok(mut planned), mismatch) => {
                planned.warnings.splice(..0, mismatch);
                planned
                    .consulted
                    .extend(self.recipe.upstream.paths(&source));
                Ok(planned)
            }
            (Err(error), Some(mismatch)) => Err(error.advise_below(mismatch)),
            (Err(error), None) => Err(error),
        }
    }

    fn plan_in(&self, source: &Path, out: PathBuf, purpose: Purpose) -> Result<Planned> {
        let context = self.context(source)?;
        let mut planner = Planner::new(&context, out, purpose);
        // A recipe that is skipped may have nothing to select from, such as a GPU.
        if !planner.skips()? {
            planner.add_libraries(&self.table()?, self.selection()?, &self.goals, &self.out)?;
        }
        Ok(planner.finish())
    }

    fn context(&self, source: &Path) -> Result<Context<'_>> {
        let source = text_of(source)?;
        Ok(Context::new(&self.recipe, &self.host, source, &self.prefix))
    }

    /// The source folder and the output folder. The second need not exist yet.
    fn real_folders(&self) -> Result<(PathBuf, PathBuf)> {
        let source = real_path(&self.source);
        let source = source.map_err(|cause| Error::io("use the folder", &self.source, cause))?;
        let out = real_path(&self.out);
        let out = out.or_else(|_| std::path::absolute(&self.out));
        let out = out.map_err(|cause| Error::io("use the folder", &self.out, cause))?;
        if source.starts_with(&out) {
            let out = out.display();
            let problem = format!("the output folder {out} holds the sources; choose another");
            return Err(Error::new(ErrorKind::BadFolder, problem));
        }
        text_of(&out)?;
        Ok((source, out))
    }
}

fn text_of(path: &Path) -> Result<Word> {
    let problem = match host::why_unusable(path) {
        Some(reason) => format!("cannot use {}: {reason}", path.display()),
        None if path.to_str().is_none() => format!("{} is not UTF-8; move it", path.display()),
        None => return Ok(with_forward_slashes(path).into()),
    };
    Err(Error::new(ErrorKind::BadFolder, problem))
}
