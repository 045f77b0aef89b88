//! Builds a folder as `ninja` does: the manifest is made again if it is out of date, and then the
//! targets are built.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread;

use llvm_components_pipeline::{
    self as pipeline, COMPILER_VARIABLES, Event, Executor, Receipt, Runner, Summary, Workspace,
};

use crate::{Builtins, Error, ErrorKind, Manifest, Result};

/// A generator that has not settled by then never will.
const MAX_REGENERATIONS: usize = 10;

/// Raise this when a change to the crates could make a build that had nothing to do have something.
/// Receipts from before it then no longer hold.
const RULES_VERSION: u32 = 2;

/// A build folder, and what to build in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Build {
    /// The manifest's name. By default it is `build.ninja`.
    pub file: String,
    /// What to build, as for [`Manifest::select`]. By default it is the manifest's defaults.
    pub targets: Vec<String>,
    root: PathBuf,
    search_path: Option<OsString>,
    /// The values of [`COMPILER_VARIABLES`].
    compiler_variables: Vec<Option<OsString>>,
    manifest: Option<Manifest>,
}

/// How one pass over one version of the manifest ended.
enum Pass {
    Done(Summary),
    /// The manifest has changed, and must be read again.
    Regenerated,
}

impl Build {
    /// A build in `folder`. Commands inherit this process's environment, so `environment` should
    /// read that: `|name| std::env::var_os(name)`.
    pub fn new(
        folder: impl AsRef<Path>,
        environment: impl Fn(&str) -> Option<OsString>,
    ) -> Result<Self> {
        crate::host::check_has_shell()?;
        let folder = folder.as_ref();
        let cannot_enter = |cause| Error::io(format!("cannot enter {}", folder.display()), cause);
        let mut root = folder.canonicalize().map_err(cannot_enter)?;
        // A shell that Ninja starts keeps an inherited `PWD` that is right, and compilers record
        // it.
        if let Some(inherited) = environment("PWD").map(PathBuf::from)
            && inherited.is_absolute()
            && inherited.canonicalize().is_ok_and(|real| real == root)
        {
            root = inherited;
        }
        Ok(Self {
            file: "build.ninja".into(),
            targets: Vec::new(),
            root,
            search_path: environment("PATH"),
            compiler_variables: COMPILER_VARIABLES.map(&environment).into(),
            manifest: None,
        })
    }

