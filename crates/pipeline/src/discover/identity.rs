//! Gives a generated file one identity, however a depfile spells it.
//!
//! A compiler writes `src/../gen.h` or a path through a link where the plan says `gen.h`. The
//! compile must still wait for the action that makes that file.

use std::path::PathBuf;

use foldhash::HashMap;

use crate::disk::Files;
use crate::graph::Graph;
use crate::paths::{FileId, joined, split};
use crate::plan::Kind;

const SYSTEM_FOLDERS: [&str; 5] = ["/usr/", "/lib/", "/lib64/", "/bin/", "/etc/"];

#[derive(Default)]
pub(crate) struct Identities {
    /// The plan's outputs by their last name. It is filled in when it is first needed.
    outputs: Option<HashMap<Box<str>, Vec<FileId>>>,
    /// What was found for the paths that share a name with an output.
    known: HashMap<FileId, FileId>,
}

impl Identities {
    /// The plan's own spelling of `file` if that is an output, and otherwise `file`.
    pub fn of(&mut self, file: FileId, files: &mut Files, graph: &Graph) -> FileId {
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
        let Some(namesakes) = outputs.get(name) else {
            return file;
        };
        let Some(real) = real_place(files, file) else {
            // As in Ninja, `..` may follow a folder that does not exist.
            let text = without_steps_back(files.text(file));
            let plain = files.id_in("", &text);
            return if is_made(graph, plain) { plain } else { file };
        };
        let inode = files.entry(file).map(|entry| entry.stamp.inode);
        let mut identity = file;
        for &output in namesakes {
            let is_alike = files.entry(output).map(|entry| entry.stamp.inode) == inode;
            if is_alike && real_place(files, output).as_ref() == Some(&real) {
                identity = output;
            }
        }
        self.known.insert(file, identity);
        identity
    }
}

fn is_made(graph: &Graph, file: FileId) -> bool {
    graph
        .maker(file)
        .is_some_and(|maker| graph.action(maker).kind() != Kind::Alias)
}

fn by_name(files: &Files, graph: &Graph) -> HashMap<Box<str>, Vec<FileId>> {
    let mut outputs: HashMap<Box<str>, Vec<FileId>> = HashMap::default();
    for id in graph.all() {
        if graph.action(id).kind() == Kind::Alias {
            continue;
        }
        for &output in graph.outputs(id) {
            let (_, name) = split(files.text(output));
            outputs.entry(name.into()).or_default().push(output);
        }
    }
    outputs
}

/// Where a file is, with the links among its folders resolved. The file itself may be a link.
pub(crate) fn real_place(files: &Files, file: FileId) -> Option<PathBuf> {
    let location = files.location(file);
    let folder = llvm_components_support::real_path(location.parent()?).ok()?;
    Some(folder.join(location.file_name()?))
}

pub(crate) fn without_steps_back(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        let can_step_back = parts.last().is_some_and(|last| !["", ".."].contains(last));
        if part == ".." && can_step_back {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    joined("", &parts.join("/"))
}
