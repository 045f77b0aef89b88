//! A file that one step hands to the next.

use llvm_components_pipeline::Word;

use crate::language::file_name;

/// Compiling `math/cos.c` gives one with the path `obj/runtime/math/cos.c.bc`, the name
/// `math/cos.c.bc` and the source `math/cos.c`.
#[derive(Clone, Debug)]
pub(crate) struct StepFile {
    /// As a command spells it.
    pub path: Word,
    /// What the files that are made from it are named after.
    pub name: Word,
    /// The source that it stems from, which is the value of `{file}`.
    pub source: Word,
    pub kind: FileKind,
    pub embedded: Option<Embedded>,
    /// Whether all its code has been through `prepare`, so that an optimiser would drop it.
    pub is_prepared: bool,
    /// The highest version of PTX that any of its code was compiled for, such as 78, or 0.
    pub ptx_version: u32,
    /// How many sources went into it, as a guess at what a step on it costs.
    pub weight: u32,
    /// Whether it stems from a source that can be run, and so may have that mode too.
    pub is_program: bool,
    /// Whether it is bitcode, an object or an archive.
    pub has_symbols: bool,
}

/// What a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Header,
    Source,
    Assembly,
    /// LLVM's textual IR.
    Text,
    Bitcode,
    Object,
    Archive,
    Spirv,
    Unknown,
}

impl FileKind {
    /// It goes by the extension. `name` may also be only the end of one.
    pub fn of(name: &str) -> Self {
        match extension_of(name) {
            "h" | "hh" | "hpp" | "hxx" | "h++" | "cuh" | "def" | "inc" => Self::Header,
            "c" | "C" | "cc" | "cpp" | "cxx" | "c++" | "cl" | "clcpp" | "cu" | "hip" | "m"
            | "mm" => Self::Source,
            "s" | "S" | "ptx" => Self::Assembly,
            "ll" => Self::Text,
            "bc" => Self::Bitcode,
            "o" | "obj" => Self::Object,
            "a" => Self::Archive,
            "spv" => Self::Spirv,
            _ => Self::Unknown,
        }
    }

    /// That of a step's result. A step that would give it `ending` knows better than the recipe's name.
    pub fn of_result(path: &str, ending: &str) -> Self {
        match (Self::of(path), Self::of(ending)) {
            // A flag such as `-S` chooses between these.
            (named @ (Self::Text | Self::Bitcode), Self::Text | Self::Bitcode) => named,
            (named, Self::Header | Self::Source | Self::Unknown) => named,
            (_, made) => made,
        }
    }

    /// What to call such a file in a message.
    pub fn described(self) -> &'static str {
        match self {
            Self::Header => "a header",
            Self::Source => "a source",
            Self::Assembly => "assembly",
            Self::Text => "textual IR",
            Self::Bitcode => "bitcode",
            Self::Object => "an object",
            Self::Archive => "an archive",
            Self::Spirv => "SPIR-V",
            Self::Unknown => "of an unknown kind",
        }
    }
}

/// What the file of an `embed` step defines.
#[derive(Clone, Debug)]
pub(crate) struct Embedded {
    pub symbol: Word,
    /// The names that an index finds it by.
    pub names: Vec<Word>,
}

impl StepFile {
    pub fn new(path: Word, name: &str) -> Self {
        let name = Word::from(name);
        Self {
            has_symbols: has_symbols(&path),
            kind: FileKind::of(&path),
            is_prepared: false,
            ptx_version: 0,
            path,
            source: name.clone(),
            name,
            embedded: None,
            weight: 1,
            is_program: false,
        }
    }

    pub fn extension(&self) -> &str {
        extension_of(&self.path)
    }

    /// Whether it is a file of the tree, and no step's result.
    pub fn is_in_tree(&self) -> bool {
        std::path::Path::new(&*self.path).has_root()
    }

    /// A generator may write one beside a source. It is for the compiles to read.
    pub fn is_generated_header(&self) -> bool {
        self.kind == FileKind::Header && !self.is_in_tree()
    }
}

/// `name` may also be only the end of one.
pub(crate) fn has_symbols(name: &str) -> bool {
    name.ends_with(".bc") || name.ends_with(".o") || name.ends_with(".a")
}

fn extension_of(path: &str) -> &str {
    let (_, extension) = file_name(path).rsplit_once('.').unwrap_or_default();
    extension
}
