//! The files that a job finds on its worker.

use std::collections::BTreeMap;

use crate::api;
use crate::client::{Blob, Digest};

/// A folder with all that is below it. Paths start from it, have `/` between their parts, and have
/// no `..`. The folders above a path are added with it.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// The specification wants the names in order.
    entries: BTreeMap<String, Node>,
}

#[derive(Clone, Debug)]
enum Node {
    File { blob: Blob, is_program: bool },
    Link(String),
    Folder(Tree),
}

impl Tree {
    /// Adds a file.
    pub fn add_file(&mut self, path: &str, blob: Blob, is_program: bool) {
        self.add(path, Node::File { blob, is_program });
    }

    /// Adds a symbolic link. Many servers take only a relative `target`.
    pub fn add_link(&mut self, path: &str, target: String) {
        self.add(path, Node::Link(target));
    }

    /// Adds a folder, which may stay empty.
    pub fn add_folder(&mut self, path: &str) {
        self.add(path, Node::Folder(Self::default()));
    }

    /// What is there first stays.
    fn add(&mut self, path: &str, node: Node) {
        let path = path.trim_matches('/');
        let Some((first, rest)) = path.split_once('/') else {
            if !path.is_empty() && !self.entries.contains_key(path) {
                self.entries.insert(path.to_owned(), node);
            }
            return;
        };
        self.add_folder(first);
        if let Some(Node::Folder(folder)) = self.entries.get_mut(first) {
            folder.add(rest, node);
        }
    }

    /// Adds to `blobs` all that a server needs for this folder, and returns its digest.
    pub(crate) fn encode(self, blobs: &mut Vec<Blob>) -> Digest {
        let mut directory = api::Directory::default();
        for (name, node) in self.entries {
            match node {
                Node::File { blob, is_program } => {
                    directory.files.push(api::FileNode {
                        name,
                        digest: Some(blob.digest.message()),
                        is_executable: is_program,
                        node_properties: None,
                    });
                    blobs.push(blob);
                }
                Node::Link(target) => directory.symlinks.push(api::SymlinkNode {
                    name,
                    target,
                    node_properties: None,
                }),
                Node::Folder(folder) => directory.directories.push(api::DirectoryNode {
                    name,
                    digest: Some(folder.encode(blobs).message()),
                }),
            }
        }
        let blob = Blob::of_message(&directory);
        let digest = blob.digest.clone();
        blobs.push(blob);
        digest
    }
}
