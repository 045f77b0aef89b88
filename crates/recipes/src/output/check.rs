//! The warnings of `check` about built libraries. A missing function fails the `check` step itself.

use std::collections::{BTreeMap, BTreeSet};

use llvm_components_support::abridged;
use llvm_components_symbols::{Error, demangle, signatures};

use crate::plan::{LibraryInfo, ObjectFile, Planned};

/// The most names in one warning.
const MAX_NAMES: usize = 20;

impl Planned {
    /// Warns of undefined variables, of definitions that are lost with a shadowed source, of
    /// overrides with another signature, and of empty libraries.
    ///
    /// Call it on a [plan with checks](crate::Project::plan_with_checks), once
    /// that and its [shadowed objects](Self::shadowed_objects) have been built.
    pub fn symbol_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for library in self.libraries.iter().filter(|library| library.is_wanted) {
            if let Err(error) = self.check_library(library, &mut warnings) {
                warnings.push(format!(
                    "{} was not checked whole: {error}",
                    library.title()
                ));
            }
        }
        warnings
    }

    fn check_library(
        &self,
        library: &LibraryInfo,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        let is_external = |name: &str| library.external.contains(&demangle(name).into());
        for file in &library.checked {
            let names = self.names_in(file, |name, symbol| {
                !symbol.is_defined && !symbol.is_function && !symbol.is_weak && !is_external(name)
            })?;
            if !names.is_empty() {
                let names = listed(&names);
                warnings.push(format!(
                    "{file} uses variables that it does not define: {names}; define them, or \
                     list them as the `external` of its `check` step"
                ));
            }
        }
        for lost in self.lost_symbols(library)? {
            warnings.push(format!(
                "in {}, {} shadows {} but does not define {}",
                library.title(),
                lost.built.source,
                lost.shadowed.source,
                listed(&lost.names)
            ));
        }
        warnings.extend(self.changed_signatures(library));
        if self.defines_nothing(library)?
            && let Some(defined) = self.defined_by_objects(library)?
            && !defined.is_empty()
        {
            warnings.push(format!(
                "{} defines nothing, though its sources do; `optimize` and `link` drop what \
                 `prepare` or `internalize` has marked as unused, so put them before that",
                library.title()
            ));
        }
        Ok(())
    }

    /// A caller that was written for the one definition would pass the other the wrong arguments. That
    /// is so for a shadowed source, and for a weak or overridden definition.
    fn changed_signatures(&self, library: &LibraryInfo) -> Vec<String> {
        let signatures_in = |object: &ObjectFile| {
            signatures(&std::fs::read(self.plan.root.join(&*object.path)).unwrap_or_default())
        };
        let shadowed = library.objects.iter().flat_map(|object| &object.shadowed);
        let mut first: BTreeMap<String, (&str, String)> = BTreeMap::new();
        let mut warnings = Vec::new();
        for (position, object) in library.objects.iter().chain(shadowed).enumerate() {
            for (name, signature) in signatures_in(object) {
                match first.get(&name) {
                    Some((source, other)) if *other != signature => warnings.push(format!(
                        "in {}, {source} defines {} as `{other}`, but {} defines it as `{signature}`; \
                         give both one signature",
                        library.title(),
                        demangle(&name),
                        object.source
                    )),
                    None if position < library.objects.len() => {
                        first.insert(name, (&object.source, signature));
                    }
                    _ => {}
                }
            }
        }
        warnings
    }

    fn defines_nothing(&self, library: &LibraryInfo) -> Result<bool, Error> {
        for file in &library.code {
            let defined = self.names_in(file, |_, symbol| symbol.is_defined)?;
            if !defined.is_empty() || self.open(file)?.is_none() {
                return Ok(false);
            }
        }
        Ok(!library.code.is_empty())
    }
}

fn listed(names: &BTreeSet<String>) -> String {
    let names: Vec<_> = names.iter().map(|name| demangle(name)).collect();
    abridged(&names, ", ", MAX_NAMES)
}
