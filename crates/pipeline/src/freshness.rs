//! Whether an action must run, and what goes on record once it has.

use std::path::Path;
use std::time::Duration;

use foldhash::{HashMap, HashSet};

use crate::discover::Discoverer;
use crate::files::{ABSENT, FOLDER, Files, now};
use crate::graph::{Graph, Node};
use crate::state::{Digest, FileId, Record, VersionId, digest_of};
use crate::{Action, Reason, Step, Tracking, depfile};

/// Hashes parts so that no two lists of them look alike.
#[derive(Default)]
struct Parts(Vec<u8>);

impl Parts {
    fn add(&mut self, part: impl AsRef<[u8]>) {
        self.0.extend((part.as_ref().len() as u32).to_le_bytes());
        self.0.extend_from_slice(part.as_ref());
    }

    fn finish(&mut self) -> Digest {
        let digest = if self.0.is_empty() {
            ABSENT
        } else {
            digest_of(blake3::hash(&self.0))
        };
        self.0.clear();
        digest
    }
}

pub(crate) struct Judge<'a> {
    pub files: Files,
    pub graph: &'a Graph,
    root: &'a Path,
    /// What the runner's built-in steps are a version of.
    builtins: &'a str,
    /// For each settled action, a digest that changes when it, or one before it, may have had a side effect.
    effects: Vec<Digest>,
    is_pure: Vec<bool>,
    /// For each running action with effects, the content and the mtime of its inputs.
    inputs_at_start: HashMap<usize, Vec<(Digest, i64)>>,
    discoverer: Discoverer,
    parts: Parts,
}

impl<'a> Judge<'a> {
    pub fn new(files: Files, graph: &'a Graph, root: &'a Path, builtins: &'a str) -> Self {
        let effects = vec![ABSENT; graph.nodes.len()];
        Self {
            files,
            graph,
            root,
            builtins,
            is_pure: vec![false; effects.len()],
            effects,
            inputs_at_start: HashMap::default(),
            discoverer: Discoverer::default(),
            parts: Parts::default(),
        }
    }

    /// `None` if the action is up to date. All that it needs must be settled.
    pub fn reason_to_run(&mut self, index: usize, action: &Action) -> Option<Reason> {
        let node = &self.graph.nodes[index];
        if let Some(&file) = node
            .outputs
            .iter()
            .find(|&&file| self.files.get(file).digest == ABSENT)
        {
            let is_new = self.files.state.record(node.outputs[0]).is_none();
            return Some(if is_new {
                Reason::New
            } else {
                Reason::MissingOutput(self.path(file))
            });
        }
        if action.tracking == Tracking::Timestamps {
            let oldest = node
                .outputs
                .iter()
                .map(|&file| self.files.get(file).stamp.modified)
                .min()?;
            let text = action
                .depfile
                .as_ref()
                .and_then(|path| std::fs::read_to_string(self.root.join(&**path)).ok());
            let named = text
                .and_then(|text| depfile::prerequisites(&text))
                .unwrap_or_default();
            let named: Vec<FileId> = named.iter().map(|path| self.files.state.id(path)).collect();
            let newer = node
                .inputs
                .iter()
                .chain(&named)
                .find(|&&file| self.files.get(file).stamp.modified > oldest);
            return newer.map(|&file| Reason::Changed(self.path(file)));
        }
        let Some(record) = self.files.state.take_record(node.outputs[0]) else {
            return Some(Reason::New);
        };
        let reason = self.difference(node, action, &record);
        self.files.state.put_back(node.outputs[0], record);
        reason
    }

    fn difference(&mut self, node: &Node, action: &Action, record: &Record) -> Option<Reason> {
        let same_files = |files: &[FileId], versions: &[VersionId]| {
            files.iter().copied().eq(versions
                .iter()
                .map(|&version| self.files.state.version(version).0))
        };
        if !same_files(&node.inputs, &record.inputs) || !same_files(&node.outputs, &record.outputs)
        {
            return Some(Reason::Files);
        } else if self.steps(action) != record.steps {
            return Some(Reason::Command);
        } else if self.environment(action) != record.environment {
            return Some(Reason::Environment);
        }
        let mut outdated = |versions: &[VersionId]| {
            versions.iter().find_map(|&version| {
                let (file, digest) = self.files.state.version(version);
                (self.files.get(file).digest != digest)
                    .then(|| (self.files.state.path(file).clone(), digest))
            })
        };
        match outdated(&record.inputs).or_else(|| outdated(&record.discovered)) {
            Some((file, ABSENT)) => Some(Reason::Appeared(file)),
            Some((file, _)) => Some(Reason::Changed(file)),
            None => match outdated(&record.outputs) {
                Some((file, _)) => Some(Reason::EditedOutput(file)),
                None => (self.effects_on(node, action, &record.discovered) != record.effects)
                    .then_some(Reason::Touched),
            },
        }
    }

