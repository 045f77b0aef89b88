//! Sorts the files that a run changed into outputs, temporaries and effects.
//!
//! A file may be written by one spelling and read by another. So each goes by the real path of its
//! folder, which is worked out only for a name that was changed.

use foldhash::{HashMap, HashSet};
use llvm_components_preload::Access;

use super::observation::{Change, Observation};
use super::program_trust::Program;
use super::raw_trace::TracedRun;
use super::uncacheable_reason::Uncacheable;
use crate::fs::{Entry, FileType, joined, partial, split};
use crate::plan::{ActionKind, ProgramKind, Step};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Output,
    /// The executor writes or reads it for the command.
    Scratch,
    Other,
}

struct WrittenFile {
    role: Role,
    /// The first event that did more than touch it, and what that did.
    first: Option<(usize, Access)>,
    is_created: bool,
    is_touched: bool,
    /// Whether the last thing that the trace shows of it is its removal.
    is_removed: bool,
    /// A process that read what it held before the run.
    reader: Option<usize>,
}

#[derive(Default)]
pub(super) struct Writes {
    files: HashMap<String, WrittenFile>,
    /// The keys of `files`, in the order of their coming.
    order: Vec<String>,
    names: HashSet<String>,
    scratch_folders: Vec<String>,
    real_folders: HashMap<String, String>,
    /// Whether the run has made a folder.
    has_folders: bool,
}

/// What a path that a run has looked at is to it.
pub(super) enum PathStatus {
    Unchanged,
    /// Only its times or its mode were changed.
    Touched,
    /// The run looked whether it was there before making it on the side, and may have gone by that.
    Probed,
    /// The run has changed it, so it is no input.
    Own,
}

impl Writes {
    pub fn of(run: &TracedRun) -> Self {
        let mut writes = Self::default();
        let action = run.action;
        for output in &action.outputs {
            writes.add(run, &run.spell_declared(output), Role::Output);
        }
        let response_file = action.response_file.as_ref().map(|(path, _)| path);
        for path in action.depfile.iter().chain(response_file) {
            writes.add(run, &run.spell_declared(path), Role::Scratch);
        }
        for command in action.commands() {
            let folder = command.folder.as_deref().unwrap_or_default();
            let staged = command.staged.as_ref().map(|name| joined(folder, name));
            let stdout = command.stdout.as_ref().map(|path| path.to_string());
            // The executor renames these once the command has ended.
            for path in staged.iter().chain(&stdout) {
                writes.add(run, &run.spell_declared(&partial(path)), Role::Scratch);
                writes
                    .add(run, &run.spell_declared(path), Role::Other)
                    .is_created = true;
            }
        }
        for step in &action.steps {
            if let Step::Builtin(words) = step
                && let Some(steps) = run.plan.builtins_for(words)
            {
                for path in (steps.changes)(words) {
                    let changed = writes.add(run, &run.spell_declared(&path), Role::Other);
                    changed.first = Some((0, Access::Removed));
                    changed.is_created = true;
                }
            }
        }

        for (position, (event, path)) in run.trace.events.iter().zip(&run.paths).enumerate() {
            let Some(path) = path else {
                // A scratch folder changes the times of the one that it is in.
                if event.access == Access::MadeFolder {
                    let real = writes.real(run, &run.spell(&event.path));
                    writes.scratch_folders.push(real);
                }
                continue;
            };
            match event.access {
                Access::Touched => writes.add(run, path, Role::Other).is_touched = true,
                Access::Created
                | Access::Linked(_)
                | Access::Begun
                | Access::MadeFolder
                | Access::Updated
                | Access::Removed => {
                    writes.has_folders |= event.access == Access::MadeFolder;
                    let changed = writes.add(run, path, Role::Other);
                    changed.is_created |= matches!(
                        event.access,
                        Access::Created | Access::Linked(_) | Access::Begun | Access::MadeFolder
                    );
                    changed.is_removed = event.access == Access::Removed;
                    changed
                        .first
                        .get_or_insert((position, event.access.clone()));
                }
                _ => {}
            }
        }
        writes
    }

    fn add(&mut self, run: &TracedRun, path: &str, role: Role) -> &mut WrittenFile {
        let (_, name) = split(path);
        self.names.insert(name.to_owned());
        let real = self.real(run, path);
        self.files.entry(real).or_insert_with_key(|real| {
            self.order.push(real.clone());
            WrittenFile {
                role,
                first: None,
                is_created: false,
                is_touched: false,
                is_removed: false,
                reader: None,
            }
        })
    }

    /// The path with the links among its folders resolved, as far as those still exist.
    fn real(&mut self, run: &TracedRun, path: &str) -> String {
        let (folder, name) = split(path);
        if folder == "." || folder == "/" {
            return path.to_owned();
        }
        if !self.real_folders.contains_key(folder) {
            let real = match run.root_paths.resolve(folder) {
                Some(real) => real,
                None => self.real(run, folder),
            };
            self.real_folders.insert(folder.to_owned(), real);
        }
        run.root_paths
            .spell(&joined(&self.real_folders[folder], name))
            .to_owned()
    }

