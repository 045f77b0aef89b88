//! A whole manifest as a plan: its targets, its regeneration, and Ninja's own log.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use llvm_components_pipeline::{Action, Plan, Tracking, Word};
use typed_arena::Arena;

use crate::actions::Translator;
use crate::parser::Parsed;
use crate::paths::{canonical, inside, is_inside};
use crate::{Error, Result};

/// A `build.ninja` that has been read.
#[derive(Clone, Debug)]
pub struct Manifest {
    plan: Plan,
    root: String,
    file: Word,
    files: Vec<(PathBuf, Option<SystemTime>)>,
    producers: HashMap<Word, usize>,
    defaults: Vec<Word>,
    ninja_log: PathBuf,
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

impl Manifest {
    /// Reads `file` in the build folder `root`. With `search_path`, the value of `PATH`, a command that names its
    /// program without a folder can run without a shell.
    pub fn read(root: impl AsRef<Path>, file: &str, search_path: Option<&OsStr>) -> Result<Self> {
        let folder: PathBuf = std::path::absolute(&root)
            .map_err(|cause| Error(cause.to_string()))?
            .components()
            .collect();
        let root = folder
            .to_str()
            .ok_or_else(|| Error(format!("{} is not UTF-8; move it", folder.display())))?;
        let texts = Arena::new();
        let parsed = Parsed::read(&folder, file, &texts)?;
        let (mut translator, mut plan) = (Translator::new(root, search_path), Plan::new(root));
        plan.actions = parsed
            .edges
            .iter()
            .map(|edge| translator.action(&parsed, edge))
            .collect::<Result<_>>()?;
        let producers = index_outputs(&mut plan.actions, &parsed, root)?;
        let mut manifest = Self {
            plan,
            root: root.to_owned(),
            file: inside(root, &canonical(file)).into(),
            files: parsed
                .files
                .iter()
                .map(|file| (folder.join(file), modified(&folder.join(file))))
                .collect(),
            producers,
            defaults: Vec::new(),
            ninja_log: folder
                .join(parsed.top_variable("builddir"))
                .join(".ninja_log"),
        };
        for (path, (file, line)) in &parsed.defaults {
            manifest.defaults.push(
                manifest
                    .target(path)
                    .map_err(|error| Error::at(file, *line, error))?,
            );
        }
        Ok(manifest)
    }

    /// The command line of each `build` statement that has one, in written order.
    pub fn command_lines(root: impl AsRef<Path>, file: &str) -> Result<Vec<String>> {
        let texts = Arena::new();
        let parsed = Parsed::read(root.as_ref(), file, &texts)?;
        parsed
            .edges
            .iter()
            .filter(|edge| edge.rule.is_some())
            .map(|edge| Ok(parsed.value(edge, "command")?.into_owned()))
            .collect()
    }

    /// The plan, for the goals that were last selected.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Makes `targets` the goals; `file^` is the first thing that is made from `file`. With none, the goals are the
    /// manifest's defaults, or else everything.
    pub fn select(&mut self, targets: &[impl AsRef<str>]) -> Result<()> {
        let named = targets
            .iter()
            .map(|target| self.target(target.as_ref()))
            .collect::<Result<Vec<_>>>()?;
        self.plan.goals = [named, self.defaults.clone()]
            .into_iter()
            .find(|goals| !goals.is_empty());
        Ok(())
    }

    /// Makes the manifest itself the goal, if it may be out of date. Run that, and read it again if it
    /// [has changed](Self::has_changed).
    pub fn select_regeneration(&mut self) -> bool {
        let Some(&producer) = self.producers.get(&self.file) else {
            return false;
        };
        let (action, time) = (&self.plan.actions[producer], |path: &Word| {
            modified(&self.plan.root.join(&**path))
        });
        let is_source = |path: &Word| {
            self.producers
                .get(path)
                .map(|&index| &self.plan.actions[index])
                .is_none_or(|maker| {
                    maker.steps.is_empty() && maker.inputs.is_empty() && maker.after.is_empty()
                })
        };
        let oldest = action.outputs.iter().map(time).min().flatten();
        let is_older =
            |path: &Word| is_source(path) && time(path).is_some_and(|time| Some(time) <= oldest);
        self.plan.goals = Some(vec![self.file.clone()]);
        !(action.tracking == Tracking::Timestamps
            && action.after.is_empty()
            && action.depfile.is_none()
            && action.inputs.iter().all(is_older))
    }

