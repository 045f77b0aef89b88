//! A whole manifest as a plan, and its targets.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashMap;
use llvm_components_pipeline::{Action, Plan, Tracking, Word};
use typed_arena::Arena;

use crate::log::NinjaLog;
use crate::paths::canonical;
use crate::syntax::{Quoting, parse};
use crate::translate::{Spellings, Translator};
use crate::{Error, ErrorKind, Result, cmake};

/// A name that differs from a target by more edits than this is not taken for a slip.
const MAX_SLIPS: usize = 3;

/// A `build.ninja` that has been read.
#[derive(Clone, Debug)]
pub struct Manifest {
    plan: Plan,
    spellings: Spellings,
    /// Its own name, as the plan spells it.
    file: Word,
    /// Its files, each with its mtime when it was read.
    files: Vec<(PathBuf, Option<SystemTime>)>,
    /// The other files that the plan was made from.
    pub(crate) consulted: Vec<PathBuf>,
    /// The index of each output's action.
    makers: HashMap<Word, usize>,
    defaults: Vec<Word>,
    pub(crate) ninja_log: NinjaLog,
}

impl Manifest {
    /// Reads `file` in the build folder `root`. With `search_path`, the value of `PATH`, a command
    /// that names its program without a folder can run without a shell.
    pub fn read(root: impl AsRef<Path>, file: &str, search_path: Option<&OsStr>) -> Result<Self> {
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
        plan.builtins = Some(cmake::steps());
        plan.actions.reserve_exact(parsed.edges.len());
        let mut translator = Translator::new(&parsed, &spellings, search_path);
        for edge in &parsed.edges {
            plan.actions.push(translator.action(edge)?);
        }
        let consulted = translator.into_consulted();
        let ninja_log = NinjaLog {
            path: folder
                .join(parsed.top_variable("builddir"))
                .join(".ninja_log"),
            root: root.to_owned(),
        };
        let defaults = std::mem::take(&mut parsed.defaults);
        drop(parsed);

        let mut manifest = Self {
            makers: index_outputs(&plan.actions)?,
            plan,
            file: spellings.in_plan(&canonical(file)).into(),
            spellings,
            files,
            consulted,
            defaults: Vec::new(),
            ninja_log,
        };
        for (path, origin) in &defaults {
            let target = manifest.named(path);
            let target = target.map_err(|error| Error::invalid(error.to_string()).at(origin))?;
            manifest.defaults.push(target);
        }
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
        let mut goals = Vec::new();
        for target in targets {
            goals.push(match target.as_ref().strip_suffix('^') {
                Some(source) => self.first_made_from(source)?,
                None => self.named(target.as_ref())?,
            });
        }
        if goals.is_empty() {
            goals = self.defaults.clone();
        }
        self.plan.goals = if goals.is_empty() { None } else { Some(goals) };
        Ok(())
    }

    /// Makes the manifest itself the goal, if it may be out of date. Run that, and read it again if
    /// it [has changed](Self::has_changed).
    ///
    /// This goes by the files' times alone. [`Build`](crate::Build) also knows when the last run of
    /// the generator failed.
    pub fn select_regeneration(&mut self) -> bool {
        let Some(generator) = self.maker(&self.file) else {
            return false;
        };
        let is_up_to_date = self.is_plainly_up_to_date(generator);
        self.plan.goals = Some(vec![self.file.clone()]);
        !is_up_to_date
    }

    /// Whether a generator reads only sources, and none of them is newer than an output.
    fn is_plainly_up_to_date(&self, generator: &Action) -> bool {
        if generator.tracking != Tracking::Timestamps
            || !generator.after.is_empty()
            || generator.depfile.is_some()
        {
            return false;
        }
        let time = |path: &Word| modified(&self.plan.root.join(&**path));
        let oldest_output = generator.outputs.iter().map(time).min().flatten();
        if oldest_output.is_none() {
            return false;
        }
        generator.inputs.iter().all(|input| {
            let is_source = self.maker(input).is_none_or(|maker| {
                maker.steps.is_empty() && maker.inputs.is_empty() && maker.after.is_empty()
            });
            is_source && time(input).is_some_and(|time| Some(time) <= oldest_output)
        })
    }

    /// The goal that makes the manifest itself, if it has one.
    pub(crate) fn regeneration(&self) -> Option<Word> {
        self.maker(&self.file).map(|_| self.file.clone())
    }

    /// Its files, and those that it is generated from.
    pub fn sources(&self) -> impl Iterator<Item = PathBuf> {
        let mut sources = self.own_files();
        if let Some(generator) = self.maker(&self.file) {
            for path in generator.inputs.iter().chain(&generator.outputs) {
                sources.push(self.plan.root.join(&**path));
            }
        }
        sources.into_iter()
    }

    pub(crate) fn own_files(&self) -> Vec<PathBuf> {
        self.files.iter().map(|(file, _)| file.clone()).collect()
    }

    /// Whether one of its files has been written since it was read.
    pub fn has_changed(&self) -> bool {
        let mut files = self.files.iter();
        files.any(|(file, time)| modified(file) != *time)
    }

    /// Call this before `action` starts. Ninja would otherwise take the new outputs for those of
    /// the command in its log.
    pub fn withdraw_from_ninjas_log(&self, action: &Action) -> io::Result<()> {
        self.ninja_log.withdraw(action)
    }

    fn maker(&self, path: &str) -> Option<&Action> {
        Some(&self.plan.actions[*self.makers.get(path)?])
    }

    fn first_user(&self, path: &str) -> Option<&Action> {
        self.plan.actions.iter().find(|action| {
            let mut files = action.inputs.iter().chain(&action.after);
            files.any(|file| &**file == path)
        })
    }

    /// The plan's spelling of an output, or of a source that some edge uses.
    fn named(&self, name: &str) -> Result<Word> {
        let path = canonical(name);
        let path = self.spellings.in_plan(&path);
        if self.makers.contains_key(path) || self.first_user(path).is_some() {
            return Ok(path.into());
        }
        Err(self.unknown_target(name, path))
    }

    fn first_made_from(&self, source: &str) -> Result<Word> {
        let path = canonical(source);
        let path = self.spellings.in_plan(&path);
        match self.first_user(path) {
            Some(user) => Ok(user.outputs[0].clone()),
            None => Err(self.unknown_target(&format!("{source}^"), path)),
        }
    }

    fn unknown_target(&self, name: &str, path: &str) -> Error {
        let mut closest = None;
        for known in self.makers.keys() {
            if known.len().abs_diff(path.len()) > MAX_SLIPS {
                continue;
            }
            let candidate = (strsim::osa_distance(known, path), known);
            if candidate.0 <= MAX_SLIPS && closest.is_none_or(|closest| candidate < closest) {
                closest = Some(candidate);
            }
        }
        let message = match closest {
            Some((_, known)) => format!("`{name}` is not a target; did you mean `{known}`?"),
            None => format!("`{name}` is not a target"),
        };
        Error::new(ErrorKind::UnknownTarget, message)
    }
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

/// The index of each output's action.
fn index_outputs(actions: &[Action]) -> Result<HashMap<Word, usize>> {
    let mut makers = HashMap::with_capacity_and_hasher(actions.len(), Default::default());
    for (index, action) in actions.iter().enumerate() {
        for path in &action.outputs {
            if let Some(first) = makers.insert(path.clone(), index) {
                let (file, line) = actions[first].origin.clone().unwrap_or_default();
                let problem = format!("{path} is already made at {file}:{line}; remove one");
                return Err(Error::invalid(problem).at(&action.origin.clone().unwrap_or_default()));
            }
        }
    }
    Ok(makers)
}
