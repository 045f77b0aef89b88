//! Reads a built library's objects, to tell which source defines each symbol, and which definitions
//! were lost when one source shadowed another.

use std::collections::{BTreeMap, BTreeSet};

use llvm_components_pipeline::Word;
use llvm_components_symbols::{Error, ErrorKind, Reader, Symbol};

use crate::plan::{LibraryInfo, ObjectFile, Planned};

/// The definition of a symbol that a link chooses.
pub(super) struct Definition<'a> {
    pub object: &'a ObjectFile,
    /// The sources whose definitions are not used.
    pub shadows: Vec<String>,
}

/// The symbols that a shadowed source defines, and that the library's sources do not.
pub(super) struct LostSymbols<'a> {
    pub built: &'a ObjectFile,
    pub shadowed: &'a ObjectFile,
    pub names: BTreeSet<String>,
}

/// Whether clang defines a symbol of this name by itself, in each HIP source or for each AMD GPU.
pub(super) fn is_made_by_clang(name: &str) -> bool {
    name.starts_with("__hip_cuid_") || name == "__oclc_ABI_version"
}

pub(super) fn for_each_symbol(
    mut reader: Reader,
    mut visit: impl FnMut(String, &Symbol),
) -> Result<(), Error> {
    while let Some(module) = reader.next_module()? {
        for symbol in &module.symbols {
            visit(String::from_utf8_lossy(symbol.name).into_owned(), symbol);
        }
    }
    Ok(())
}

impl Planned {
    /// The objects of the shadowed sources and of textual IR, which are no goals of the plan. Build as many of them
    /// as you can before asking for [symbol tables](Self::symbol_tables) or
    /// [warnings](Self::symbol_warnings). Such a source need not compile for the target that
    /// replaces it.
    pub fn shadowed_objects(&self) -> Vec<Word> {
        let wanted = self.libraries.iter().filter(|library| library.is_wanted);
        let objects = wanted.clone().flat_map(|library| &library.objects);
        let shadowed = objects.flat_map(|object| &object.shadowed);
        let mut paths: Vec<Word> = shadowed.map(|object| object.path.clone()).collect();
        paths.extend(wanted.flat_map(|library| library.assembled.clone()));
        paths
    }

    /// The definition of each name in a library's sources, and in those of the libraries that it
    /// reads, since it may have linked them in.
    pub(super) fn definitions<'a>(
        &'a self,
        library: &'a LibraryInfo,
        owners: &BTreeMap<&Word, usize>,
    ) -> Result<BTreeMap<String, Definition<'a>>, Error> {
        let mut definitions = BTreeMap::new();
        let mut seen = BTreeSet::new();
        let mut pending = vec![library];
        while let Some(next) = pending.pop() {
            for (name, definition) in self.own_definitions(next)? {
                definitions.entry(name).or_insert(definition);
            }
            let actions = &self.plan.actions[next.actions.clone()];
            let inputs = actions.iter().flat_map(|action| &action.inputs);
            let others: BTreeSet<usize> = inputs
                .filter_map(|input| owners.get(input).copied())
                .collect();
            // The earliest library is taken first.
            for &other in others.iter().rev() {
                let is_earlier = self.libraries[other].actions.end <= next.actions.start;
                if is_earlier && seen.insert(other) {
                    pending.push(&self.libraries[other]);
                }
            }
        }
        Ok(definitions)
    }

    /// For each file with code, the position of the library that makes it.
    pub(super) fn owners_of_code(&self) -> BTreeMap<&Word, usize> {
        let mut owners = BTreeMap::new();
        for (position, library) in self.libraries.iter().enumerate() {
            if !library.actions.is_empty() {
                for file in &library.code {
                    owners.entry(file).or_insert(position);
                }
            }
        }
        owners
    }

    /// A higher layer comes first, and so the first definition wins unless it is weak.
    fn own_definitions<'a>(
        &self,
        library: &'a LibraryInfo,
    ) -> Result<BTreeMap<String, Definition<'a>>, Error> {
        let mut definitions: BTreeMap<String, Definition> = BTreeMap::new();
        let mut weak = BTreeSet::new();
        for object in &library.objects {
            let Some(reader) = self.open(&object.path)? else {
                continue;
            };
            for_each_symbol(reader, |name, symbol| {
                if !symbol.is_defined {
                    return;
                }
                let Some(chosen) = definitions.get_mut(&name) else {
                    if symbol.is_weak {
                        weak.insert(name.clone());
                    }
                    let shadows = Vec::new();
                    definitions.insert(name, Definition { object, shadows });
                    return;
                };
                if !symbol.is_weak && weak.remove(&name) {
                    chosen.shadows.push(chosen.object.source.clone());
                    chosen.object = object;
                } else if !weak.contains(&name) {
                    chosen.shadows.push(object.source.clone());
                }
            })?;
        }
        for shadowed in library.objects.iter().flat_map(|object| &object.shadowed) {
            for name in self.names_in(&shadowed.path, |_, symbol| symbol.is_defined)? {
                if let Some(chosen) = definitions.get_mut(&name) {
                    chosen.shadows.push(shadowed.source.clone());
                }
            }
        }
        Ok(definitions)
    }

    pub(super) fn lost_symbols<'a>(
        &self,
        library: &'a LibraryInfo,
    ) -> Result<Vec<LostSymbols<'a>>, Error> {
        let mut lost = Vec::new();
        let Some(defined) = self.defined_by_objects(library)? else {
            return Ok(lost);
        };
        let is_lost = |name: &str, symbol: &Symbol| {
            // An inline function is defined wherever it is used, so none is lost.
            let is_inline = symbol.is_weak && name.starts_with("_Z");
            symbol.is_defined && !is_inline && !is_made_by_clang(name) && !defined.contains(name)
        };
        for built in &library.objects {
            for shadowed in &built.shadowed {
                let names = self.names_in(&shadowed.path, is_lost)?;
                if !names.is_empty() {
                    lost.push(LostSymbols {
                        built,
                        shadowed,
                        names,
                    });
                }
            }
        }
        Ok(lost)
    }

    /// `None` if one of the library's objects is not built.
    pub(super) fn defined_by_objects(
        &self,
        library: &LibraryInfo,
    ) -> Result<Option<BTreeSet<String>>, Error> {
        let mut defined = BTreeSet::new();
        for object in &library.objects {
            if !self.plan.root.join(&*object.path).exists() {
                return Ok(None);
            }
            defined.extend(self.names_in(&object.path, |_, symbol| symbol.is_defined)?);
        }
        Ok(Some(defined))
    }

    /// The names of some of a file's symbols. There are none if it cannot be [opened](Self::open).
    pub(super) fn names_in(
        &self,
        file: &str,
        is_wanted: impl Fn(&str, &Symbol) -> bool,
    ) -> Result<BTreeSet<String>, Error> {
        let mut names = BTreeSet::new();
        if let Some(reader) = self.open(file)? {
            for_each_symbol(reader, |name, symbol| {
                if is_wanted(&name, symbol) {
                    names.insert(name);
                }
            })?;
        }
        Ok(names)
    }

    /// `None` if the file has not been built, or is of a kind that has no symbols, such as text.
    pub(super) fn open(&self, file: &str) -> Result<Option<Reader>, Error> {
        let path = self.plan.root.join(file);
        if !path.exists() {
            return Ok(None);
        }
        match Reader::open(&path) {
            Err(error) if error.kind() == ErrorKind::UnknownFormat => Ok(None),
            reader => reader.map(Some),
        }
    }
}
