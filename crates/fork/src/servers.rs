//! Which commands are forked, and from which server.

use std::collections::HashMap;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use llvm_components_pipeline::{Invocation, Stop, Word};

use crate::server::Server;

/// These start no thread and read no argument before `main`.
const KNOWN_SAFE: [&str; 6] = [
    "clang",
    "clang++",
    "llvm-as",
    "llvm-dis",
    "llvm-link",
    "opt",
];

/// Huge pages take a moment and a copy of the tool's code, which pays only after about as many commands, or for a long
/// one.
const MANY_USES: usize = 32;
const LONG: Duration = Duration::from_secs(5);

/// A program and its environment, which the loader has read by the time of a fork.
type Key = (PathBuf, Vec<(Word, Word)>, bool);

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
        let program = invocation
            .arguments
            .first()
            .filter(|program| program.contains('/') && has_safe_name(Path::new(program)))?;
        invocation.messages.as_ref()?;
        let key = (
            invocation.folder.join(program),
            invocation.environment.to_vec(),
            invocation.inherits_environment,
        );
        let tool = self.0.lock().ok()?.entry(key).or_default().clone();
        let server = tool.lock().ok()?.server_for(invocation)?;
        let status = server.run(invocation, stop).ok();
        if status.is_none() {
            *tool.lock().ok()? = Tool {
                is_refused: true,
                ..Tool::default()
            };
            invocation
                .stdout
                .iter()
                .for_each(|mut file| _ = file.set_len(0).and_then(|()| file.rewind()));
        }
        status
    }
}

impl Tool {
    fn server_for(&mut self, invocation: &Invocation) -> Option<Arc<Server>> {
        self.uses += 1;
        let wants_huge_pages = self.uses > MANY_USES || invocation.expected >= LONG;
        // The build may have replaced the tool.
        self.server
            .take_if(|server| wants_huge_pages && !server.has_huge_pages || !server.is_current());
        if self.server.is_none() && !self.is_refused {
            self.server = is_safe(invocation)
                .then(|| Server::start(invocation, wants_huge_pages).ok())
                .flatten()
                .map(Arc::new);
            self.is_refused = self.server.is_none();
        }
        self.server.clone()
    }
}

fn has_safe_name(program: &Path) -> bool {
    let name = program
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    KNOWN_SAFE.contains(
        &name
            .trim_end_matches(|last: char| last.is_ascii_digit() || last == '.')
            .trim_end_matches('-'),
    )
}

/// A script or a cache may go by a compiler's name, and a user's own preloading must stay as it is.
fn is_safe(invocation: &Invocation) -> bool {
    let is_set = |name: &str| {
        invocation
            .environment
            .iter()
            .any(|(other, _)| &**other == name)
            || invocation.inherits_environment && std::env::var_os(name).is_some()
    };
    let Ok(real) = invocation
        .folder
        .join(invocation.arguments[0])
        .canonicalize()
    else {
        return false;
    };
    let mut magic = [0; 4];
    let is_elf = std::fs::File::open(&real)
        .and_then(|mut file| file.read_exact(&mut magic))
        .is_ok()
        && magic == *b"\x7fELF";
    is_elf
        && has_safe_name(&real)
        && !["LD_PRELOAD", "LD_AUDIT", "GLIBC_TUNABLES"]
            .into_iter()
            .any(is_set)
}
