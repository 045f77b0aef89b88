//! What is read from one object file or bitcode file.

use std::fmt::{self, Display};

/// One object file, shared library or bitcode file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Module<'a> {
    /// Its path, followed by `(MEMBER)` if it is in an archive.
    pub label: String,
    /// How it is stored.
    pub format: Format,
    /// What it is for. For bitcode this is a whole triple, and otherwise an architecture as a
    /// triple spells it. It is empty if that is not known.
    pub machine: &'a str,
    /// For bitcode, the version of the LLVM that wrote it.
    pub producer: Option<&'a str>,
    /// Its global symbols, without LLVM's intrinsics.
    pub symbols: Vec<Symbol<'a>>,
}

/// A symbol that a module defines for others, or needs from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol<'a> {
    /// Its name as a linker sees it, which is mangled.
    pub name: &'a [u8],
    /// If this is false, the module only uses it.
    pub is_defined: bool,
    /// A weak definition may be in many modules, as an inline function is. A weak use links without
    /// any definition.
    pub is_weak: bool,
    /// Whether a shared library that has this definition would not export it.
    pub is_hidden: bool,
    /// Whether it is code. An object file, unlike bitcode, rarely says so of what it only uses.
    pub is_function: bool,
    /// The letter that `llvm-nm` shows for it. For Mach-O and COFF, all data has `D`.
    pub letter: char,
}

/// The letter of a symbol in bitcode, and of one in any file that says no more of it.
pub(crate) fn plain_letter(
    is_defined: bool,
    is_weak: bool,
    is_common: bool,
    is_function: bool,
) -> char {
    match (is_defined, is_weak) {
        (false, true) => 'w',
        (false, false) => 'U',
        _ if is_common => 'C',
        (true, true) => 'W',
        _ if is_function => 'T',
        _ => 'D',
    }
}

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// That of Linux and the BSDs.
    Elf,
    /// That of Apple's systems.
    MachO,
    /// That of Windows, for objects and for DLLs.
    Coff,
    /// LLVM bitcode, as `-flto` and `-emit-llvm` write it.
    Bitcode,
    /// Another one that has symbols.
    Other,
}

impl Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Elf => "ELF",
            Self::MachO => "Mach-O",
            Self::Coff => "COFF",
            Self::Bitcode => "bitcode",
            Self::Other => "an object",
        })
    }
}
