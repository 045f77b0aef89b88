//! The symbols that a question is about, from wherever they come.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;

use super::{log, names, objects};
use crate::{Error, ErrorKind, Llvm, Result};

/// Where a symbol's name comes from, which tells how far its spelling can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// An object file or a linker.
    Tool,
    Person,
}

/// What a program uses, for [`Llvm::needs`].
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    pub(super) used: BTreeMap<String, Source>,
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
        objects::read(
            path.as_ref(),
            &llvm.settings().host_triple,
            &mut |name, is_defined| {
                let name = names::undecorated(name);
                if names::might_be_llvms(name) {
                    let name = String::from_utf8_lossy(name).into_owned();
                    if is_defined {
                        self.defined.insert(name);
                    } else {
                        self.used.insert(name, Source::Tool);
                    }
                }
            },
        )
    }

    /// Adds one symbol, mangled or as typed in C++: `llvm::verifyModule`, with or without parameters.
    pub fn add_name(&mut self, name: &str) {
        self.add(name, Source::Person);
    }

    /// Adds the undefined symbols in a log of GNU ld, gold, lld, mold, Apple's ld or link.exe, or a name on each line.
    pub fn add_log(&mut self, text: &str) -> Result<()> {
        let text = log::without_colours(text);
        self.is_partial |= text.contains("too many errors emitted");
        let mut found: Vec<(&str, Source)> = text
            .lines()
            .filter_map(log::undefined_symbol)
            .map(|name| (name, Source::Tool))
            .collect();
        if found.is_empty() {
            let lines = text
                .lines()
                .map(|line| line.trim().trim_start_matches("U "));
            let names: Vec<&str> = lines.filter(|line| !line.is_empty()).collect();
            let is_list = names.iter().all(|line| log::is_lone_name(line));
            found.extend(
                names
                    .into_iter()
                    .filter(|_| is_list)
                    .map(|name| (name, Source::Person)),
            );
        }
        if found.is_empty() {
            let advice = match text.contains('\0') {
                true => {
                    "it is UTF-16 or binary; save a log as UTF-8, and name an object file as an argument"
                }
                false => "give the linker's errors, in English, or a symbol on each line",
            };
            return Err(Error::new(
                ErrorKind::Malformed,
                format!("the text names no undefined symbol; {advice}"),
            ));
        }
        found
            .into_iter()
            .for_each(|(name, source)| self.add(name, source));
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

    fn add(&mut self, name: &str, source: Source) {
        let name = name.trim();
        // An ELF symbol may carry its version.
        let name = name
            .split_once("@LLVM_")
            .map_or(name, |(name, _)| name.trim_end_matches('@'));
        let name = names::undecorated(name.as_bytes());
        if source == Source::Person || names::might_be_llvms(name) {
            self.used
                .insert(String::from_utf8_lossy(name).into_owned(), source);
        } else {
            self.has_foreign = true;
        }
    }
}
