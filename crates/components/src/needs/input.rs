//! The symbols that a question is about, from wherever they come.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashSet;
use llvm_components_symbols::{self as symbols, Module, Reader};
use memchr::memmem;

use super::linker_errors::LinkerErrors;
use super::linker_log;
use super::symbol_names::is_llvm_symbol;
use crate::symbols::libraries::{
    error_of, mentions_llvm, might_be_llvm_symbol, reworded, undecorated,
};
use crate::symbols::machine_check::fits;
use crate::{Error, Llvm, Result};

/// A program loads a plugin by one of these functions.
const PLUGIN_ENTRIES: [&str; 3] = [
    "llvmGetPassPluginInfo",
    "mlirGetDialectPluginInfo",
    "mlirGetPassPluginInfo",
];

/// A plugin of Clang's has no entry. It adds itself to one of these.
const PLUGIN_REGISTRIES: [(&str, &str); 3] = [
    (
        "8RegistryIN5clang4tidy15ClangTidyModule",
        "clang::tidy::ClangTidyModuleRegistry",
    ),
    (
        "8RegistryIN5clang15PluginASTAction",
        "clang::FrontendPluginRegistry",
    ),
    (
        "8RegistryIN5clang13PragmaHandler",
        "clang::PragmaHandlerRegistry",
    ),
];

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
    /// Whether a linker stopped before it had reported every symbol.
    pub(super) is_partial: bool,
    /// The undefined symbols in a log that are neither LLVM's nor a project's on it.
    pub(super) foreign: BTreeSet<String>,
    pub(super) errors: LinkerErrors,
    /// What shows that the objects are a plugin.
    pub(super) plugin_entry: Option<String>,
    /// A program may have a plugin's code inside, and is still no plugin.
    pub(super) defines_main: bool,
    pub(super) is_compiled_with_libcxx: bool,
}

impl Symbols {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a [file](Self::add_file) or a [name](Self::add_name), whichever `argument` is.
    pub fn add_argument(&mut self, argument: &Path, llvm: &Llvm) -> Result<()> {
        let text = argument.to_str().unwrap_or_default();
        // A symbol has a dot or a slash only among its parameters or as an operator, and then it
        // has a `::` too.
        let looks_like_file = text.contains(['.', '/', '\\']) && !text.contains("::");
        if text.is_empty() || looks_like_file || argument.exists() {
            return self.add_file(argument, llvm);
        }
        self.add_name(text);
        Ok(())
    }

    /// Adds what an object file, a bitcode file, a shared library, an archive or an rlib uses and
    /// defines. It must be for the machine that `llvm` is for.
    pub fn add_file(&mut self, path: impl AsRef<Path>, llvm: &Llvm) -> Result<()> {
        let path = path.as_ref();
        let triple = &llvm.settings().host_triple;
        let mut reader = Reader::open(path).map_err(input_error)?;
        while let Some(module) = reader.next_module().map_err(input_error)? {
            if !fits(&module, triple) {
                return Err(for_other_machine(&module, triple).about(path));
            }
            self.add_module(&module);
        }
        Ok(())
    }

    fn add_module(&mut self, module: &Module) {
        for symbol in &module.symbols {
            let name = undecorated(symbol.name);
            self.is_compiled_with_libcxx |= memmem::find(name, b"St3__1").is_some();
            self.defines_main |= symbol.is_defined && matches!(name, b"main" | b"_main");
            // A package that is not known may have any name in its C interface.
            let is_c_name = !name.starts_with(b"_") && !name.starts_with(b"?");
            if !is_c_name && !might_be_llvm_symbol(name) {
                continue;
            }
            let name = String::from_utf8_lossy(name);
            let name = without_version(&name);
            if symbol.is_defined {
                if PLUGIN_ENTRIES.contains(&name) {
                    self.plugin_entry = Some(name.to_owned());
                }
                self.defined.insert(name.to_owned());
            } else if !symbol.is_weak {
                // A weak use, in contrast, links without a definition.
                self.note_registry(name);
                self.used.insert(name.to_owned(), Spelling::Exact);
            }
        }
    }

    fn note_registry(&mut self, used: &str) {
        for (mangled, registry) in PLUGIN_REGISTRIES {
            if used.contains(mangled) {
                self.plugin_entry = Some(registry.to_owned());
            }
        }
    }

    /// Adds one symbol, mangled or as typed in C++: `llvm::verifyModule`, with or without
    /// parameters.
    pub fn add_name(&mut self, name: &str) {
        self.add(name, Spelling::Typed);
    }

    /// Adds the undefined symbols in a log of GNU ld, gold, lld, mold, Apple's ld or link.exe. The
    /// text may also be a list with a name on each line. Some other failures in a log, such as a
    /// missing header, give a [`Hint`](crate::Hint).
    pub fn add_log(&mut self, text: &str) -> Result<()> {
        let text = linker_log::without_colours(text);
        self.is_partial |= text.contains("too many errors emitted");
        let mut names: Vec<&str> = text
            .lines()
            .filter_map(linker_log::undefined_symbol)
            .collect();
        let mut spelling = Spelling::Exact;
        let mut has_errors = false;
        for line in text.lines() {
            has_errors |= self.errors.note(line);
        }
        if names.is_empty() && has_errors {
            return Ok(());
        }
        if names.is_empty() {
            names = linker_log::list_of_names(&text);
            // What `nm` lists has the C library's symbols too, which are not typos.
            if !linker_log::is_of_nm(&text) {
                spelling = Spelling::Typed;
            }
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
        // Such a list reports no failure, so its other symbols are not missing.
        if linker_log::is_of_nm(&text) {
            self.foreign.clear();
        }
        Ok(())
    }

    fn add(&mut self, name: &str, spelling: Spelling) {
        let name = undecorated(without_version(name.trim()).as_bytes());
        let text = String::from_utf8_lossy(name).into_owned();
        if spelling == Spelling::Exact && !mentions_llvm(name) && !is_llvm_symbol(&text) {
            self.foreign.insert(text.clone());
        }
        if spelling == Spelling::Typed || might_be_llvm_symbol(name) {
            self.used.insert(text, spelling);
        }
    }
}

/// An ELF symbol may carry its version, after one `@` or two.
fn without_version(name: &str) -> &str {
    match name.split_once("@LLVM_") {
        Some((bare, _)) => bare.trim_end_matches('@'),
        None => name,
    }
}

fn input_error(cause: symbols::Error) -> Error {
    if cause.kind() == symbols::ErrorKind::UnknownFormat && cause.file().is_some_and(Path::is_file)
    {
        let advice = "a linker's log goes to standard input";
        return reworded(&cause, cause.problem(), Some(advice));
    }
    error_of(cause)
}

fn for_other_machine(module: &Module, triple: &str) -> Error {
    let Module { label, format, .. } = module;
    let machine = match module.machine {
        "" => "another machine",
        known => known,
    };
    let problem = format!("{label} is {format} for {machine}, but this LLVM is for {triple}");
    Error::malformed(problem).advise("choose another with --llvm or --sysroot")
}
