//! Finds the files that a command's program is made of: the program itself, a script's
//! interpreter, and their libraries.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf, is_separator};
use std::rc::Rc;
use std::time::Instant;

use foldhash::HashMap;

use super::libraries::{interpreter_line, of_program};
use crate::db::{Round, StatCache, Version, VersionId};
use crate::fs::{FileId, FileType, Stat, TICK, Time, candidates_on_path, text_of};
use crate::plan::{Action, Command, Plan, declared};

/// Interpreters may be scripts themselves, as a version manager's shims are.
const MAX_INTERPRETERS: usize = 4;

/// What a command would run.
#[derive(Default)]
pub(crate) struct ResolvedProgram {
    /// Where its bare name is found on `PATH`.
    pub found_at: Option<String>,
    /// Where the interpreters that `#!/usr/bin/env NAME` lines ask for are found.
    pub interpreters: Vec<String>,
    /// The program and those interpreters.
    files: Vec<FileId>,
    library_path: Option<OsString>,
    tool_files: OnceCell<Vec<ToolFile>>,
}

/// A file that a program loads, or a place where one would be found sooner.
pub(crate) struct ToolFile {
    pub version: VersionId,
    /// It has been so at least since then.
    pub since: Time,
}

/// How old an answer may be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Recency {
    ThisRound,
    /// This serves for a record. Looking at every library after each short command would cost more
    /// than starting it. If a tool has just changed, its older version goes on record, and the next
    /// build reruns the action.
    LastTick,
}

/// A program, and when it was found.
struct Found {
    program: Rc<ResolvedProgram>,
    round: Round,
    time: Instant,
}

/// All that decides which program a command runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ProgramName<'a> {
    name: &'a str,
    folder: &'a str,
    declared_path: Option<&'a str>,
    declared_library_path: Option<&'a str>,
    inherits_environment: bool,
}

pub(crate) struct ToolFinder<'a> {
    plan: &'a Plan,
    found: HashMap<ProgramName<'a>, Found>,
    /// What a program with some stat asks `env` for.
    asked_of_env: HashMap<FileId, (Stat, Option<String>)>,
    /// By the program and `LD_LIBRARY_PATH`, each with the time at which it was worked out.
    loaded: HashMap<(FileId, Option<OsString>), (Time, Vec<FileId>)>,
}