    /// The build folder, as commands have it in `PWD`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The manifest as the last [run](Self::run) read it. A run that finds a receipt reads none.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.manifest.as_ref()
    }

    /// Reads the manifest as it is now.
    pub fn read(&self) -> Result<Manifest> {
        Manifest::read(&self.root, &self.file, self.search_path.as_deref())
    }

    /// Brings the manifest and then the targets up to date. A command that fails is reported as an
    /// event and counted in the summary. The executor's own receipt is not used.
    pub fn run(&mut self, executor: &Executor, report: &mut dyn FnMut(Event)) -> Result<Summary> {
        for _ in 0..MAX_REGENERATIONS {
            let receipt = Receipt::new(self.receipt_key());
            if !executor.lists_sources
                && let Some(summary) = receipt.check(&self.root)
            {
                return Ok(summary);
            }
            self.manifest = None;
            let (manifest, workspace) = self.read_and_open(executor, report)?;
            let Some(workspace) = workspace else {
                return Ok(Summary::interrupted());
            };
            let manifest = self.manifest.insert(manifest);
            if let Pass::Done(summary) = pass(manifest, &self.targets, workspace, receipt, report)?
            {
                return Ok(summary);
            }
        }
        let problem = format!(
            "{} is still out of date after {MAX_REGENERATIONS} regenerations; look for an input \
             dated in the future",
            self.file
        );
        Err(Error::new(ErrorKind::NeverSettles, problem))
    }

    /// Reading the manifest takes about as long as loading the state and looking at the files, so
    /// another thread does it.
    fn read_and_open<'a>(
        &self,
        executor: &Executor<'a>,
        report: &mut dyn FnMut(Event),
    ) -> Result<(Manifest, Option<Workspace<'a>>)> {
        // A folder that has no manifest must not get a state.
        if !self.root.join(&self.file).is_file() {
            self.read()?;
        }
        thread::scope(|scope| {
            let reader = thread::Builder::new().spawn_scoped(scope, || self.read());
            let mut workspace = Workspace::open(&self.root, executor, report)?;
            let Ok(reader) = reader else {
                return Ok((self.read()?, workspace));
            };
            if let Some(workspace) = &mut workspace {
                workspace.look_ahead(|| reader.is_finished());
            }
            let manifest = reader
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok((manifest?, workspace))
        })
    }

    /// Removes the manifest's outputs that this crate or Ninja is on record as having made, apart
    /// from a generator's. Returns the number of files.
    pub fn clean(&self, report: &mut dyn FnMut(Event)) -> Result<usize> {
        let manifest = self.read()?;
        let made_by_ninja = manifest.ninja_log.made();
        let was_made = |path: &str| made_by_ninja.contains(path);
        Ok(pipeline::clean_with(manifest.plan(), &was_made, report)?)
    }

    /// All that a build depends on and that is in no file. Each part has its length before it.
    fn receipt_key(&self) -> String {
        let mut parts = vec![
            Builtins.builtin_version().into(),
            self.root.to_string_lossy(),
            self.file.as_str().into(),
        ];
        for value in self.compiler_variables.iter().chain([&self.search_path]) {
            parts.push(match value {
                Some(value) => format!("={}", value.to_string_lossy()).into(),
                None => "".into(),
            });
        }
        parts.extend(self.targets.iter().map(|target| target.as_str().into()));
        let mut key = RULES_VERSION.to_string();
        for part in parts {
            key += &format!(" {}:{part}", part.len());
        }
        key
    }
}

fn pass(
    manifest: &mut Manifest,
    targets: &[String],
    mut workspace: Workspace,
    mut receipt: Receipt,
    report: &mut dyn FnMut(Event),
) -> Result<Pass> {
    // Another build may have made the manifest again while this one waited for it.
    if manifest.has_changed() {
        return Ok(Pass::Regenerated);
    }
    receipt.consulted = manifest.own_files();
    receipt.consulted.extend_from_slice(&manifest.consulted);
    workspace.executor.receipt = Some(receipt);
    let is_dry_run = workspace.executor.dry_run;

    // An unknown target is an error only once the manifest is known to be up to date.
    let selected = manifest.select(targets);
    let manifest = &*manifest;
    let regeneration = manifest.regeneration();
    if regeneration.is_none() {
        selected.clone()?;
    }

    let mut has_warned = false;
    let mut report_and_withdraw = |event: Event| {
        if let Event::Started { action, .. } = event
            && !is_dry_run
            && let Err(cause) = manifest.ninja_log.withdraw(action)
            && !has_warned
        {
            has_warned = true;
            report(Event::Warning(&format!(
                "cannot update .ninja_log ({cause}); remove it before running Ninja here"
            )));
        }
        report(event);
    };
    let mut is_regenerated = false;
    let mut is_target_due = false;
    let mut goes_on = |so_far: &Summary| {
        // A dry run cannot know what the new manifest would say.
        if is_dry_run && so_far.ran > 0 {
            return false;
        }
        is_regenerated = manifest.has_changed();
        is_target_due = !is_regenerated;
        is_target_due && selected.is_ok()
    };
    let summary = workspace.run(
        manifest.plan(),
        regeneration.as_slice(),
        &mut goes_on,
        &mut report_and_withdraw,
    )?;
    if is_regenerated {
        return Ok(Pass::Regenerated);
    }
    if is_target_due {
        selected?;
    }
    Ok(Pass::Done(summary))
}
