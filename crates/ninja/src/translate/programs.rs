//! Tells a real tool from a script that has its name.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use llvm_components_pipeline::Invocation;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Binary,
    Script,
    /// It is not there, or not yet: the build may make it.
    Missing,
}

pub(super) struct Programs<'a> {
    root: &'a str,
    search_path: Option<&'a OsStr>,
    forms: HashMap<String, Form>,
    /// The files that this has looked at.
    pub consulted: Vec<PathBuf>,
}

impl<'a> Programs<'a> {
    pub fn new(root: &'a str, search_path: Option<&'a OsStr>) -> Self {
        Self {
            root,
            search_path,
            forms: HashMap::default(),
            consulted: Vec::new(),
        }
    }

    pub fn form_of(&mut self, program: &str) -> Form {
        if let Some(&form) = self.forms.get(program) {
            return form;
        }
        let mut invocation = Invocation::new([program], Path::new(self.root));
        invocation.search_path = self.search_path;
        let file = Path::new(self.root).join(invocation.program());
        let form = form_at(&file);
        // A program of this name may yet appear in an earlier folder.
        if !program.contains('/') {
            for folder in self.search_path.iter().flat_map(std::env::split_paths) {
                self.consulted.push(folder.join(program));
            }
        }
        self.consulted.push(file);
        self.forms.insert(program.to_owned(), form);
        form
    }
}

fn form_at(path: &Path) -> Form {
    if !path.is_file() {
        return Form::Missing;
    }
    // Every format of executable has a NUL near its start.
    let mut start = [0; 16];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    if read.is_ok() && start.contains(&0) {
        Form::Binary
    } else {
        Form::Script
    }
}