    /// Whether the run has done more than touch a path.
    pub fn has(&mut self, run: &TracedRun, path: &str) -> bool {
        let (_, name) = split(path);
        if !self.names.contains(name) {
            return false;
        }
        let real = self.real(run, path);
        self.files
            .get(&real)
            .is_some_and(|changed| changed.first.is_some())
    }

    /// What the path of the event at `position` is to the run. This notes a read of earlier
    /// content.
    pub fn status_of(&mut self, run: &TracedRun, position: usize, path: &str) -> PathStatus {
        let (mut folder, name) = split(path);
        if self.names.contains(name) {
            let real = self.real(run, path);
            if let Some(changed) = self.files.get_mut(&real) {
                let event = &run.trace.events[position];
                if changed.role == Role::Other && changed.first.is_none() {
                    return PathStatus::Touched;
                }
                let is_earlier = changed
                    .first
                    .as_ref()
                    .is_none_or(|(first, _)| position < *first);
                let behaviour = run.behaviour(event.process);
                if is_earlier
                    && changed.role == Role::Other
                    && matches!(event.access, Access::Absent | Access::Examined)
                    && !behaviour.writes_blindly
                    && changed.sort(run, &real) == Change::SideOutput
                {
                    return PathStatus::Probed;
                }
                let is_discarded = changed.role == Role::Output && behaviour.discards_outputs;
                if is_earlier
                    && !is_discarded
                    && matches!(event.access, Access::Read | Access::Loaded)
                {
                    let is_comparing = |reader: usize| run.behaviour(reader).compares_outputs;
                    if changed.reader.is_none_or(is_comparing) {
                        changed.reader = Some(event.process);
                    }
                }
                return PathStatus::Own;
            }
        }
        // In a folder that the run has made and removed again, everything is its own.
        while self.has_folders && folder != "." && folder != "/" && !path.contains("..") {
            let (above, name) = split(folder);
            if self.names.contains(name) {
                let real = self.real(run, folder);
                let first = self
                    .files
                    .get(&real)
                    .and_then(|changed| changed.first.as_ref());
                let is_made = matches!(first, Some((_, Access::MadeFolder)));
                if is_made && !run.root_paths.location(&real).exists() {
                    return PathStatus::Own;
                }
            }
            folder = above;
        }
        PathStatus::Unchanged
    }

    pub fn conclude(mut self, run: &TracedRun, observation: &mut Observation) {
        let mut above_outputs = HashSet::default();
        for (path, _) in self
            .files
            .iter()
            .filter(|(_, changed)| changed.role != Role::Other)
        {
            above_outputs.extend(
                path.match_indices('/')
                    .map(|(end, _)| path[..end].to_owned()),
            );
        }
        for path in self.scratch_folders {
            observation.changes.push((path, Change::Temporary));
        }
        for path in self.order {
            let Some(changed) = self.files.remove(&path) else {
                continue;
            };
            let change = match changed.role {
                Role::Output => {
                    changed.check_output(run, &path, observation);
                    Change::Declared
                }
                Role::Scratch => Change::Declared,
                Role::Other if above_outputs.contains(&path) || path == "." => Change::Declared,
                Role::Other => changed.sort(run, &path),
            };
            if matches!(change, Change::Touched | Change::Effect) {
                observation.note_not_hermetic(|| {
                    Uncacheable::about_file("it changed ", &path, ", which is not an output")
                });
            }
            observation.changes.push((path, change));
        }
    }
}

impl WrittenFile {
    /// A result must not depend on what an earlier run has left.
    fn check_output(&self, run: &TracedRun, path: &str, observation: &mut Observation) {
        let is_compared = self
            .reader
            .is_some_and(|reader| run.behaviour(reader).compares_outputs);
        let is_updated = matches!(self.first, Some((_, Access::Updated)));
        let is_launched = |program: &Program| program.behaviour.kind == ProgramKind::Launcher;
        // A built-in step writes unseen, and a command after it may then read that.
        let starts_clean = run.action.kind() == ActionKind::Strict;
        if starts_clean || run.programs.iter().any(is_launched) {
            return;
        }
        if is_updated || (self.reader.is_some() && !is_compared) {
            observation.note_not_hermetic(|| {
                Uncacheable::about_file("it used what ", path, " held before")
            });
        } else if !self.is_created && !is_compared {
            let entry = Entry::at(&run.root_paths.location(path));
            let is_stamp = self.is_touched && entry.is_some_and(|entry| entry.stat.size == 0);
            if !is_stamp {
                observation.untouched_output = Some(path.to_owned());
            }
        }
    }

    fn sort(&self, run: &TracedRun, path: &str) -> Change {
        let Some((_, first)) = &self.first else {
            return Change::Touched;
        };
        if self.reader.is_some() || *first == Access::Updated || !self.is_created {
            return Change::Effect;
        }
        // A file also goes when its folder is renamed, which only the disk shows.
        let entry = Entry::at(&run.root_paths.location(path));
        let is_gone = if run.is_local {
            entry.is_none()
        } else {
            self.is_removed
        };
        let is_special = entry.is_some_and(|entry| entry.file_type == FileType::Special);
        if is_gone && *first != Access::Removed {
            return Change::Temporary;
        }
        // What was begun is a log or a store, which the next run will add to.
        if is_gone || is_special || *first == Access::Begun || path.starts_with('/') {
            return Change::Effect;
        }
        Change::SideOutput
    }
}
