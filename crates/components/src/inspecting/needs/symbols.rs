//! The symbols that a question is about, from wherever they come.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;

use super::log;
use super::symbol_names::{might_be_llvms, undecorated};
use crate::inspecting::objects::{self, Role};
use crate::{Error, Llvm, Result};

/// How far a name can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spelling {
    /// It comes from an object file or a linker.
    Exact,
    /// A person wrote it.
    Typed,
}

/// What a program uses, for [`Llvm::needs`].
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    pub(super) used: BTreeMap<String, Spelling>,
    pub(super) defined: HashSet<String>,
    is_partial: bool,
    has_foreign: bool,
}

impl Symbols {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds what an object file, a shared library, an archive or an rlib uses and defines.
    /// It must be for the machine that `llvm` is for.
    pub fn add_file(&mut self, path: impl AsRef<Path>, llvm: &Llvm) -> Result<()> {
        let mut add = |name: &[u8], role: Role| {
            let name = undecorated(name);
            if !might_be_llvms(name) {
                return;
            }
            let name = String::from_utf8_lossy(name).into_owned();
            if role == Role::Defines {
                self.defined.insert(name);
            } else {
                self.used.insert(name, Spelling::Exact);
            }
        };
        objects::read(path.as_ref(), &llvm.settings().host_triple, &mut add)
    }

    /// Adds one symbol, mangled or as typed in C++: `llvm::verifyModule`, with or without
    /// parameters.
    pub fn add_name(&mut self, name: &str) {
        self.add(name, Spelling::Typed);
    }

    /// Adds the undefined symbols in a log of GNU ld, gold, lld, mold, Apple's ld or link.exe. The
    /// text may also be a list with a name on each line.
    pub fn add_log(&mut self, text: &str) -> Result<()> {
        let text = log::without_colours(text);
        self.is_partial |= text.contains("too many errors emitted");
        let mut names: Vec<&str> = text.lines().filter_map(log::undefined_symbol).collect();
        let mut spelling = Spelling::Exact;
        if names.is_empty() {
            names = log::list_of_names(&text);
            spelling = Spelling::Typed;
        }
        if names.is_empty() {
            let advice = if text.contains('\0') {
                "it is UTF-16 or binary; save a log as UTF-8, \
                 and name an object file as an argument"
            } else {
                "give the linker's errors, in English, or a symbol on each line"
            };
            return Err(Error::malformed("the text names no undefined symbol").advise(advice));
        }
        for name in names {
            self.add(name, spelling);
        }
        Ok(())
    }

    /// Whether a linker stopped before it had reported every symbol.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Whether a log had undefined symbols that are not LLVM's, which were left out.
    pub fn has_foreign(&self) -> bool {
        self.has_foreign
    }

    fn add(&mut self, name: &str, spelling: Spelling) {
        let mut name = name.trim();
        // An ELF symbol may carry its version, after one `@` or two.
        if let Some((bare, _)) = name.split_once("@LLVM_") {
            name = bare.trim_end_matches('@');
        }
        let name = undecorated(name.as_bytes());
        if spelling == Spelling::Typed || might_be_llvms(name) {
            let name = String::from_utf8_lossy(name).into_owned();
            self.used.insert(name, spelling);
        } else {
            self.has_foreign = true;
        }
    }
}