    /// Call this before an action starts. What has side effects is not up to date after half a run.
    pub fn starting(&mut self, index: usize, action: &Action) {
        let key = self.graph.nodes[index].outputs[0];
        if action.tracking == Tracking::Effects {
            let inputs = self.graph.nodes[index]
                .inputs
                .iter()
                .map(|&file| self.files.get(file));
            self.inputs_at_start.insert(
                index,
                inputs
                    .map(|seen| (seen.digest, seen.stamp.modified))
                    .collect(),
            );
            self.files.state.set_record(key, None);
            self.files.state.flush();
        }
    }

    /// Call this when an action has ended in any way.
    pub fn ended(&mut self, index: usize, action: &Action) {
        if action.tracking != Tracking::Content {
            self.files.distrust_all();
        }
        self.graph.nodes[index]
            .outputs
            .iter()
            .for_each(|&file| _ = self.files.look(file));
    }

    /// Puts a successful run on record, unless something that it read changed while it ran.
    pub fn record(
        &mut self,
        index: usize,
        actions: &[Action],
        started: i64,
        duration: Duration,
    ) -> Result<(), String> {
        let (node, action) = (&self.graph.nodes[index], &actions[index]);
        let own_doing = self.adopt_own_changes(index, actions);
        if action.tracking == Tracking::Timestamps {
            return Ok(());
        }
        let missing = node
            .outputs
            .iter()
            .find(|&&file| self.files.get(file).digest == ABSENT);
        if let Some(&file) = missing.filter(|_| action.tracking == Tracking::Content) {
            return Err(format!("it did not write {}", self.path(file)));
        }
        let found = self.discoverer.discover(action, self.root, &mut self.files);
        let mut found = found.ok_or_else(|| {
            format!(
                "{} is not a depfile",
                action.depfile.as_deref().unwrap_or_default()
            )
        })?;
        for files in [&mut found.read, &mut found.probed] {
            files.retain(|file| !node.outputs.contains(file));
        }
        let mut is_steady = |file: FileId, must_exist: bool| {
            let seen = self.files.refresh(file);
            if seen.digest == ABSENT {
                !must_exist
            } else {
                seen.since <= started || own_doing.contains(&file)
            }
        };
        let is_trusted = node
            .inputs
            .iter()
            .chain(&found.read)
            .all(|&file| is_steady(file, true))
            && found
                .probed
                .iter()
                .filter(|file| found.read.binary_search(file).is_err())
                .all(|&file| is_steady(file, false));
        let record = is_trusted.then(|| {
            found
                .probed
                .retain(|&file| self.files.get(file).digest == ABSENT);
            let [inputs, discovered, outputs] = [
                &node.inputs,
                &[found.read, found.probed].concat(),
                &node.outputs,
            ]
            .map(|files| {
                files
                    .iter()
                    .map(|&file| self.files.version(file))
                    .collect::<Vec<_>>()
            });
            let (steps, environment) = (self.steps(action), self.environment(action));
            let (effects, milliseconds) = (
                self.effects_on(node, action, &discovered),
                duration.as_millis() as u32,
            );
            Record {
                steps,
                environment,
                effects,
                inputs,
                discovered,
                outputs,
                milliseconds,
            }
        });
        self.files.state.set_record(node.outputs[0], record);
        self.files.state.flush();
        Ok(())
    }

    /// An action with effects may strip a built input, or change a source's mode. Neither is an edit to build again
    /// for. Returns the inputs that this accounts for.
    fn adopt_own_changes(&mut self, index: usize, actions: &[Action]) -> HashSet<FileId> {
        let (graph, mut accounted) = (self.graph, HashSet::default());
        for (&file, before) in graph.nodes[index]
            .inputs
            .iter()
            .zip(self.inputs_at_start.remove(&index).unwrap_or_default())
        {
            let seen = self.files.refresh(file);
            let maker = graph
                .producer(file)
                .filter(|&maker| !actions[maker].steps.is_empty());
            let is_same = (seen.digest, seen.stamp.modified) == before;
            accounted.extend((is_same || maker.is_some()).then_some(file));
            let Some(maker) = maker.filter(|_| !is_same) else {
                continue;
            };
            let node = &graph.nodes[maker];
            if let Some(mut record) = self.files.state.record(node.outputs[0]).cloned() {
                record.outputs = node
                    .outputs
                    .iter()
                    .map(|&output| self.files.version(output))
                    .collect();
                record.effects = self.effects_on(node, &actions[maker], &record.discovered);
                self.files.state.set_record(node.outputs[0], Some(record));
            }
            self.settle(maker, &actions[maker]);
        }
        accounted
    }

