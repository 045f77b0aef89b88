//! Keeps a server for each program and environment, and starts or replaces it when need be.

use std::collections::HashMap;
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use llvm_components_pipeline::{Invocation, Stop, Word};
use parking_lot::Mutex;

use super::forkable::{has_safe_name, is_safe};
use super::server::Server;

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
struct Entry {
    uses: usize,
    server: Option<Arc<Server>>,
    is_refused: bool,
}

#[derive(Default)]
pub(crate) struct ServerPool(Mutex<HashMap<Key, Arc<Mutex<Entry>>>>);

impl ServerPool {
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
        let entry = self.0.lock().entry(key).or_default().clone();
        let server = entry.lock().server_for(invocation, &program)?;
        if let Ok(status) = server.run(invocation, stop) {
            return Some(status);
        }

        // The server has died. The command starts again, so what it wrote so far must go.
        *entry.lock() = Entry {
            is_refused: true,
            ..Entry::default()
        };
        if let Some(mut file) = invocation.stdout.as_ref() {
            _ = file.set_len(0);
            _ = file.rewind();
        }
        None
    }
}

impl Entry {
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
    if let Some(library_path) = invocation.variable("LD_LIBRARY_PATH")
        && !library_path.is_empty()
        && std::env::split_paths(&library_path).any(|folder| folder.is_relative())
    {
        key.folder = Some(invocation.folder.clone());
    }
    key
}
