//! Says what each event of a trace makes the run depend on, such as a file's content or its
//! absence.

use foldhash::{HashMap, HashSet};
use llvm_components_preload::{Access, Event};

use super::hermeticity::describes_session;
use super::observation::{Observation, TracedInput};
use super::raw_trace::TracedRun;
use super::uncacheable_reason::Uncacheable;
use super::writes::{PathStatus, Writes};
use crate::deps::absent_libraries_of;
use crate::fs::{ALL_VARIABLES, DependencyKind, is_own_name, split, text_of};
use crate::plan::declared;

struct InputCollector<'a> {
    run: &'a TracedRun<'a>,
    inputs: Vec<TracedInput>,
    /// A bit for each kind of dependency that the inputs have on a subject.
    kinds: HashMap<String, u16>,
    /// The paths that were absent at first, and were then found.
    awaited: HashSet<String>,
    /// This is filled in when it is first needed.
    accessed: Option<HashSet<&'a str>>,
    /// The folders of `PATH`.
    search_path: HashSet<String>,
    /// Whether a precompiled header is written with the times of its sources, so that those count.
    uses_times: bool,
    /// Whether one is read, so that its sources count although they are only examined.
    checks_files: bool,
}

pub(super) fn collect_inputs(run: &TracedRun, writes: &mut Writes, observation: &mut Observation) {
    let known_programs = run.plan.known_programs;
    let mut collector = InputCollector {
        run,
        inputs: Vec::with_capacity(run.paths.len()),
        kinds: HashMap::with_capacity_and_hasher(run.paths.len(), Default::default()),
        awaited: HashSet::default(),
        accessed: None,
        search_path: HashSet::default(),
        uses_times: false,
        checks_files: false,
    };
    let search_path = run.plan.search_path_of(run.action);
    for folder in search_path.iter().flat_map(std::env::split_paths) {
        collector
            .search_path
            .insert(run.spell(text_of(&folder).as_bytes()));
    }
    for (event, path) in run.trace.events.iter().zip(&run.paths) {
        match (&event.access, path) {
            (Access::Read, Some(path)) => {
                collector.checks_files |= known_programs.is_precompiled(path)
            }
            (Access::Created, Some(path)) if run.behaviour(event.process).stamps_precompiled => {
                collector.uses_times |= known_programs.is_precompiled(path);
            }
            _ => {}
        }
    }

    for (position, (event, path)) in run.trace.events.iter().zip(&run.paths).enumerate() {
        let Some(path) = path else {
            continue;
        };
        let is_touched = match writes.status_of(run, position, path) {
            // What others put in a folder counts, whoever has made it.
            PathStatus::Own
                if event.access == Access::Listed && run.root_paths.location(path).is_dir() =>
            {
                true
            }
            PathStatus::Own => continue,
            PathStatus::Probed => {
                match event.access {
                    Access::Absent => collector.add(DependencyKind::Absence, path, false),
                    _ => collector.add(DependencyKind::Presence, path, true),
                }
                continue;
            }
            PathStatus::Touched => true,
            PathStatus::Unchanged => false,
        };
        // Make lists the folders of its targets, though a linker has told it all that it is to do.
        if event.access == Access::Listed && run.behaviour(event.process).has_known_children {
            continue;
        }
        let is_shared = event.access == Access::Listed && is_temporary_folder(run, path);
        if is_shared || path.split('/').any(is_own_name) {
            if matches!(event.access, Access::Read | Access::Listed) {
                observation.note_not_hermetic(|| {
                    Uncacheable::about_file("it read ", path, ", which any build changes")
                });
            }
            continue;
        }
        collector.add_event(event, path, is_touched);
    }
    for position in 0..run.programs.len() {
        collector.add_process(position, writes);
    }

    let kinds = collector.kinds;
    collector.inputs.retain(|input| {
        let has = |kind| kinds[&input.subject] & bit(kind) != 0;
        match input.kind {
            // The content of a file tells that it is there.
            DependencyKind::Presence => !input.was_there || !has(DependencyKind::Content),
            // The run has waited for this to come, and went on only then.
            DependencyKind::Absence => {
                !collector.awaited.contains(&input.subject) || has(DependencyKind::Content)
            }
            DependencyKind::Time => !collector.awaited.contains(&input.subject),
            _ => true,
        }
    });
    observation.inputs = collector.inputs;
}

fn bit(kind: DependencyKind) -> u16 {
    1 << kind as u16
}

fn is_temporary_folder(run: &TracedRun, path: &str) -> bool {
    let own = run.action.variable("TMPDIR").or(std::env::var_os("TMPDIR"));
    ["/tmp", "/var/tmp", "/dev/shm"].contains(&path)
        || own.is_some_and(|folder| run.spell(folder.as_encoded_bytes()) == path)
}

