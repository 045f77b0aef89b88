//! Builds a folder as `ninja` does: the manifest is made again if it is out of date, and then the
//! targets are built.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Instant;

use llvm_components_pipeline::{BuildFolder, Event, Executor, FileDigest, Receipt, Reuse, Summary};

use crate::shared_logs::SharedLogs;
use crate::{Error, ErrorKind, Manifest, Result, Tool, ToolSummary, cmake_steps};

/// A generator that has not settled by then never will.
const MAX_REGENERATIONS: usize = 10;

/// Raise this when a change to the crates could make a build that had nothing to do have something.
/// Receipts from before it then no longer hold.
const RULES_VERSION: u32 = 3;

/// A build folder, and what to build in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Build {
    /// The manifest's name. By default it is `build.ninja`.
    pub file: String,
    /// What to build, as for [`Manifest::select`]. By default it is the manifest's defaults.
    pub targets: Vec<String>,
    /// Remove a depfile once it is in `.ninja_deps`, as Ninja does. By default it stays.
    pub removes_depfiles: bool,
    /// Refuse a `phony` statement that names its output as an input. By default that input is
    /// ignored.
    pub refuses_phony_cycles: bool,
    /// [Optimise in pieces](llvm_components_split). By default that is not done.
    pub splits_opt: bool,
    root: PathBuf,
    search_path: Option<OsString>,
    manifest: Option<Manifest>,
    /// Whether the last run found the manifest up to date, or made it so. If not, a failure was one
    /// of its regeneration.
    pub(crate) has_reached_targets: bool,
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
            removes_depfiles: false,
            refuses_phony_cycles: false,
            splits_opt: false,
            root,
            search_path: environment("PATH"),
            manifest: None,
            has_reached_targets: false,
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
        self.run_with_manifests(executor, &mut |event, _| report(event))
    }

    /// The same, where an event of an action comes with the manifest that the action is from.
    pub(crate) fn run_with_manifests(
        &mut self,
        executor: &Executor,
        report: &mut dyn FnMut(Event, Option<&Manifest>),
    ) -> Result<Summary> {
        let begun = Instant::now();
        self.has_reached_targets = false;
        for _ in 0..MAX_REGENERATIONS {
            let receipt = Receipt::new(self.receipt_key(executor));
            if !executor.lists_sources
                && executor.reuse == Reuse::Take
                && let Some(summary) = receipt.check(&self.root)
            {
                self.has_reached_targets = true;
                return Ok(summary);
            }
            self.manifest = None;
            let (mut manifest, folder) =
                self.read_and_open(executor, &mut |event| report(event, None))?;
            let Some(folder) = folder else {
                return Ok(Summary::interrupted());
            };
            let pass = self.pass(&mut manifest, folder, receipt, begun, report);
            self.manifest = Some(manifest);
            if let Pass::Done(summary) = pass? {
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
    ) -> Result<(Manifest, Option<BuildFolder<'a>>)> {
        // A folder that has no manifest must not get a state.
        if !self.root.join(&self.file).is_file() {
            self.read()?;
        }
        thread::scope(|scope| {
            let reader = thread::Builder::new().spawn_scoped(scope, || self.read());
            let mut folder = BuildFolder::open(&self.root, executor, report)?;
            let Ok(reader) = reader else {
                return Ok((self.read()?, folder));
            };
            if let Some(folder) = &mut folder {
                folder.stat_ahead(|| reader.is_finished());
            }
            let manifest = reader
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok((manifest?, folder))
        })
    }

    /// Runs one of Ninja's tools, which prints to `out`. A reader that closes the pipe is no
    /// failure. A command of a running build may do this.
    pub fn run_tool(
        &self,
        tool: &Tool,
        out: &mut dyn Write,
        report: &mut dyn FnMut(Event),
    ) -> Result<ToolSummary> {
        tool.run(&self.root, &self.file, out, report)
    }

    /// All that a build depends on and that is in no file. Each part has its length before it.
    fn receipt_key(&self, executor: &Executor) -> String {
        let mut parts = vec![
            cmake_steps::VERSION.as_str().into(),
            self.root.to_string_lossy(),
            self.file.as_str().into(),
        ];
        parts.push(match &self.search_path {
            // No file of the state holds a variable's value.
            Some(value) => format!("{:x?}", FileDigest::digest_of(value.as_encoded_bytes())).into(),
            None => "".into(),
        });
        parts.extend(self.targets.iter().map(|target| target.as_str().into()));
        let mut key = RULES_VERSION.to_string();
        if !executor.can_observe() {
            key += " unobserved";
        }
        if self.refuses_phony_cycles {
            key += " strict";
        }
        if self.splits_opt {
            key += &format!(" split {}", llvm_components_split::version());
        }
        if let Some(base) = &executor.base_folder {
            key += " relative";
            parts.push(base.to_string_lossy());
        }
        if !executor.vouched.is_empty() {
            key += &format!(" vouched {}", executor.vouched.len());
            parts.extend(executor.vouched.iter().map(|name| name.as_str().into()));
        }
        for part in parts {
            key += &format!(" {}:{part}", part.len());
        }
        key
    }

    /// Regenerates the manifest if need be, and builds the targets unless that has changed it.
    fn pass(
        &mut self,
        manifest: &mut Manifest,
        folder: BuildFolder,
        mut receipt: Receipt,
        begun: Instant,
        report: &mut dyn FnMut(Event, Option<&Manifest>),
    ) -> Result<Pass> {
        // Another build may have made the manifest again while this one waited for it.
        if manifest.has_changed() {
            return Ok(Pass::Regenerated);
        }
        if self.refuses_phony_cycles {
            manifest.check_has_no_phony_cycle()?;
        }
        // An unknown target is an error only once the manifest is known to be up to date.
        let selected = manifest.select(&self.targets);
        if self.splits_opt && !folder.executor.is_throwaway {
            manifest.split_opt();
        }
        let manifest = &*manifest;
        let mut regeneration = manifest.regeneration.clone();
        // Without a record, the manifest would never seem up to date.
        if folder.executor.is_throwaway {
            regeneration = None;
        }
        self.has_reached_targets = regeneration.is_none();
        if self.has_reached_targets {
            selected.clone()?;
        }

        let mut folder: BuildFolder<'_> = folder;
        receipt.consulted = manifest.own_files();
        receipt.consulted.extend_from_slice(&manifest.consulted);
        folder.executor.receipt = Some(receipt);
        let logs = SharedLogs::new(manifest, begun, self.removes_depfiles);
        folder.ninja_log = Some(Box::new(logs));
        let is_dry_run = folder.executor.dry_run;
        let mut is_regenerated = false;
        let mut goes_on = |so_far: &Summary| {
            // A dry run cannot know what the new manifest would say.
            if is_dry_run && so_far.ran > 0 {
                return false;
            }
            is_regenerated = manifest.has_changed();
            self.has_reached_targets = !is_regenerated;
            self.has_reached_targets && selected.is_ok()
        };
        let summary = folder.run(
            manifest.plan(),
            regeneration.as_slice(),
            &mut goes_on,
            &mut |event| report(event, Some(manifest)),
        )?;
        if is_regenerated {
            return Ok(Pass::Regenerated);
        }
        if self.has_reached_targets {
            selected?;
        }
        Ok(Pass::Done(summary))
    }
}
