//! Which commands are forked, and from which server.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use llvm_components_pipeline::{Invocation, Stop, Word};

use super::server::Server;

/// These start no thread and read no argument before `main`.
const KNOWN_SAFE: [&str; 6] = [
    "clang",
    "clang++",
    "llvm-as",
    "llvm-dis",
    "llvm-link",
    "opt",
];

/// The server sets two of these for itself, and a user's own must stay as they are.
const LOADER_VARIABLES: [&str; 3] = ["LD_PRELOAD", "LD_AUDIT", "GLIBC_TUNABLES"];

/// Huge pages take a moment and a copy of the tool's code. That pays only after about this many
/// commands, or for a long one.
const MANY_USES: usize = 32;
const LONG: Duration = Duration::from_secs(5);

/// All that the loader has read by the time of a fork.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    program: PathBuf,
    environment: Vec<(Word, Word)>,
    inherits_environment: bool,
    /// The command's folder, if the loader looks for libraries from there.
    folder: Option<PathBuf>,
}

#[derive(Default)]
struct Tool {
    uses: usize,
    server: Option<Arc<Server>>,
    is_refused: bool,
}

#[derive(Default)]
pub(crate) struct Servers(Mutex<HashMap<Key, Arc<Mutex<Tool>>>>);

impl Servers {
    /// `None` if the command is still to be run, plainly.
    pub fn run(&self, invocation: &Invocation, stop: &Stop) -> Option<ExitStatus> {
        let name = invocation.arguments.first()?;
        let has_terminal = invocation.messages.is_none();
        if has_terminal || !has_safe_name(Path::new(name)) {
            return None;
        }
        let found = invocation.program();
        if found.parent() == Some(Path::new("")) {
            return None;
        }
        let program = invocation.folder.join(found);
        let key = key_of(invocation, program.clone());
        let tool = self.0.lock().ok()?.entry(key).or_default().clone();
        let server = tool.lock().ok()?.server_for(invocation, &program)?;
        if let Ok(status) = server.run(invocation, stop) {
            return Some(status);
        }

        // The server has died. The command starts again, so what it wrote so far must go.
        *tool.lock().ok()? = Tool {
            is_refused: true,
            ..Tool::default()
        };
        if let Some(mut file) = invocation.stdout.as_ref() {
            _ = file.set_len(0);
            _ = file.rewind();
        }
        None
    }
}

impl Tool {
    fn server_for(&mut self, invocation: &Invocation, program: &Path) -> Option<Arc<Server>> {
        self.uses += 1;
        let wants_huge_pages = self.uses > MANY_USES || invocation.expected >= LONG;
        if let Some(server) = &self.server {
            let is_outgrown = wants_huge_pages && !server.has_huge_pages;
            // The build may have replaced the tool.
            if !is_outgrown && server.is_current() {
                return Some(server.clone());
            }
        }
        self.server = None;
        if !self.is_refused && is_safe(invocation, program) {
            self.server = Server::start(invocation, program, wants_huge_pages)
                .ok()
                .map(Arc::new);
        }
        self.is_refused = self.server.is_none();
        self.server.clone()
    }
}

fn key_of(invocation: &Invocation, program: PathBuf) -> Key {
    let mut key = Key {
        program,
        environment: invocation.environment.to_vec(),
        inherits_environment: invocation.inherits_environment,
        folder: None,
    };
    if let Some(library_path) = variable(invocation, "LD_LIBRARY_PATH")
        && !library_path.is_empty()
        && std::env::split_paths(&library_path).any(|folder| folder.is_relative())
    {
        key.folder = Some(invocation.folder.clone());
    }
    key
}

fn variable(invocation: &Invocation, name: &str) -> Option<OsString> {
    match declared(invocation, name) {
        Some(value) => Some(value.into()),
        None if invocation.inherits_environment => std::env::var_os(name),
        None => None,
    }
}

fn declared<'a>(invocation: &Invocation<'a>, name: &str) -> Option<&'a str> {
    let mut variables = invocation.environment.iter();
    let (_, value) = variables.rfind(|(other, _)| &**other == name)?;
    Some(value)
}

/// Whether it is a known tool, with or without a version after its name.
fn has_safe_name(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    KNOWN_SAFE.contains(&name.trim_end_matches('-'))
}

/// A script or a cache may go by a compiler's name.
fn is_safe(invocation: &Invocation, program: &Path) -> bool {
    let is_set = |name: &str| variable(invocation, name).is_some();
    // A job sets `PWD` to its folder, which would undo a declared value.
    if LOADER_VARIABLES.into_iter().any(is_set) || declared(invocation, "PWD").is_some() {
        return false;
    }
    let Ok(real) = program.canonicalize() else {
        return false;
    };
    let mut magic = [0; 4];
    let read = File::open(&real).and_then(|mut file| file.read_exact(&mut magic));
    read.is_ok() && magic == *b"\x7fELF" && has_safe_name(&real)
}
