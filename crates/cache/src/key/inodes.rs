//! What a compiler learns of its files besides their content: which are one file, and their inodes.
//! This looks at the disk.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

use llvm_components_pipeline::{DependencyKind, FileKind, InputSet, Task, Word};
use llvm_components_support::real_path;

/// The device and the inode of a file.
fn inode_of(metadata: &Metadata) -> [u64; 2] {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        [metadata.dev(), metadata.ino()]
    }
    #[cfg(not(unix))]
    {
        [0, metadata.len()]
    }
}

/// The inodes of a compile's sources. OpenMP puts them in the names of its kernels.
pub(crate) fn inodes_in(task: &Task, input_set: &InputSet) -> String {
    let mut paths: Vec<&Word> = input_set.inputs.iter().map(|file| &file.path).collect();
    for file in &input_set.dependencies {
        if matches!(file.kind, DependencyKind::Header | DependencyKind::Content) {
            paths.push(&file.subject);
        }
    }
    let mut text = String::new();
    for path in paths {
        let metadata = task.root.join(&**path).metadata().ok();
        text += &format!("{:?}", metadata.as_ref().map(inode_of));
    }
    text
}

/// For each header with `#pragma once` that is like an earlier one, what decides whether the two
/// count as one. Clang goes by their inodes, and GCC by the seconds of their times.
pub(crate) fn duplicate_headers_in<'a>(
    task: &Task,
    input_set: &'a InputSet,
) -> Vec<(&'a Word, String)> {
    let at = |path: &Word| task.root.join(&**path);
    let mut by_content: HashMap<[u8; 16], Vec<&Word>> =
        HashMap::with_capacity(input_set.dependencies.len());
    let mut duplicates = Vec::new();
    for file in &input_set.dependencies {
        if file.file_kind != FileKind::File || file.kind == DependencyKind::SideOutput {
            continue;
        }
        let path = &file.subject;
        let earlier = by_content.entry(file.digest).or_default();
        if !earlier.is_empty() && has_pragma_once(&at(path)) {
            let ours = identity_of(&at(path));
            let real = real_path(at(path)).ok();
            let mut likeness = String::new();
            for &other in earlier.iter() {
                let theirs = identity_of(&at(other));
                let is_one_path = real == real_path(at(other)).ok();
                likeness += &format!(
                    "{:?}",
                    (is_one_path, ours.0 == theirs.0, ours.1 == theirs.1)
                );
            }
            duplicates.push((path, likeness));
        }
        earlier.push(path);
    }
    duplicates
}

fn has_pragma_once(path: &Path) -> bool {
    let bytes = std::fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    text.lines()
        .any(|line| line.contains("pragma") && line.contains("once"))
}

/// The inode of a file, and its time in seconds.
fn identity_of(path: &Path) -> (Option<[u64; 2]>, Option<u64>) {
    let Ok(metadata) = path.metadata() else {
        return (None, None);
    };
    let modified = metadata.modified().ok();
    let age = modified.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    (Some(inode_of(&metadata)), age.map(|age| age.as_secs()))
}
