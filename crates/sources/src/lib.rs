//! Resolves layered `SOURCES` lists: each layer names its files, and a higher layer's file shadows a lower one's.
//!
//! ```
//! use llvm_components_sources::{Identity, List, resolve};
//!
//! let lists = [
//!     List::parse("generic/SOURCES", "math/sin.cl\nmath/cos.cl\n"),
//!     List::parse("amdgpu/SOURCES", "fast/sin.cl  # uses the hardware's\r\n"),
//! ];
//! let sources = resolve(&[], &lists, Identity::FileName);
//!
//! assert_eq!(sources[0].entry.path, "amdgpu/fast/sin.cl");
//! assert_eq!(sources[0].shadowed[0].path, "generic/math/sin.cl");
//! assert_eq!(sources[1].entry.path, "generic/math/cos.cl");
//! ```
//!
//! [`Overlay`] does the same from a tree on disk. Paths are relative to the tree's root, with `/` between their parts.

mod list;
mod overlay;

use std::collections::HashMap;

pub use list::{Entry, List, normalize};
pub use overlay::{Error, MAX_LIST_SIZE, Overlay};

/// When two entries count as the same file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Identity {
    /// They have the same file name, in whatever folder. libclc does this from LLVM 21.
    #[default]
    FileName,
    /// They have the same path inside their layers.
    Path,
}

/// A file that is built, and the entries that lost to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// The entry that won.
    pub entry: Entry,
    /// The others for the same file, in falling priority.
    pub shadowed: Vec<Entry>,
}

/// The files to build: those `listed_before`, and then each list's that are new, from the last list to the first.
pub fn resolve(listed_before: &[String], lists: &[List], identity: Identity) -> Vec<Source> {
    let before = listed_before.iter().map(|path| Entry::unlisted(path));
    let mut sources: Vec<Source> = Vec::new();
    let (mut by_key, mut by_path): (HashMap<String, usize>, HashMap<String, usize>) =
        Default::default();
    for entry in before.chain(
        lists
            .iter()
            .rev()
            .flat_map(|list| list.entries.iter().cloned()),
    ) {
        let key = match identity {
            Identity::FileName => entry.written.rsplit('/').next().unwrap_or_default(),
            Identity::Path => &entry.written,
        };
        // What the caller lists is always built, even under a name that it has used before.
        let rival = by_key
            .get(key)
            .filter(|_| entry.list.is_some())
            .or(by_path.get(&entry.path))
            .copied();
        by_key
            .entry(key.to_owned())
            .or_insert(rival.unwrap_or(sources.len()));
        match rival {
            Some(winner) => sources[winner].shadowed.push(entry),
            None => {
                by_path.insert(entry.path.clone(), sources.len());
                sources.push(Source {
                    entry,
                    shadowed: Vec::new(),
                });
            }
        }
    }
    sources
}
