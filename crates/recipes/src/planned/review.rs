//! What `check` says of built libraries, besides the missing functions that fail it.

use std::collections::BTreeSet;

use llvm_components_support::abridged;
use llvm_components_symbols::{Error, demangle};

use super::libraries::visit_symbols;
use super::{LibraryPlan, Part, Planned};

/// The most names in one warning.
const MAX_NAMES: usize = 20;

/// Some definitions that are gone with a shadowed file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loss<'a> {
    /// The file that is built.
    pub part: &'a Part,
    /// The one that it shadows.
    pub shadowed: &'a Part,
    /// The mangled names that only the second defines.
    pub names: BTreeSet<String>,
}

impl Planned {
    /// The warnings about the libraries of a plan with checks, once it and its
    /// [shadowed objects](Self::shadowed_objects) have been built.
    pub fn review(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for library in self.libraries.iter().filter(|library| library.is_wanted) {
            if let Err(error) = self.review_library(library, &mut warnings) {
                warnings.push(format!("{} was not checked whole: {error}", title(library)));
            }
        }
        warnings
    }

    fn review_library(
        &self,
        library: &LibraryPlan,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        self.review_variables(library, warnings)?;
        for loss in self.losses(library)? {
            warnings.push(format!(
                "in {}, {} shadows {} but does not define {}",
                title(library),
                loss.part.file,
                loss.shadowed.file,
                listed(&loss.names)
            ));
        }
        if self.is_empty(library)?
            && self
                .defined_by_parts(library)?
                .is_some_and(|all| !all.is_empty())
        {
            warnings.push(format!(
                "{} defines nothing, though its sources do; `optimize` and `link` drop what \
                 `prepare` or `internalize` has marked as unused, so put them before that",
                title(library)
            ));
        }
        Ok(())
    }

    fn review_variables(
        &self,
        library: &LibraryPlan,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        for file in &library.checked {
            let mut names = BTreeSet::new();
            visit_symbols(&self.plan.root.join(&**file), |name, symbol| {
                if !symbol.is_defined && !symbol.is_function && !symbol.is_weak {
                    names.insert(name);
                }
            })?;
            names.retain(|name| {
                !library
                    .external
                    .iter()
                    .any(|other| **other == *demangle(name))
            });
            if !names.is_empty() {
                let names = listed(&names);
                warnings.push(format!(
                    "{file} uses variables that it does not define: {names}; define them, or \
                     list them as the `external` of its `check` step"
                ));
            }
        }
        Ok(())
    }

    /// What a built library lacks because a file shadows one that defined more.
    pub fn losses<'a>(&self, library: &'a LibraryPlan) -> Result<Vec<Loss<'a>>, Error> {
        let mut losses = Vec::new();
        let Some(defined) = self.defined_by_parts(library)? else {
            return Ok(losses);
        };
        for part in &library.parts {
            for shadowed in &part.shadowed {
                let mut names = BTreeSet::new();
                // An inline function is defined wherever it is used, so none is lost.
                visit_symbols(&self.plan.root.join(&*shadowed.object), |name, symbol| {
                    let is_inline = symbol.is_weak && name.starts_with("_Z");
                    if symbol.is_defined
                        && !is_inline
                        && !is_clangs_mark(&name)
                        && !defined.contains(&name)
                    {
                        names.insert(name);
                    }
                })?;
                if !names.is_empty() {
                    losses.push(Loss {
                        part,
                        shadowed,
                        names,
                    });
                }
            }
        }
        Ok(losses)
    }

    /// `None` if one of the library's objects is not built.
    fn defined_by_parts(&self, library: &LibraryPlan) -> Result<Option<BTreeSet<String>>, Error> {
        let mut defined = BTreeSet::new();
        for part in &library.parts {
            if !self.plan.root.join(&*part.object).exists() {
                return Ok(None);
            }
            defined.extend(self.definitions_in(&part.object)?.unwrap_or_default());
        }
        Ok(Some(defined))
    }

    fn is_empty(&self, library: &LibraryPlan) -> Result<bool, Error> {
        for file in &library.code {
            if self
                .definitions_in(file)?
                .is_none_or(|names| !names.is_empty())
            {
                return Ok(false);
            }
        }
        Ok(!library.code.is_empty())
    }
}

fn title(library: &LibraryPlan) -> String {
    if library.variant.is_empty() {
        return format!("`{}`", library.name);
    }
    format!("`{}` for {}", library.name, library.variant)
}

fn listed(names: &BTreeSet<String>) -> String {
    let names: Vec<_> = names.iter().map(|name| demangle(name)).collect();
    abridged(&names, ", ", MAX_NAMES)
}

/// Whether clang defines a symbol of this name by itself, in each HIP source or for each AMD GPU.
pub fn is_clangs_mark(name: &str) -> bool {
    name.starts_with("__hip_cuid_") || name == "__oclc_ABI_version"
}
