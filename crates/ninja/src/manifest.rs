//! A whole manifest as a plan, and its targets.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use llvm_components_pipeline::{Action, Plan, StartOrder, Word};
use typed_arena::Arena;

use crate::logs::DepsLog;
use crate::paths::canonical;
use crate::syntax::{Quoting, parse};
use crate::translate::{Dyndeps, Spellings, Statement, translate};
use crate::{Error, Result, cmake_steps};

/// A `build.ninja` that has been read.
#[derive(Clone, Debug)]
pub struct Manifest {
    plan: Plan,
    spellings: Spellings,
    /// Its files, each with its mtime when it was read.
    files: Vec<(PathBuf, Option<SystemTime>)>,
    /// The other files that the plan was made from.
    pub(crate) consulted: Vec<PathBuf>,
    /// The goal that makes the manifest itself, if it has one.
    pub(crate) regeneration: Option<Word>,
    defaults: Vec<Word>,
    /// One for each action.
    pub(crate) statements: Vec<Statement>,
    dyndeps: Arc<Dyndeps>,
    /// The actions whose `opt` is done in pieces.
    split: HashSet<usize>,
    /// The first `phony` statement that names its output as an input, by its index.
    phony_cycle: Option<usize>,
    /// Where Ninja keeps its logs.
    pub(crate) log_folder: PathBuf,
}

impl Manifest {
    /// Reads `file` in the build folder `root`. With `search_path`, the value of `PATH`, a command
    /// that names its program without a folder can run without a shell.
    pub fn read(root: impl AsRef<Path>, file: &str, search_path: Option<&OsStr>) -> Result<Self> {
        crate::host::check_has_shell()?;
        let folder = std::path::absolute(&root);
        let folder = folder.map_err(|cause| Error::io("cannot find the build folder", cause))?;
        let folder: PathBuf = folder.components().collect();
        let Some(root) = folder.to_str() else {
            let problem = format!("{} is not UTF-8; move it", folder.display());
            return Err(Error::unsupported(problem));
        };
        let texts = Arena::new();
        let mut parsed = parse(&folder, file, &texts)?;
        let mut files = Vec::new();
        for file in &parsed.files {
            let path = folder.join(file);
            files.push((path.clone(), modified(&path)));
        }

        let spellings = Spellings::of(&parsed, root);
        let mut plan = Plan::new(root);
        plan.search_path = search_path.map(OsStr::to_owned);
        plan.builtins = Some(cmake_steps::steps());
        plan.known_programs = &llvm_components_compiler::ProgramTable;
        plan.start_order = StartOrder::ByDepth;
        let edges = std::mem::take(&mut parsed.edges);
        let translation = translate(edges, &parsed, &spellings, search_path)?;
        plan.actions = translation.actions;
        let dyndeps = Arc::new(Dyndeps::new(spellings.clone()));
        plan.dyndep_loader = Some(dyndeps.clone());
        let log_folder = folder.join(parsed.top_variable("builddir"));
        let defaults = std::mem::take(&mut parsed.defaults);
        drop(parsed);

        check_each_output_is_made_once(&plan.actions)?;
        let file: Word = spellings.in_plan(&canonical(file)).into();
        let mut actions = plan.actions.iter();
        let is_generated = actions.any(|action| action.outputs.contains(&file));
        let mut manifest = Self {
            regeneration: if is_generated { Some(file) } else { None },
            plan,
            spellings,
            files,
            consulted: translation.consulted,
            defaults: Vec::new(),
            statements: translation.statements,
            dyndeps,
            split: HashSet::default(),
            phony_cycle: translation.phony_cycle,
            log_folder,
        };
        let names: Vec<&str> = defaults.iter().map(|(name, _)| *name).collect();
        manifest.defaults = manifest
            .targets(&names)
            .map_err(|(index, error)| Error::invalid(error).at(&defaults[index].1))?;
        Ok(manifest)
    }

    /// The command line of each `build` statement that has one, in written order.
    pub fn command_lines(root: impl AsRef<Path>, file: &str) -> Result<Vec<String>> {
        let texts = Arena::new();
        let parsed = parse(root.as_ref(), file, &texts)?;
        let mut lines = Vec::new();
        for edge in &parsed.edges {
            if !edge.is_phony() {
                lines.push(parsed.value(edge, "command", Quoting::ForShell)?);
            }
        }
        Ok(lines)
    }

    /// The plan, for the goals that were last selected.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Makes `targets` the goals; `file^` is the first thing that is made from `file`. With none,
    /// the goals are the manifest's defaults, or else everything.
    pub fn select(&mut self, targets: &[impl AsRef<str>]) -> Result<()> {
        let mut names = Vec::new();
        for target in targets {
            names.push(match target.as_ref().strip_suffix('^') {
                Some(source) => self.first_made_from(source)?,
                None => target.as_ref().into(),
            });
        }
        let names: Vec<&str> = names.iter().map(|name| &**name).collect();
        let mut goals = self.targets(&names).map_err(|(_, error)| error)?;
        if goals.is_empty() {
            goals = self.defaults.clone();
        }
        self.plan.goals = if goals.is_empty() { None } else { Some(goals) };
        Ok(())
    }

