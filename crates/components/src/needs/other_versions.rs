//! Looks for the symbols that one LLVM lacks in LLVMs of other versions.

use foldhash::HashSet;

use super::input::Spelling;
use super::resolve::{components_for, with_packages_of};
use crate::{Cause, Llvm, Needs, Symbols};

impl Needs {
    /// Looks for the unresolved symbols in LLVMs of other versions, and names the one that defines
    /// the most of the program's symbols.
    pub fn compare_with(&mut self, others: impl IntoIterator<Item = Llvm>) {
        let mut symbols = Symbols::new();
        for one in &self.unresolved {
            if let Some(name) = &one.name_to_search {
                symbols.used.insert(name.clone(), Spelling::Exact);
            }
        }
        if symbols.used.is_empty() {
            return;
        }
        for name in &self.found_names {
            symbols.used.insert(name.clone(), Spelling::Exact);
        }
        let others = others.into_iter();
        let compared = others.filter_map(|other| OtherLlvm::new(&other, &symbols));
        let Some(best) = compared.min_by_key(|other| other.lacking.len()) else {
            return;
        };
        for one in &mut self.unresolved {
            if one.name_to_search.is_some() && !best.lacking.contains(&one.symbol) {
                one.cause = Cause::OtherVersion;
                one.explanation = format!(
                    "{} defines it; compile and link with the same LLVM",
                    best.description
                );
            }
        }
    }
}

/// How another LLVM does on the unresolved symbols.
struct OtherLlvm {
    description: String,
    lacking: HashSet<String>,
}

impl OtherLlvm {
    fn new(other: &Llvm, symbols: &Symbols) -> Option<Self> {
        let (other, _) = with_packages_of(other, symbols).ok()?;
        let unresolved = components_for(&other, symbols).ok()?.unresolved;
        let prefix = other.installation().ok()?.prefix();
        Some(Self {
            description: format!("LLVM {} in {}", other.version(), prefix.display()),
            lacking: unresolved.into_iter().map(|one| one.symbol).collect(),
        })
    }
}
