//! Tells a real tool from a script that has its name.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use llvm_components_pipeline::Invocation;

pub(super) struct Programs<'a> {
    root: &'a str,
    search_path: Option<&'a OsStr>,
    /// Whether each program so far is a binary.
    answers: HashMap<String, bool>,
    /// The files that this has looked at.
    pub consulted: Vec<PathBuf>,
}

impl<'a> Programs<'a> {
    pub fn new(root: &'a str, search_path: Option<&'a OsStr>) -> Self {
        Self {
            root,
            search_path,
            answers: HashMap::default(),
            consulted: Vec::new(),
        }
    }

    /// A program that is missing is none, though the build may yet make it.
    pub fn is_binary(&mut self, program: &str) -> bool {
        if let Some(&answer) = self.answers.get(program) {
            return answer;
        }
        let mut invocation = Invocation::new([program], Path::new(self.root));
        invocation.search_path = self.search_path;
        let file = Path::new(self.root).join(invocation.program());
        let answer = is_binary_file(&file);
        // A program of this name may yet appear in an earlier folder.
        if !program.contains('/') {
            for folder in self.search_path.iter().flat_map(std::env::split_paths) {
                self.consulted.push(folder.join(program));
            }
        }
        self.consulted.push(file);
        self.answers.insert(program.to_owned(), answer);
        answer
    }
}

fn is_binary_file(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    // Every format of executable has a NUL near its start.
    let mut start = [0; 16];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start.contains(&0)
}
