//! Gives a generated file one identity, however a depfile spells it.
//!
//! A compiler writes `src/../gen.h` or a path through a link where the plan says `gen.h`. The
//! compile must still wait for the action that makes that file.

use foldhash::HashMap;
use llvm_components_support::clean_path;

use crate::db::StatCache;
use crate::fs::{FileId, split};
use crate::plan::{ActionKind, Graph};

const SYSTEM_FOLDERS: [&str; 5] = ["/usr/", "/lib/", "/lib64/", "/bin/", "/etc/"];

#[derive(Default)]
pub(crate) struct OutputSpellings {
    /// The plan's outputs by their last name. It is filled in when it is first needed.
    outputs: Option<HashMap<Box<str>, Vec<FileId>>>,
    /// What was found for the paths that share a name with an output.
    known: HashMap<FileId, FileId>,
}

impl OutputSpellings {
    /// The plan's own spelling of `file` if that is an output, and otherwise `file`.
    pub fn of(&mut self, file: FileId, files: &mut StatCache, graph: &Graph) -> FileId {
        // Most files are the system's, and a big plan's table takes a while to fill.
        let is_systems = SYSTEM_FOLDERS.iter().any(|folder| {
            files.text(file).starts_with(folder) && !files.root().starts_with(folder)
        });
        if is_systems || is_made(graph, file) {
            return file;
        }
        if let Some(&known) = self.known.get(&file) {
            return known;
        }
        let outputs = self.outputs.get_or_insert_with(|| by_name(files, graph));
        let (_, name) = split(files.text(file));
        let Some(same_name) = outputs.get(name) else {
            return file;
        };
        let Some(real) = files.real_location(file) else {
            // As in Ninja, `..` may follow a folder that does not exist.
            let text = clean_path(files.text(file));
            let plain = files.id_in("", &text);
            return if is_made(graph, plain) { plain } else { file };
        };
        let inode = files.entry(file).map(|entry| entry.stat.inode);
        let mut identity = file;
        for &output in same_name {
            let is_alike = files.entry(output).map(|entry| entry.stat.inode) == inode;
            if is_alike && files.real_location(output).as_ref() == Some(&real) {
                identity = output;
            }
        }
        self.known.insert(file, identity);
        identity
    }
}

fn is_made(graph: &Graph, file: FileId) -> bool {
    graph
        .producer(file)
        .is_some_and(|producer| graph.action(producer).kind() != ActionKind::Alias)
}

fn by_name(files: &StatCache, graph: &Graph) -> HashMap<Box<str>, Vec<FileId>> {
    let mut outputs: HashMap<Box<str>, Vec<FileId>> = HashMap::default();
    for id in graph.all() {
        if graph.action(id).kind() == ActionKind::Alias {
            continue;
        }
        for &output in graph.outputs(id) {
            let (_, name) = split(files.text(output));
            outputs.entry(name.into()).or_default().push(output);
        }
    }
    outputs
}