    /// Call this once an action's outputs are final, whether it ran or not.
    pub fn settle(&mut self, index: usize, action: &Action) {
        let node = &self.graph.nodes[index];
        if action.steps.is_empty() {
            self.stand_for_inputs(node);
        }
        if action.tracking != Tracking::Content && !action.steps.is_empty() {
            for &file in &node.outputs {
                // What never writes its output is there for its effects, and always has them.
                let seen = self.files.get(file);
                match seen.digest {
                    ABSENT => self.parts.add(now().to_le_bytes()),
                    // A folder's time does not tell whether a file in it was written again.
                    FOLDER => self.add_times_of(&node.inputs),
                    _ => self.parts.add(seen.stamp.modified.to_le_bytes()),
                }
            }
        } else {
            self.add_effects_of(node.inputs.iter().copied(), action.steps.is_empty());
        }
        self.effects[index] = self.parts.finish();
        self.is_pure[index] = action.tracking == Tracking::Content && !action.steps.is_empty();
    }

    /// An action without steps gives its outputs the content of its inputs. With none, a missing output is ever new.
    fn stand_for_inputs(&mut self, node: &Node) {
        // Nothing reads the content of what only orders a build.
        if node.needed_by.is_empty() {
            return;
        }
        let seen: Vec<_> = node
            .inputs
            .iter()
            .map(|&file| self.files.get(file))
            .collect();
        seen.iter().for_each(|seen| self.parts.add(seen.digest));
        let (digest, modified) = (
            self.parts.finish(),
            seen.iter()
                .map(|seen| seen.stamp.modified)
                .max()
                .unwrap_or(0),
        );
        for &file in &node.outputs {
            if !node.inputs.is_empty() || !node.after.is_empty() {
                // A file of that name may exist too, as a side effect of an input.
                let real = self.files.get(file);
                self.files.pretend(
                    file,
                    digest_of(blake3::hash(&[digest, real.digest].concat())),
                    modified.max(real.stamp.modified),
                );
            } else if self.files.get(file).digest == ABSENT {
                self.files.pretend(
                    file,
                    digest_of(blake3::hash(&now().to_le_bytes())),
                    i64::MAX,
                );
            }
        }
    }

    fn effects_on(&mut self, node: &Node, action: &Action, discovered: &[VersionId]) -> Digest {
        if action.tracking == Tracking::Effects {
            let discovered: Vec<FileId> = discovered
                .iter()
                .map(|&version| self.files.state.version(version).0)
                .collect();
            self.add_effects_of(node.inputs.iter().copied().chain(discovered), true);
            // Something else may have run it with other effects, and left the same stamp.
            let written: Vec<FileId> = node
                .outputs
                .iter()
                .copied()
                .filter(|&file| self.files.get(file).digest != FOLDER)
                .collect();
            self.add_times_of(&written);
        } else {
            // A stamp among its inputs may stand for a file that even a depfile does not show.
            let is_stamp = |file: &FileId| {
                self.graph
                    .producer(*file)
                    .is_some_and(|producer| !self.is_pure[producer])
            };
            let stamps: Vec<FileId> = node.inputs.iter().copied().filter(is_stamp).collect();
            self.add_effects_of(stamps.into_iter(), false);
        }
        self.parts.finish()
    }

    fn add_times_of(&mut self, files: &[FileId]) {
        files.iter().for_each(|&file| {
            self.parts
                .add(self.files.get(file).stamp.modified.to_le_bytes())
        });
    }

    fn add_effects_of(&mut self, files: impl Iterator<Item = FileId>, with_sources: bool) {
        for file in files {
            match self
                .graph
                .producer(file)
                .map(|producer| (&self.graph.nodes[producer], self.effects[producer]))
            {
                Some((_, effects)) if effects != ABSENT => self.parts.add(effects),
                Some((producer, _))
                    if !producer.inputs.is_empty() || !producer.after.is_empty() => {}
                _ if with_sources => self
                    .parts
                    .add(self.files.get(file).stamp.modified.to_le_bytes()),
                _ => {}
            }
        }
    }

    fn steps(&mut self, action: &Action) -> Digest {
        for step in &action.steps {
            let (arguments, extras) = match step {
                Step::Builtin(arguments) => (arguments, ["builtin", self.builtins]),
                Step::Run(command) => (
                    &command.arguments,
                    [&command.folder, &command.stdout]
                        .map(|word| word.as_deref().unwrap_or_default()),
                ),
            };
            self.parts.add((arguments.len() as u32).to_le_bytes());
            arguments
                .iter()
                .map(|word| &**word)
                .chain(extras)
                .for_each(|part| self.parts.add(part));
        }
        self.parts
            .add(action.depfile.as_deref().unwrap_or_default());
        self.parts.add(
            action
                .response_file
                .as_ref()
                .map_or("", |(_, content)| content),
        );
        self.parts.finish()
    }

    fn environment(&mut self, action: &Action) -> Digest {
        action
            .environment
            .iter()
            .flat_map(|(name, value)| [name, value])
            .for_each(|part| self.parts.add(&**part));
        self.parts.finish()
    }

    fn path(&self, file: FileId) -> crate::Word {
        self.files.state.path(file).clone()
    }
}
