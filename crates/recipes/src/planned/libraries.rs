//! What each build of a library is made of, for those who ask about it afterwards.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use llvm_components_pipeline::Word;
use llvm_components_symbols::{self as symbols, Reader, Symbol};

use super::Planned;

/// The part of a plan that builds one library for one variant and one value of each axis.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LibraryPlan {
    /// The library's name.
    pub name: String,
    /// The variant's suffix and the matrix's values. Empty if it is built once.
    pub variant: String,
    /// The name and the value of each axis.
    pub axes: Vec<(String, String)>,
    /// Whether it was asked for, and is not only planned for another's sake.
    pub is_wanted: bool,
    /// The positions of its actions in the plan.
    pub actions: Range<usize>,
    /// Its finished files.
    pub products: Vec<Word>,
    /// The files that hold its code in the last form that has symbols, finished or not.
    pub code: Vec<Word>,
    /// Its compiled sources, in link order. Only a plan with checks or with origins has them.
    pub parts: Vec<Part>,
    /// What its last step leaves.
    pub(crate) results: Vec<Word>,
    /// The outputs of its `check` steps, and the files that those look at.
    pub(crate) checks: Vec<Word>,
    pub(crate) checked: Vec<Word>,
    /// The variables that those files may leave undefined.
    pub(crate) external: Vec<Word>,
}

/// One source of a library.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// Its path in the tree, or the name of a generated file.
    pub file: String,
    /// The layer whose list names it.
    pub layer: Option<String>,
    /// What it is compiled to.
    pub object: Word,
    /// The files that it shadows. Their objects are made only for [`Planned::shadowed_objects`].
    pub shadowed: Vec<Part>,
}

/// Where a symbol's definition comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// The source.
    pub part: &'a Part,
    /// The files whose definitions it takes the place of.
    pub shadows: Vec<&'a str>,
}

/// Calls `visit` for each symbol of a file. `false` if the file has not been built, or is of a kind
/// that has no symbols, such as text.
pub(super) fn visit_symbols(
    path: &Path,
    mut visit: impl FnMut(String, &Symbol),
) -> Result<bool, symbols::Error> {
    if !path.exists() {
        return Ok(false);
    }
    let mut reader = match Reader::open(path) {
        Err(error) if error.kind() == symbols::ErrorKind::UnknownFormat => return Ok(false),
        reader => reader?,
    };
    while let Some(module) = reader.next_module()? {
        for symbol in &module.symbols {
            visit(String::from_utf8_lossy(symbol.name).into_owned(), symbol);
        }
    }
    Ok(true)
}

impl Planned {
    /// The objects of the shadowed files, which are no goals of the plan. Build them as far as they
    /// go before asking for origins or for a review. Such a file need not compile for the target
    /// that replaces it.
    pub fn shadowed_objects(&self) -> Vec<Word> {
        let wanted = self.libraries.iter().filter(|library| library.is_wanted);
        let parts = wanted.flat_map(|library| &library.parts);
        parts
            .flat_map(|part| &part.shadowed)
            .map(|part| part.object.clone())
            .collect()
    }

    /// For each name that a built library's sources define, the source that supplies it. The other
    /// libraries of the same variant count too, since it may have linked them in.
    pub fn origins<'a>(
        &'a self,
        library: &'a LibraryPlan,
    ) -> Result<BTreeMap<String, Origin<'a>>, symbols::Error> {
        let mut origins = self.origins_in(library)?;
        for other in &self.libraries {
            if library.needs(other, self) {
                for (name, origin) in self.origins(other)? {
                    origins.entry(name).or_insert(origin);
                }
            }
        }
        Ok(origins)
    }

    /// A higher layer comes first, and so the first definition wins unless it is weak.
    fn origins_in<'a>(
        &self,
        library: &'a LibraryPlan,
    ) -> Result<BTreeMap<String, Origin<'a>>, symbols::Error> {
        let mut origins: BTreeMap<String, Origin> = BTreeMap::new();
        let mut weak = BTreeSet::new();
        for part in &library.parts {
            visit_symbols(&self.plan.root.join(&*part.object), |name, symbol| {
                if !symbol.is_defined {
                    return;
                }
                let Some(origin) = origins.get_mut(&name) else {
                    if symbol.is_weak {
                        weak.insert(name.clone());
                    }
                    let shadows = Vec::new();
                    origins.insert(name, Origin { part, shadows });
                    return;
                };
                if !symbol.is_weak && weak.remove(&name) {
                    origin.shadows.push(&origin.part.file);
                    origin.part = part;
                } else if !weak.contains(&name) {
                    origin.shadows.push(&part.file);
                }
            })?;
        }
        for shadowed in library.parts.iter().flat_map(|part| &part.shadowed) {
            for name in self.definitions_in(&shadowed.object)?.unwrap_or_default() {
                if let Some(origin) = origins.get_mut(&name) {
                    origin.shadows.push(&shadowed.file);
                }
            }
        }
        Ok(origins)
    }

    /// `None` if the file is missing, or is of a kind that has no symbols.
    pub(super) fn definitions_in(
        &self,
        file: &str,
    ) -> Result<Option<BTreeSet<String>>, symbols::Error> {
        let mut names = BTreeSet::new();
        let is_read = visit_symbols(&self.plan.root.join(file), |name, symbol| {
            if symbol.is_defined {
                names.insert(name);
            }
        })?;
        Ok(if is_read { Some(names) } else { None })
    }
}

impl LibraryPlan {
    /// Whether one of its actions reads what an earlier library leaves.
    fn needs(&self, other: &Self, planned: &Planned) -> bool {
        if other.actions.end > self.actions.start || other.actions.is_empty() {
            return false;
        }
        let actions = &planned.plan.actions[self.actions.clone()];
        let mut inputs = actions.iter().flat_map(|action| &action.inputs);
        inputs.any(|input| other.code.contains(input))
    }
}
