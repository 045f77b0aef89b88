//! Works out from their symbols which libraries some archives use.
//!
//! Distributions build Clang, LLD and MLIR against libLLVM, and their files then say only `LLVM`.
//! So this reads the undefined symbols of those archives, and looks each up in the indexes of the
//! others. That also finds the dependencies that a package forgot to declare.

use foldhash::{HashMap, HashSet};

use super::libraries::{archive_of, bottom_up, defined_in, undecorated, undefined_in};
use super::qualified_name::qualified_name;
use super::set_cover;
use crate::graph::{Id, LibraryKind};
use crate::model::missing;
use crate::{Linkage, Llvm, Result};

/// What to do if an archive that might define a symbol is not installed.
#[derive(PartialEq)]
pub(crate) enum MissingArchive {
    IsAnError,
    /// A link that needs it says so itself.
    #[cfg(feature = "catalog")]
    IsPassedOver,
}

/// For each of `users`, libraries that between them bring in all that it uses.
pub(crate) fn read_uses(
    llvm: &Llvm,
    users: &[Id],
    missing: MissingArchive,
) -> Result<Vec<Vec<Id>>> {
    let graph = &llvm.components.graph;
    let mut table = SymbolTable::default();
    let mut symbols_by_user = Vec::new();
    for &user in users {
        let mut symbols = Vec::new();
        if let Some(archive) = archive_of(llvm, user)? {
            for name in undefined_in(&archive)? {
                symbols.push(table.add(name));
            }
        }
        symbols_by_user.push(symbols);
    }

    // The declared dependencies define most symbols, and LLVM's components nearly all the rest.
    let declared: HashSet<Id> = graph.link_order(users)?.into_iter().collect();
    let mut candidates = bottom_up(graph)?;
    candidates.sort_by_key(|id| !declared.contains(id));
    let mut lacking = Vec::new();
    for id in candidates {
        if table.undefined == 0 && !declared.contains(&id) {
            break;
        }
        let mut defines_any = false;
        if let Some(archive) = archive_of(llvm, id)? {
            defined_in(&archive, |name| {
                defines_any = true;
                table.note(name, id);
            })?;
        }
        if !defines_any && (graph[id].is_component() || graph[id].kind == LibraryKind::Static) {
            lacking.push(id);
        }
    }
    if missing == MissingArchive::IsAnError {
        check_nothing_lacks(llvm, &table, &lacking)?;
    }

    let mut uses = Vec::new();
    for (&user, symbols) in users.iter().zip(symbols_by_user) {
        let declared: HashSet<Id> = graph.link_order(&[user])?.into_iter().collect();
        let is_undeclared = |definers: &&[Id]| {
            !definers.is_empty() && !definers.iter().any(|id| declared.contains(id))
        };
        let choices = symbols.iter().map(|&index| &table.definers[index][..]);
        uses.push(set_cover::fewest(graph, choices.filter(is_undeclared))?);
    }
    Ok(uses)
}

/// A symbol of LLVM's or of a package's that nothing defines is an error if one of that project's
/// archives is `lacking`, since the line would then be too short.
fn check_nothing_lacks(llvm: &Llvm, table: &SymbolTable, lacking: &[Id]) -> Result<()> {
    let mut namespaces = HashSet::default();
    for (name, &index) in &table.index_of {
        if table.definers[index].is_empty() {
            let name = String::from_utf8_lossy(undecorated(name));
            let outermost = qualified_name(&name).first().copied().unwrap_or_default();
            let is_c_interface = name.starts_with("LLVM");
            let namespace = if is_c_interface { "llvm" } else { outermost };
            namespaces.insert(namespace.to_owned());
        }
    }
    let mut suspects = llvm.components.graph.libraries(lacking);
    suspects.retain(|library| match library.package() {
        Some(package) => namespaces.contains(&package.to_ascii_lowercase()),
        None => library.is_component() && namespaces.contains("llvm"),
    });
    if suspects.is_empty() {
        return Ok(());
    }
    Err(missing::libraries(llvm, &suspects, Linkage::Static, false))
}

/// The symbols that are used, and the libraries that define each.
#[derive(Default)]
struct SymbolTable {
    index_of: HashMap<Vec<u8>, usize>,
    definers: Vec<Vec<Id>>,
    /// How many have no definer yet.
    undefined: usize,
}

impl SymbolTable {
    fn add(&mut self, name: Vec<u8>) -> usize {
        *self.index_of.entry(name).or_insert_with(|| {
            self.undefined += 1;
            self.definers.push(Vec::new());
            self.definers.len() - 1
        })
    }

    fn note(&mut self, name: &[u8], library: Id) {
        let Some(&index) = self.index_of.get(name) else {
            return;
        };
        let definers = &mut self.definers[index];
        if definers.is_empty() {
            self.undefined -= 1;
        }
        if definers.last() != Some(&library) {
            definers.push(library);
        }
    }
}
