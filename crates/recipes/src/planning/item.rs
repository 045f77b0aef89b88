//! A file between two steps.

use llvm_components_pipeline::Word;

use crate::language::file_name;

/// After `math/cos.c` is compiled, its item has the path `obj/runtime/math/cos.c.bc`, the name
/// `math/cos.c.bc` and the file `math/cos.c`.
#[derive(Clone, Debug)]
pub(super) struct Item {
    /// As a command spells it.
    pub path: Word,
    /// What the files that are made from it are named after.
    pub name: Word,
    /// The source that it stems from, which is the value of `{file}`.
    pub file: Word,
    pub embedded: Option<Embedded>,
    /// How many sources went into it, as a guess at what a step on it costs.
    pub weight: u32,
    /// Whether it stems from a source that can be run, and so may have that mode too.
    pub is_program: bool,
    /// Whether it is bitcode, an object or an archive.
    pub has_symbols: bool,
}

/// What the file of an `embed` step defines.
#[derive(Clone, Debug)]
pub(super) struct Embedded {
    pub symbol: Word,
    /// The names that an index finds it by.
    pub names: Vec<Word>,
}

impl Item {
    pub fn source(path: Word, name: &str) -> Self {
        let name = Word::from(name);
        Self {
            has_symbols: has_symbols(&path),
            path,
            file: name.clone(),
            name,
            embedded: None,
            weight: 1,
            is_program: false,
        }
    }

    pub fn extension(&self) -> &str {
        let name = file_name(&self.path);
        let (_, extension) = name.rsplit_once('.').unwrap_or_default();
        extension
    }
}

/// `name` may also be only the end of one.
pub(super) fn has_symbols(name: &str) -> bool {
    [".bc", ".o", ".a"]
        .iter()
        .any(|ending| name.ends_with(ending))
}