    /// Has its libraries [optimised in pieces](llvm_components_split). Select the goals first.
    pub fn split_opt(&mut self) {
        self.split
            .extend(llvm_components_split::split_opt(&mut self.plan));
    }

    /// Whether the action at `index` does what a statement says. Only such a one is Ninja's business.
    pub(crate) fn is_as_written(&self, index: usize) -> bool {
        index < self.statements.len() && !self.split.contains(&index)
    }

    pub(crate) fn own_files(&self) -> Vec<PathBuf> {
        self.files.iter().map(|(file, _)| file.clone()).collect()
    }

    /// Whether one of its files has been written since it was read.
    pub(crate) fn has_changed(&self) -> bool {
        let mut files = self.files.iter();
        files.any(|(file, time)| modified(file) != *time)
    }

    /// The command of the action at `index` in the plan, as the manifest has it.
    pub(crate) fn command_line(&self, index: usize) -> &str {
        let command = &self.statements[index].command;
        command.as_deref().unwrap_or_default()
    }

    /// The outputs of that action as the manifest and any dyndep file spell them. `action` is that
    /// of an event, which has the outputs of both.
    pub(crate) fn written_outputs(&self, index: usize, action: &Action) -> Vec<Word> {
        if index >= self.statements.len() {
            return action.outputs.clone();
        }
        let planned = &self.plan.actions[index].outputs;
        let written = self.statements[index].written_outputs();
        let mut outputs = written.unwrap_or(planned).clone();
        for added in action.outputs.iter().skip(planned.len()) {
            outputs.push(self.dyndeps.as_written(added));
        }
        outputs
    }

    pub(crate) fn check_has_no_phony_cycle(&self) -> Result<()> {
        let Some(index) = self.phony_cycle else {
            return Ok(());
        };
        let action = &self.plan.actions[index];
        let name = &action.outputs[0];
        let problem = format!("dependency cycle: {name} -> {name} [-w phonycycle=err]");
        Err(Error::invalid(problem).at(&action.origin.clone().unwrap_or_default()))
    }

    /// The plan's spelling of each name, which must be an output or a source that some edge uses.
    /// An error comes with the index of its name.
    ///
    /// This goes through the plan once, which is cheaper than keeping an index of it.
    fn targets(&self, names: &[&str]) -> Result<Vec<Word>, (usize, Error)> {
        let spelt = |name: &&str| Word::from(self.spellings.in_plan(&canonical(name)));
        let targets: Vec<Word> = names.iter().map(spelt).collect();
        let mut unknown: HashSet<&Word> = targets.iter().collect();
        for action in self.plan.actions.iter().rev() {
            if unknown.is_empty() {
                break;
            }
            for file in action.outputs.iter().chain(inputs_of(action)) {
                unknown.remove(file);
            }
        }
        match targets.iter().position(|target| unknown.contains(target)) {
            Some(index) => Err((index, self.unknown_target(names[index], &targets[index]))),
            None => Ok(targets),
        }
    }

    fn first_made_from(&self, source: &str) -> Result<Word> {
        let path = canonical(source);
        let path = self.spellings.in_plan(&path);
        for action in &self.plan.actions {
            if inputs_of(action).any(|file| &**file == path) {
                return Ok(action.outputs[0].clone());
            }
        }
        // A header is known only from what was built.
        let deps = DepsLog::new(&self.log_folder).loaded();
        match deps.first_reader_of(&canonical(source)) {
            Some(output) => Ok(output.into()),
            None => Err(self.unknown_target(&format!("{source}^"), path)),
        }
    }

    fn unknown_target(&self, name: &str, path: &str) -> Error {
        let outputs = self.plan.actions.iter().flat_map(|action| &action.outputs);
        Error::unknown_target(name, path, outputs.map(|known| &**known))
    }
}

/// Order-only ones included.
fn inputs_of(action: &Action) -> impl Iterator<Item = &Word> {
    action.inputs.iter().chain(&action.order_only)
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

fn check_each_output_is_made_once(actions: &[Action]) -> Result<()> {
    let mut producers = HashMap::with_capacity_and_hasher(actions.len(), Default::default());
    for action in actions {
        for path in &action.outputs {
            if let Some(first) = producers.insert(path, action) {
                let (file, line) = first.origin.clone().unwrap_or_default();
                let problem = format!("{path} is already made at {file}:{line}; remove one");
                return Err(Error::invalid(problem).at(&action.origin.clone().unwrap_or_default()));
            }
        }
    }
    Ok(())
}
