//! Where the files of a split library are, as seen from the plan's root.

use std::io;
use std::path::Path;

use llvm_components_pipeline::Word;

/// The folder of all libraries' pieces. It is not inside the state's, since the executor caches no
/// command that reads there.
const TOP_FOLDER: &str = ".split-opt";

/// Only so much of a file's own name goes into the names that are made from it.
const MAX_STEM_LENGTH: usize = 60;

/// The folder of one library.
#[derive(Clone, Debug)]
pub(crate) struct Layout(pub Word);

/// A number that depends on the text alone, and is the same on every machine.
pub(crate) fn stable_hash(text: &str) -> u64 {
    let hash = blake3::hash(text.as_bytes());
    u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))
}

/// What tells a file apart from all others of a plan.
pub(crate) fn tag_of(path: &str) -> String {
    format!("{:012x}", stable_hash(path) >> 16)
}

pub(crate) fn file_name_of(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A name for a file of the plan, which needs no quoting anywhere.
pub(crate) fn stem_of(path: &str) -> String {
    let mut stem = String::new();
    for letter in file_name_of(path).chars().take(MAX_STEM_LENGTH) {
        let is_plain = letter.is_ascii_alphanumeric() || "._-".contains(letter);
        stem.push(if is_plain { letter } else { '_' });
    }
    format!("{stem}-{}", tag_of(path))
}

impl Layout {
    /// `output` is the optimised library.
    pub fn of(output: &str) -> Self {
        Self(format!("{TOP_FOLDER}/{}", stem_of(output)).into())
    }

    pub fn file(&self, name: &str) -> Word {
        format!("{}/{name}", self.0).into()
    }

    /// An input as LLVM prints it. This is removed once it is parsed.
    pub fn text(&self, stem: &str) -> Word {
        self.file(&format!("files/{stem}.ll"))
    }

    pub fn items(&self, stem: &str) -> Word {
        self.file(&format!("files/{stem}.items"))
    }

    pub fn summary(&self, stem: &str) -> Word {
        self.file(&format!("files/{stem}.summary"))
    }

    pub fn skeleton(&self, stem: &str) -> Word {
        self.file(&format!("files/{stem}.skeleton.ll"))
    }

    pub fn linked_skeleton(&self) -> Word {
        self.file("skeleton.ll")
    }

    /// The dyndep file.
    pub fn verdict(&self) -> Word {
        self.file("verdict")
    }

    /// What each piece has.
    pub fn contents(&self) -> Word {
        self.file("contents")
    }

    pub fn piece(&self, name: &str) -> Word {
        self.file(&format!("pieces/{name}.ll"))
    }

    pub fn group(&self, name: &str) -> Word {
        self.file(&format!("groups/{name}.bc"))
    }

    pub fn optimised_piece(&self, name: &str) -> Word {
        self.file(&format!("pieces/{name}.bc"))
    }
}

/// Removes the pieces of every library of the plan whose root this is.
pub fn remove_all_pieces(root: &Path) -> io::Result<()> {
    remove_folder(&root.join(TOP_FOLDER))
}

/// Removes the pieces of one library, which is spelt as in the plan. It need not have any.
pub fn remove_pieces_of(root: &Path, library: &str) -> io::Result<()> {
    remove_folder(&root.join(&*Layout::of(library).0))
}

fn remove_folder(folder: &Path) -> io::Result<()> {
    match std::fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
