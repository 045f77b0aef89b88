//! Finds the files that a command's program is made of: the program itself, a script's
//! interpreter, and their libraries.

use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf, is_separator};
use std::rc::Rc;
use std::time::Instant;

use foldhash::HashMap;

use super::libraries;
use crate::disk::{FileType, Files, Round, Stamp, TICK, Time};
use crate::paths::{FileId, text_of};
use crate::plan::declared;
use crate::run::candidates_on_path;
use crate::state::{Version, VersionId};
use crate::{Action, Command, Plan};

/// Interpreters may be scripts themselves, as a version manager's shims are.
const MAX_INTERPRETERS: usize = 4;

/// What a command would run.
#[derive(Default)]
pub(crate) struct Program {
    /// Where its bare name is found on `PATH`.
    pub found_at: Option<String>,
    /// Where the interpreters that `#!/usr/bin/env NAME` lines ask for are found.
    pub interpreters: Vec<String>,
    /// The program and those interpreters.
    files: Vec<FileId>,
    library_path: Option<OsString>,
    parts: OnceCell<Vec<Part>>,
}

/// A file that a program loads, or a place where one would be found sooner.
pub(crate) struct Part {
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
    program: Rc<Program>,
    round: Round,
    time: Instant,
}

/// All that decides which program a command runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CacheRequest<'a> {
    name: &'a str,
    folder: &'a str,
    declared_path: Option<&'a str>,
    declared_library_path: Option<&'a str>,
    inherits_environment: bool,
}

pub(crate) struct Programs<'a> {
    inherited_path: Option<OsString>,
    inherited_library_path: Option<OsString>,
    found: HashMap<CacheRequest<'a>, Found>,
    /// What a program with some stamp asks `env` for.
    asked_of_env: HashMap<FileId, (Stamp, Option<String>)>,
    /// By the program and `LD_LIBRARY_PATH`, each with the time at which it was worked out.
    parts: HashMap<(FileId, Option<OsString>), (Time, Vec<FileId>)>,
}

impl<'a> Programs<'a> {
    pub fn new(plan: &Plan) -> Self {
        Self {
            inherited_path: plan.search_path.clone().or(std::env::var_os("PATH")),
            inherited_library_path: std::env::var_os("LD_LIBRARY_PATH"),
            found: HashMap::default(),
            asked_of_env: HashMap::default(),
            parts: HashMap::default(),
        }
    }

    /// `name` is one of the command's programs.
    pub fn find(
        &mut self,
        name: &'a str,
        action: &'a Action,
        command: &'a Command,
        recency: Recency,
        files: &mut Files,
    ) -> Rc<Program> {
        let request = CacheRequest {
            name,
            folder: command.folder.as_deref().unwrap_or("."),
            declared_path: declared(&action.environment, "PATH"),
            declared_library_path: declared(&action.environment, "LD_LIBRARY_PATH"),
            inherits_environment: action.inherits_environment,
        };
        if let Some(found) = self.found.get(&request) {
            let is_recent = recency == Recency::LastTick && found.time.elapsed() < TICK;
            if found.round == files.round() || is_recent {
                return found.program.clone();
            }
        }
        let program = Rc::new(self.find_anew(request, files));
        let found = Found {
            program: program.clone(),
            round: files.round(),
            time: Instant::now(),
        };
        self.found.insert(request, found);
        program
    }

    fn find_anew(&mut self, request: CacheRequest, files: &mut Files) -> Program {
        let library_path = match request.declared_library_path {
            Some(path) => Some(path.into()),
            None if request.inherits_environment => self.inherited_library_path.clone(),
            None => None,
        };
        let mut program = Program {
            library_path,
            ..Program::default()
        };
        let Some((path, mut file)) = self.locate(request.name, request, files) else {
            return program;
        };
        if path != request.name {
            program.found_at = Some(path);
        }
        program.files.push(file);
        while program.interpreters.len() < MAX_INTERPRETERS
            && let Some(name) = self.asked_of_env(file, files)
            && let Some((path, interpreter)) = self.locate(&name, request, files)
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
        request: CacheRequest,
        files: &mut Files,
    ) -> Option<(String, FileId)> {
        if name.contains(is_separator) {
            return Some((name.to_owned(), files.id_in(request.folder, name)));
        }
        let search_path = match request.declared_path {
            Some(path) => OsStr::new(path),
            None if request.inherits_environment => self.inherited_path.as_deref()?,
            None => return None,
        };
        for candidate in candidates_on_path(name, search_path) {
            let path = text_of(&candidate);
            let file = files.id_in(request.folder, &path);
            if files.target(file).map(|entry| entry.file_type) == Some(FileType::Program) {
                return Some((path.into_owned(), file));
            }
        }
        None
    }

    fn asked_of_env(&mut self, program: FileId, files: &mut Files) -> Option<String> {
        let entry = files.target(program)?;
        if !entry.file_type.is_regular() {
            return None;
        }
        if let Some((stamp, name)) = self.asked_of_env.get(&program)
            && *stamp == entry.stamp
        {
            return name.clone();
        }
        let line = libraries::interpreter_line(&files.location(program));
        let name = line.as_deref().and_then(name_for_env).map(String::from);
        self.asked_of_env
            .insert(program, (entry.stamp, name.clone()));
        name
    }

    /// Every file that a program loads, and the places where one would be found sooner.
    pub fn parts<'p>(&mut self, program: &'p Program, files: &mut Files) -> &'p [Part] {
        program.parts.get_or_init(|| {
            let mut parts = Vec::new();
            for &top in &program.files {
                for file in self.files_loaded_by(top, &program.library_path, files) {
                    let content = files.content(file);
                    parts.push(Part {
                        version: files.state.version_id(Version { file, content }),
                        since: files.since(file),
                    });
                }
            }
            parts
        })
    }

    /// Where a child of an action's command would find a program by its bare name.
    pub fn on_path(&self, name: &str, action: &Action, files: &mut Files) -> Option<FileId> {
        let first = action.commands().next();
        let request = CacheRequest {
            name,
            folder: first
                .and_then(|first| first.folder.as_deref())
                .unwrap_or("."),
            declared_path: declared(&action.environment, "PATH"),
            declared_library_path: None,
            inherits_environment: action.inherits_environment,
        };
        let (_, file) = self.locate(name, request, files)?;
        Some(file)
    }

    fn files_loaded_by(
        &mut self,
        program: FileId,
        library_path: &Option<OsString>,
        files: &mut Files,
    ) -> Vec<FileId> {
        let (time, loaded) = self
            .parts
            .entry((program, library_path.clone()))
            .or_default();
        // The build may have replaced the program, or one of its libraries.
        if loaded.is_empty() || loaded.iter().any(|&file| files.since(file) > *time) {
            *loaded = parts_of(program, library_path.as_deref(), files);
            for &file in loaded.iter() {
                files.target(file);
            }
            *time = Time::now();
        }
        loaded.clone()
    }
}

fn parts_of(program: FileId, library_path: Option<&OsStr>, files: &mut Files) -> Vec<FileId> {
    let folders: Vec<PathBuf> = library_path
        .iter()
        .flat_map(std::env::split_paths)
        .collect();
    let paths = libraries::of_program(&files.location(program), &folders);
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