    /// Its files, and those that it is generated from.
    pub fn sources(&self) -> impl Iterator<Item = PathBuf> {
        let generator = self
            .producers
            .get(&self.file)
            .map(|&index| &self.plan.actions[index]);
        let around = generator
            .into_iter()
            .flat_map(|action| action.inputs.iter().chain(&action.outputs));
        self.files
            .iter()
            .map(|(file, _)| file.clone())
            .chain(around.map(|path| self.plan.root.join(&**path)))
    }

    /// Whether one of its files has been written since it was read.
    pub fn has_changed(&self) -> bool {
        self.files
            .iter()
            .any(|(file, time)| modified(file) != *time)
    }

    /// Call this before `action` starts. Ninja would otherwise take the new outputs for those of the command in its
    /// log.
    pub fn withdraw_from_ninjas_log(&self, action: &Action) -> io::Result<()> {
        if action.tracking == Tracking::Timestamps || !self.ninja_log.exists() {
            return Ok(());
        }
        let lines: String = action
            .outputs
            .iter()
            .map(|path| format!("0\t0\t0\t{path}\t0\n0\t0\t0\t{}/{path}\t0\n", self.root))
            .collect();
        std::fs::OpenOptions::new()
            .append(true)
            .open(&self.ninja_log)?
            .write_all(lines.as_bytes())
    }

    fn target(&self, name: &str) -> Result<Word> {
        let path = canonical(name.trim_end_matches('^'));
        let path = inside(&self.root, &path);
        let user = || {
            self.plan.actions.iter().find(|action| {
                action
                    .inputs
                    .iter()
                    .chain(&action.after)
                    .any(|input| &**input == path)
            })
        };
        let found = match name.ends_with('^') {
            true => user().map(|action| action.outputs[0].clone()),
            false => (self.producers.contains_key(path) || user().is_some()).then(|| path.into()),
        };
        found.ok_or_else(|| {
            let near = self
                .producers
                .keys()
                .filter(|known| known.len().abs_diff(path.len()) <= 3);
            let closest = near
                .map(|known| (strsim::osa_distance(known, path), known))
                .min()
                .filter(|(distance, _)| *distance <= 3);
            Error(format!(
                "`{name}` is not a target{}",
                closest.map_or(String::new(), |(_, known)| format!(
                    "; did you mean `{known}`?"
                ))
            ))
        })
    }
}

/// Each output's action. A phony output that is only the absolute spelling of another is dropped.
fn index_outputs(
    actions: &mut Vec<Action>,
    parsed: &Parsed,
    root: &str,
) -> Result<HashMap<Word, usize>> {
    let phony = parsed
        .edges
        .iter()
        .enumerate()
        .filter(|(_, edge)| edge.rule.is_none());
    let doubtful: Vec<usize> = phony
        .filter(|(_, edge)| edge.outputs().iter().any(|path| is_inside(root, path)))
        .map(|(index, _)| index)
        .collect();
    let mut taken: HashSet<Word> = HashSet::default();
    if !doubtful.is_empty() {
        let others = actions
            .iter()
            .enumerate()
            .filter(|(index, _)| doubtful.binary_search(index).is_err());
        taken.extend(others.flat_map(|(_, action)| action.outputs.iter().cloned()));
    }
    doubtful.iter().for_each(|&index| {
        actions[index]
            .outputs
            .retain(|path| taken.insert(path.clone()))
    });
    actions.retain(|action| !action.outputs.is_empty());

    let mut producers: HashMap<Word, usize> =
        HashMap::with_capacity_and_hasher(actions.len(), Default::default());
    for (index, path) in actions
        .iter()
        .enumerate()
        .flat_map(|(index, action)| action.outputs.iter().map(move |path| (index, path)))
    {
        if let Some(other) = producers.insert(path.clone(), index) {
            let [(file, line), (first_file, first_line)] =
                [index, other].map(|index| actions[index].origin.clone().unwrap_or_default());
            return Err(Error::at(
                &file,
                line,
                format!("{path} is already made at {first_file}:{first_line}; remove one"),
            ));
        }
    }
    Ok(producers)
}
