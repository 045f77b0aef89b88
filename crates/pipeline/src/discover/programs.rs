//! Finds the files that a command's program is made of: the program itself, a script's
//! interpreter, and their libraries.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf, is_separator};
use std::rc::Rc;

use foldhash::HashMap;

use super::libraries;
use crate::disk::{FileType, Files, Stamp, Time};
use crate::paths::{FileId, text_of};
use crate::plan::declared;
use crate::run::candidates_on_path;
use crate::{Action, Command, Plan};

/// Interpreters may be scripts themselves, as a version manager's shims are.
const MAX_INTERPRETERS: usize = 4;

/// What a command would run now.
#[derive(Default)]
pub(crate) struct Program {
    /// Where its bare name is found on `PATH`.
    pub found_at: Option<String>,
    /// Where the interpreters that `#!/usr/bin/env NAME` lines ask for are found.
    pub interpreters: Vec<String>,
    /// The program and those interpreters.
    files: Vec<FileId>,
}

/// All that decides which program a command runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Request<'a> {
    name: &'a str,
    folder: &'a str,
    declared_path: Option<&'a str>,
    inherits_environment: bool,
}

pub(crate) struct Programs<'a> {
    inherited_path: Option<OsString>,
    /// Each with the round in which it was found.
    found: HashMap<Request<'a>, (u32, Rc<Program>)>,
    /// What a program with some stamp asks `env` for.
    asked_of_env: HashMap<FileId, (Stamp, Option<String>)>,
    /// By the program and `LD_LIBRARY_PATH`, each with the time at which it was worked out.
    parts: HashMap<(FileId, Option<OsString>), (Time, Vec<FileId>)>,
}

impl<'a> Programs<'a> {
    pub fn new(plan: &Plan) -> Self {
        Self {
            inherited_path: plan.search_path.clone().or(std::env::var_os("PATH")),
            found: HashMap::default(),
            asked_of_env: HashMap::default(),
            parts: HashMap::default(),
        }
    }

    pub fn find(
        &mut self,
        action: &'a Action,
        command: &'a Command,
        files: &mut Files,
    ) -> Rc<Program> {
        let Some(name) = command.arguments.first() else {
            return Rc::default();
        };
        let request = Request {
            name,
            folder: command.folder.as_deref().unwrap_or("."),
            declared_path: declared(&action.environment, "PATH"),
            inherits_environment: action.inherits_environment,
        };
        if let Some((round, program)) = self.found.get(&request)
            && *round == files.round()
        {
            return program.clone();
        }
        let program = Rc::new(self.find_anew(request, files));
        self.found.insert(request, (files.round(), program.clone()));
        program
    }

    fn find_anew(&mut self, request: Request, files: &mut Files) -> Program {
        let mut program = Program::default();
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

    fn locate(&self, name: &str, request: Request, files: &mut Files) -> Option<(String, FileId)> {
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

    /// Every file that the action's programs load, and the places where one would be found sooner.
    pub fn parts(&mut self, action: &'a Action, files: &mut Files) -> Vec<FileId> {
        let library_path = action.variable("LD_LIBRARY_PATH");
        let mut all = Vec::new();
        for command in action.commands() {
            for &program in &self.find(action, command, files).files {
                let key = (program, library_path.clone());
                let (time, parts) = self.parts.entry(key).or_default();
                // The build may have replaced the program, or one of its libraries.
                if parts.is_empty() || parts.iter().any(|&part| files.since(part) > *time) {
                    *parts = parts_of(program, library_path.as_deref(), files);
                    for &part in parts.iter() {
                        files.target(part);
                    }
                    *time = Time::now();
                }
                all.extend_from_slice(parts);
            }
        }
        all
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