impl<'a> ToolFinder<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            found: HashMap::default(),
            asked_of_env: HashMap::default(),
            loaded: HashMap::default(),
        }
    }

    /// `name` is one of the command's programs.
    pub fn find(
        &mut self,
        name: &'a str,
        action: &'a Action,
        command: &'a Command,
        recency: Recency,
        files: &mut StatCache,
    ) -> Rc<ResolvedProgram> {
        let wanted = ProgramName {
            name,
            folder: command.folder.as_deref().unwrap_or("."),
            declared_path: declared(&action.environment, "PATH"),
            declared_library_path: declared(&action.environment, "LD_LIBRARY_PATH"),
            inherits_environment: action.inherits_environment,
        };
        if let Some(found) = self.found.get(&wanted) {
            let is_recent = recency == Recency::LastTick && found.time.elapsed() < TICK;
            if found.round == files.round() || is_recent {
                return found.program.clone();
            }
        }
        let program = Rc::new(self.find_anew(wanted, action, files));
        let found = Found {
            program: program.clone(),
            round: files.round(),
            time: Instant::now(),
        };
        self.found.insert(wanted, found);
        program
    }

    fn find_anew(
        &mut self,
        wanted: ProgramName,
        action: &Action,
        files: &mut StatCache,
    ) -> ResolvedProgram {
        let mut program = ResolvedProgram {
            library_path: action.variable("LD_LIBRARY_PATH"),
            ..ResolvedProgram::default()
        };
        let Some((path, mut file)) = self.locate(wanted.name, wanted.folder, action, files) else {
            return program;
        };
        if path != wanted.name {
            program.found_at = Some(path);
        }
        program.files.push(file);
        while program.interpreters.len() < MAX_INTERPRETERS
            && let Some(name) = self.asked_of_env(file, files)
            && let Some((path, interpreter)) = self.locate(&name, wanted.folder, action, files)
        {
            program.interpreters.push(path);
            program.files.push(interpreter);
            file = interpreter;
        }
        program
    }

    fn locate(
        &self,
        name: &str,
        folder: &str,
        action: &Action,
        files: &mut StatCache,
    ) -> Option<(String, FileId)> {
        if name.contains(is_separator) {
            return Some((name.to_owned(), files.id_in(folder, name)));
        }
        let search_path = self.plan.search_path_of(action)?;
        for candidate in candidates_on_path(name, &search_path) {
            let path = text_of(&candidate);
            let file = files.id_in(folder, &path);
            if files.target(file).map(|entry| entry.file_type) == Some(FileType::Program) {
                return Some((path.into_owned(), file));
            }
        }
        None
    }

    fn asked_of_env(&mut self, program: FileId, files: &mut StatCache) -> Option<String> {
        let entry = files.target(program)?;
        if !entry.file_type.is_regular() {
            return None;
        }
        if let Some((stat, name)) = self.asked_of_env.get(&program)
            && *stat == entry.stat
        {
            return name.clone();
        }
        let line = interpreter_line(&files.location(program));
        let name = line.as_deref().and_then(name_for_env).map(String::from);
        self.asked_of_env
            .insert(program, (entry.stat, name.clone()));
        name
    }

    /// Every file that a program loads, and the places where one would be found sooner.
    pub fn tool_files<'p>(
        &mut self,
        program: &'p ResolvedProgram,
        files: &mut StatCache,
    ) -> &'p [ToolFile] {
        program.tool_files.get_or_init(|| {
            let mut all = Vec::new();
            for &top in &program.files {
                for file in self.files_loaded_by(top, &program.library_path, files) {
                    let content = files.content(file);
                    all.push(ToolFile {
                        version: files.state.version_id(Version { file, content }),
                        since: files.since(file),
                    });
                }
            }
            all
        })
    }

    /// Where a child of an action's command would find a program by its bare name.
    pub fn on_path(&self, name: &str, action: &Action, files: &mut StatCache) -> Option<FileId> {
        let first = action.commands().next();
        let folder = first.and_then(|first| first.folder.as_deref());
        let (_, file) = self.locate(name, folder.unwrap_or("."), action, files)?;
        Some(file)
    }

    fn files_loaded_by(
        &mut self,
        program: FileId,
        library_path: &Option<OsString>,
        files: &mut StatCache,
    ) -> Vec<FileId> {
        let (time, loaded) = self
            .loaded
            .entry((program, library_path.clone()))
            .or_default();
        // The build may have replaced the program, or one of its libraries.
        if loaded.is_empty() || loaded.iter().any(|&file| files.since(file) > *time) {
            *loaded = loaded_by(program, library_path.as_deref(), files);
            for &file in loaded.iter() {
                files.target(file);
            }
            *time = Time::now();
        }
        loaded.clone()
    }
}

fn loaded_by(program: FileId, library_path: Option<&OsStr>, files: &mut StatCache) -> Vec<FileId> {
    let folders: Vec<PathBuf> = library_path
        .iter()
        .flat_map(std::env::split_paths)
        .collect();
    let paths = of_program(&files.location(program), &folders);
    let ids = paths.iter().map(|path| files.id_in("", &text_of(path)));
    ids.collect()
}

/// `python3` for the line `/usr/bin/env -S LANG=C python3 -u`.
fn name_for_env(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    if Path::new(words.next()?).file_name()? != "env" {
        return None;
    }
    let mut words = words.map(|word| word.trim_start_matches("-S"));
    words.find(|word| !word.is_empty() && !word.starts_with('-') && !word.contains('='))
}
