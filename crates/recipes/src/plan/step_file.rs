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
    pub embedded: Option<Embedded>,
    /// How many sources went into it, as a guess at what a step on it costs.
    pub weight: u32,
    /// Whether it stems from a source that can be run, and so may have that mode too.
    pub is_program: bool,
    /// Whether it is bitcode, an object or an archive.
    pub has_symbols: bool,
}

/// What a file is, by its extension.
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
            path,
            source: name.clone(),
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

    pub fn kind(&self) -> FileKind {
        match self.extension() {
            "h" | "hh" | "hpp" | "inc" => FileKind::Header,
            "c" | "cc" | "cpp" | "cxx" | "cl" | "clcpp" | "cu" | "hip" | "m" | "mm" => {
                FileKind::Source
            }
            "s" | "S" => FileKind::Assembly,
            "ll" => FileKind::Text,
            "bc" => FileKind::Bitcode,
            "o" => FileKind::Object,
            "a" => FileKind::Archive,
            "spv" => FileKind::Spirv,
            _ => FileKind::Unknown,
        }
    }

    /// A generator may write one beside a source. It is for the compiles to read.
    pub fn is_generated_header(&self) -> bool {
        self.kind() == FileKind::Header && !std::path::Path::new(&*self.path).has_root()
    }
}

/// `name` may also be only the end of one.
pub(crate) fn has_symbols(name: &str) -> bool {
    name.ends_with(".bc") || name.ends_with(".o") || name.ends_with(".a")
}
