//! A recipe's `[follows]`: checksums of the upstream build files that it was written to match.

use std::path::{Path, PathBuf};

use llvm_components_support::read_text;
use sha2::{Digest, Sha256};

use crate::Result;
use crate::language::Node;

/// No build file is this large.
const MAX_SIZE: u64 = 16 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct UpstreamFiles(Vec<UpstreamFile>);

#[derive(Clone, Debug)]
struct UpstreamFile {
    /// It starts in the source folder.
    path: String,
    /// The SHA-256 of each version that the recipe is right for.
    digests: Vec<String>,
}

impl UpstreamFiles {
    pub(super) fn parse(document: &Node) -> Result<Self> {
        let mut files = Vec::new();
        for (path, node) in document.entries_of("follows")? {
            // TOML reads `CMakeLists.txt = ...` as a table in a table.
            if node.is_table() {
                return Err(node.place.error("put the file's whole path in quotes"));
            }
            let mut digests = Vec::new();
            for item in node.items() {
                let digest = item.text()?.trim().to_ascii_lowercase();
                if digest.len() != 64 || !digest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                    let problem = format!("this is no SHA-256; `sha256sum {path}` prints one");
                    return Err(item.place.error(problem));
                }
                digests.push(digest);
            }
            // An empty list lets a recipe stop following an inherited file.
            if !digests.is_empty() {
                let path = path.clone();
                files.push(UpstreamFile { path, digests });
            }
        }
        Ok(Self(files))
    }

    pub fn paths(&self, source: &Path) -> impl Iterator<Item = PathBuf> {
        self.0.iter().map(|file| source.join(&file.path))
    }

    /// What to say if the tree has other versions of these files. A tree without them has no build
    /// of its own to differ from.
    pub fn mismatch(&self, source: &Path) -> Option<String> {
        let mut lines = String::new();
        for UpstreamFile { path, digests } in &self.0 {
            let file = source.join(path);
            if !file.is_file() {
                continue;
            }
            // Git may have changed the line ends.
            let text = read_text(&file, MAX_SIZE).unwrap_or_default();
            let digest = format!("{:x}", Sha256::digest(text.replace("\r\n", "\n")));
            if !digests.contains(&digest) {
                lines += &format!("\n{} has the SHA-256 {digest}", file.display());
            }
        }
        if lines.is_empty() {
            return None;
        }
        Some(format!(
            "the recipe was written for other build files than this tree has, so it may build \
             other code than they would{lines}\nto build the tree by its own files, give CMake the \
             stand-in that `llvm-components shim --ninja DIR` makes"
        ))
    }
}
