//! The symbols of a library, with the source of each, and its *gaps*: the symbols that only another
//! variant or a shadowed source defines.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use llvm_components_pipeline::Word;
use llvm_components_support::parallel_map;
use llvm_components_symbols::{Error, Reader, demangle_like_llvm};
use serde::Serialize;

use super::definitions::{for_each_symbol, is_made_by_clang};
use crate::plan::{LibraryInfo, Planned};

/// Fewer names are not worth a thread.
const NAMES_PER_JOB: usize = 1000;

/// The global symbols of one build of a library, or of one file.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SymbolTable {
    /// The recipe's name for the library. A table of plain files has none.
    pub library: Option<String>,
    /// The variant's suffix and the matrix's values.
    pub variant: Option<String>,
    /// The files that hold the code.
    pub files: Vec<PathBuf>,
    /// Their size.
    pub bytes: u64,
    /// In the order of their mangled names.
    pub symbols: Vec<SymbolEntry>,
}

/// One name in a [`SymbolTable`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SymbolEntry {
    /// The mangled name.
    pub name: String,
    /// Empty until [`SymbolTable::demangle`] is called.
    pub demangled: String,
    /// Whether the library defines it.
    pub status: SymbolStatus,
    /// Whether it is a function.
    pub function: bool,
    /// Whether it is weak.
    pub weak: bool,
    /// The letter that `llvm-nm` shows for it. A gap has none.
    pub letter: Option<char>,
    /// The source that defines it.
    pub file: Option<String>,
    /// That source's layer.
    pub layer: Option<String>,
    /// The sources whose definitions of it are not used.
    pub shadows: Vec<String>,
    /// If it is not defined here, the other variants that define it.
    pub defined_for: Arc<[String]>,
}

/// What a library has of a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SymbolStatus {
    /// The library defines it.
    Defined,
    /// The library uses it, and does not define it.
    Undefined,
    /// A gap: it is neither defined nor used here.
    #[default]
    Lacking,
}

impl Planned {
    /// The table of each library that was asked for and holds code. [`Definers`](crate::Definers) adds
    /// the gaps between variants. Call it on a
    /// [plan for symbols](crate::Project::plan_for_symbols), once that and its
    /// [shadowed objects](Self::shadowed_objects) have been built.
    pub fn symbol_tables(&self) -> Result<Vec<SymbolTable>, Error> {
        let mut tables = Vec::new();
        let owners = self.owners_of_code();
        for library in self.libraries.iter().filter(|library| library.is_wanted) {
            // One without sources of its own only passes another's code on.
            let is_shown =
                library.is_named || !library.objects.is_empty() || !library.products.is_empty();
            let files = library.code.iter().map(|file| self.plan.root.join(&**file));
            let files: Vec<PathBuf> = files.collect();
            if is_shown && !files.is_empty() && files.iter().all(|file| file.exists()) {
                tables.push(self.symbol_table(library, files, &owners)?);
            }
        }
        Ok(tables)
    }

    fn symbol_table(
        &self,
        library: &LibraryInfo,
        files: Vec<PathBuf>,
        owners: &BTreeMap<&Word, usize>,
    ) -> Result<SymbolTable, Error> {
        let mut table = SymbolTable::read(files)?;
        table.library = Some(library.name.clone());
        table.variant = Some(library.variant.clone());
        let mut definitions = self.definitions(library, owners)?;
        for entry in &mut table.symbols {
            if entry.is_own_definition()
                && let Some(definition) = definitions.remove(&entry.name)
            {
                entry.file = Some(definition.object.source.clone());
                entry.layer = definition.object.layer.clone();
                entry.shadows = definition.shadows;
            }
        }
        for lost in self.lost_symbols(library)? {
            table.update(&lost.names, |entry| {
                entry.shadows.push(lost.shadowed.source.clone());
            });
        }
        Ok(table)
    }
}

impl SymbolEntry {
    pub(super) fn is_own_definition(&self) -> bool {
        self.status == SymbolStatus::Defined && !is_made_by_clang(&self.name)
    }
}

impl SymbolTable {
    /// Reads bitcode files, objects or archives as one library.
    pub fn read(files: Vec<PathBuf>) -> Result<Self, Error> {
        let mut table = Self::default();
        for file in &files {
            table.bytes += file.metadata().map_or(0, |metadata| metadata.len());
            for_each_symbol(Reader::open(file)?, |name, symbol| {
                let status = if symbol.is_defined {
                    SymbolStatus::Defined
                } else {
                    SymbolStatus::Undefined
                };
                table.symbols.push(SymbolEntry {
                    name,
                    status,
                    function: symbol.is_function,
                    weak: symbol.is_weak,
                    letter: Some(symbol.letter),
                    ..SymbolEntry::default()
                });
            })?;
        }
        // Where several modules have a name, the strongest definition counts.
        let rank = |entry: &SymbolEntry| (entry.status != SymbolStatus::Defined, entry.weak);
        let symbols = &mut table.symbols;
        symbols.sort_by(|one, other| (&one.name, rank(one)).cmp(&(&other.name, rank(other))));
        symbols.dedup_by(|later, first| later.name == first.name);
        Ok(Self { files, ..table })
    }

    /// Calls `change` on the entry of each of these distinct names. A new name becomes a gap.
    pub(super) fn update<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a String>,
        change: impl Fn(&mut SymbolEntry),
    ) {
        let mut gaps = Vec::new();
        for name in names {
            if let Ok(position) = self.symbols.binary_search_by(|entry| entry.name.cmp(name)) {
                change(&mut self.symbols[position]);
                continue;
            }
            let mut gap = SymbolEntry {
                name: name.clone(),
                ..SymbolEntry::default()
            };
            change(&mut gap);
            gaps.push(gap);
        }
        self.symbols.append(&mut gaps);
        self.symbols.sort_by(|one, other| one.name.cmp(&other.name));
    }

    /// Fills in each [demangled name](SymbolEntry::demangled). That is most of the time that a
    /// large library takes, so it uses every processor.
    pub fn demangle(&mut self) {
        let chunks: Vec<&[SymbolEntry]> = self.symbols.chunks(NAMES_PER_JOB).collect();
        let names = parallel_map(&chunks, usize::MAX, |chunk| {
            Vec::from_iter(chunk.iter().map(|entry| demangle_like_llvm(&entry.name)))
        });
        for (entry, name) in self.symbols.iter_mut().zip(names.into_iter().flatten()) {
            entry.demangled = name;
        }
    }

    /// The library's name and its variant, or else the path of the file.
    pub fn title(&self) -> String {
        match (&self.library, &self.variant, self.files.first()) {
            (Some(library), Some(variant), _) => format!("{library} {variant}").trim_end().into(),
            (.., file) => file.map_or(String::new(), |file| file.display().to_string()),
        }
    }

    /// What tells it from the other tables of its library: the variant, if it has one.
    pub fn short_title(&self) -> String {
        match &self.variant {
            Some(variant) if !variant.is_empty() => variant.clone(),
            _ => self.title(),
        }
    }
}