impl InputCollector<'_> {
    fn add(&mut self, kind: DependencyKind, subject: &str, was_there: bool) {
        match self.kinds.get_mut(subject) {
            Some(known) if *known & bit(kind) != 0 => return,
            Some(known) => *known |= bit(kind),
            None => _ = self.kinds.insert(subject.to_owned(), bit(kind)),
        }
        self.inputs.push(TracedInput {
            kind,
            subject: subject.to_owned(),
            was_there,
        });
    }

    /// Whether the run did more with a path, or with one below it, than resolve it.
    fn is_accessed(&mut self, path: &str) -> bool {
        let run = self.run;
        let accessed = self.accessed.get_or_insert_with(|| {
            let mut accessed = HashSet::default();
            for (event, path) in run.trace.events.iter().zip(&run.paths) {
                if let (Some(path), false) = (path, matches!(event.access, Access::Resolved(_))) {
                    let mut above = path.as_str();
                    while accessed.insert(above) {
                        (above, _) = split(above);
                    }
                }
            }
            accessed
        });
        accessed.contains(path)
    }

    fn add_event(&mut self, event: &Event, path: &str, is_touched: bool) {
        let run = self.run;
        let program = &run.programs[event.process];
        let behaviour = &program.behaviour;
        let process = &program.process;
        let is_known = program.is_known();
        let is_untrusted = program.is_untrusted();
        let is_told_times = self.uses_times || behaviour.uses_times;
        match &event.access {
            Access::Loaded => self.add(DependencyKind::Content, path, true),
            Access::Read => {
                self.add(DependencyKind::Content, path, true);
                if !is_touched && (is_told_times || (is_untrusted && process.uses.status)) {
                    self.add(DependencyKind::Time, path, true);
                }
            }
            Access::Examined => {
                if self
                    .kinds
                    .get(path)
                    .is_some_and(|known| known & bit(DependencyKind::Absence) != 0)
                {
                    self.awaited.insert(path.to_owned());
                }
                self.add(DependencyKind::Presence, path, true);
                if !is_touched && (is_told_times || is_untrusted) {
                    self.add(DependencyKind::Time, path, true);
                } else if behaviour.compares_outputs
                    || behaviour.checks_files
                    || self.checks_files
                    || (!is_known && program.is_vouched)
                {
                    // It may go by the size and the time of a file instead of reading it.
                    self.add(DependencyKind::Content, path, true);
                }
                self.add_search(event, path);
            }
            Access::Absent => {
                self.add(DependencyKind::Absence, path, false);
                self.add_search(event, path);
            }
            Access::Refused => self.add(DependencyKind::Presence, path, false),
            Access::ReadLink => self.add(DependencyKind::LinkText, path, true),
            Access::Listed => self.add(DependencyKind::Listing, path, true),
            Access::Resolved(real) => {
                let real = run.spell(real);
                // A compiler resolves every header. That matters only if it goes on from there.
                if real != path && (!is_known || behaviour.prints_paths || self.is_accessed(&real))
                {
                    self.add(DependencyKind::RealPath, path, true);
                } else {
                    self.add(DependencyKind::Presence, path, true);
                }
            }
            _ => {}
        }
    }

    /// A process that looks for a name in a folder of `PATH` may be searching all of them.
    fn add_search(&mut self, event: &Event, path: &str) {
        let (folder, name) = split(path);
        if !self.search_path.contains(folder) {
            return;
        }
        let run = self.run;
        let program = &run.programs[event.process];
        let process = &program.process;
        let is_itself = process.started_as == event.path || process.program == event.path;
        let is_named = process
            .arguments
            .iter()
            .any(|word| word.split(' ').any(|word| word == path));
        let may_search = !program.is_known()
            || program.behaviour.searches_path
            || process.variables.iter().any(|name| name == "PATH");
        if may_search && !is_itself && !is_named {
            self.add_program_name(name);
        }
    }

    fn add_program_name(&mut self, name: &str) {
        let action = self.run.action;
        if action.inherits_environment && declared(&action.environment, "PATH").is_none() {
            self.add(DependencyKind::OnPath, name, false);
        } else {
            self.add(DependencyKind::OnOwnPath, name, false);
        }
    }

    fn add_process(&mut self, position: usize, writes: &mut Writes) {
        let run = self.run;
        let process = &run.programs[position].process;
        let program = run.spell(&process.program);
        let started_as = run.spell(&process.started_as);
        // Where a program really is decides which files it takes for its own.
        if !writes.has(run, &program) {
            self.add(DependencyKind::Content, &program, true);
            if !process.started_as.is_empty()
                && started_as != program
                && !writes.has(run, &started_as)
            {
                self.add(DependencyKind::RealPath, &started_as, true);
            }
        }
        for name in &process.searched {
            self.add_program_name(name);
        }
        let behaviour = run.behaviour(position);
        let is_known = run.programs[position].is_known();
        if !is_known && let Some(name) = &run.programs[position].voucher {
            self.add(DependencyKind::Vouched, name, false);
        }
        // The loader looks for libraries unseen.
        if !is_known && position > 0 {
            for path in absent_libraries_of(&run.root_paths.location(&program)) {
                self.add(
                    DependencyKind::Absence,
                    &run.spell(path.as_os_str().as_encoded_bytes()),
                    false,
                );
            }
        }
        if !run.action.inherits_environment {
            return;
        }
        for name in process.variables.iter().chain(&behaviour.variables) {
            if declared(&run.action.environment, name).is_some()
                || run.plan.known_programs.is_incidental(name)
            {
                continue;
            }
            if !describes_session(name) {
                self.add(DependencyKind::Variable, name, false);
            } else if behaviour.variables.contains(name) {
                self.add(DependencyKind::Session, name, false);
            }
        }
        if !is_known {
            self.add(DependencyKind::Session, ALL_VARIABLES, false);
        } else if process.uses.locale && behaviour.heeds_locale {
            for name in ["LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_NUMERIC"] {
                self.add(DependencyKind::Session, name, false);
            }
        }
        self.add(DependencyKind::Session, "LD_LIBRARY_PATH", false);
        self.add(DependencyKind::Session, "LD_PRELOAD", false);
    }
}
