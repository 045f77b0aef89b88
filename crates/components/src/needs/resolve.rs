//! From symbols to the fewest components that define them.
//!
//! Most names are mangled, and one pass over the libraries' indexes finds them. A name that is
//! written out, or that was not found, takes a second pass, which collects its *overloads*: the
//! symbols with the same qualified name. Those either match it or help to explain the failure.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashMap;
use llvm_components_symbols::demangle;
use serde::Serialize;

use super::definitions::each_definition;
use super::input::Spelling;
use super::overloads::OverloadTable;
use super::symbol_names::{is_llvm_symbol, project_of};
use super::used_symbol::UsedSymbol;
use super::{causes, hints};
use crate::graph::{Id, Project};
use crate::package::load::load_packages;
use crate::symbols::libraries::mentions_llvm;
use crate::symbols::set_cover;
use crate::{Cause, ConfigValue, Error, Hint, Llvm, Package, Result, Symbols, Unresolved};

/// What [`Llvm::needs`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// The components to link, sorted. None is in another's closure.
    pub components: Vec<Need>,
    /// LLVM's symbols that no component defines.
    pub unresolved: Vec<Unresolved>,
    /// What else the user should know.
    pub hints: Vec<Hint>,
    /// What the answer may leave out, because the input did not show it.
    pub caveats: Vec<&'static str>,
    /// The symbols that were found, as they were given. Another LLVM must define these too.
    pub(super) found_names: Vec<String>,
}

/// A component, and what calls for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Need {
    /// The name of one library, never of a group.
    #[serde(rename = "name")]
    pub component: String,
    /// The symbols that it defines, demangled.
    pub symbols: Vec<String>,
}

impl Llvm {
    /// The components that define the LLVM symbols which `symbols` use and do not define
    /// themselves.
    ///
    /// ```
    /// # use llvm_components_resolver::{Search, Symbols};
    /// # let llvm = Search::new(|name| std::env::var_os(name)).find()?;
    /// let mut symbols = Symbols::new();
    /// symbols.add_log("a.cpp:(.text+0x5): undefined reference to `llvm::errs()'")?;
    /// symbols.add_name("LLVMContextCreate");
    ///
    /// // `support` defines the first symbol, but `core` brings it along.
    /// let needs = llvm.needs(&symbols)?;
    /// assert_eq!(needs.components.len(), 1);
    /// assert_eq!(needs.components[0].component, "core");
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn needs(&self, symbols: &Symbols) -> Result<Needs> {
        self.check(&[ConfigValue::Libraries, ConfigValue::LibDir])?;
        let (mut llvm, unreadable) = with_packages_of(self, symbols)?;
        let mut needs = components_for(&llvm, symbols)?;
        // A name that was typed without its namespace may be any package's.
        let is_bare =
            |one: &Unresolved| one.cause == Cause::Unknown && one.name_to_search.is_none();
        if needs.unresolved.iter().any(is_bare) {
            llvm.to_mut().read_all_packages();
            needs = components_for(&llvm, symbols)?;
        }
        needs.hints = hints::hints(&llvm, symbols, &needs.unresolved, &unreadable);
        needs.caveats = hints::caveats(symbols, &needs.hints);
        Ok(needs)
    }
}

/// `llvm` with the packages that might define one of the symbols, and the errors of those that only
/// might and cannot be read.
pub(super) fn with_packages_of<'a>(
    llvm: &'a Llvm,
    symbols: &Symbols,
) -> Result<(Cow<'a, Llvm>, Vec<Error>)> {
    let mut names: Vec<&str> = symbols.used.keys().map(String::as_str).collect();
    names.retain(|&name| !symbols.defined.contains(name));
    let owners: Vec<&Project> = names.iter().filter_map(|name| project_of(name)).collect();
    let is_owner = |package: &str| {
        owners
            .iter()
            .any(|one| one.name.eq_ignore_ascii_case(package))
    };
    let (with_owners, errors) = load_packages(llvm, is_owner);
    if let Some(error) = errors.into_iter().next() {
        return Err(error);
    }
    // A package also defines templates of LLVM's for its own types, and one that is not known may
    // define anything. What is wrong with these is not an error, since they are only guesses.
    let might_be_owner = |package: &str| match Project::named(package) {
        Some(project) => names
            .iter()
            .any(|name| name.contains(project.namespaces[0])),
        None => names.iter().any(|name| !is_llvm_symbol(name)),
    };
    match load_packages(&with_owners, might_be_owner) {
        (Cow::Owned(extended), errors) => Ok((Cow::Owned(extended), errors)),
        (Cow::Borrowed(_), errors) => Ok((with_owners, errors)),
    }
}

pub(super) fn components_for(llvm: &Llvm, symbols: &Symbols) -> Result<Needs> {
    let mut packages = llvm.packages().iter();
    let has_unknown_package = packages.any(|package| Project::named(package.name()).is_none());
    let mut used = Vec::new();
    for (name, &spelling) in &symbols.used {
        // A symbol that no library can define would keep the search from ending early.
        let might_be_defined = has_unknown_package
            || spelling == Spelling::Typed
            || mentions_llvm(name.as_bytes())
            || is_llvm_symbol(name);
        if might_be_defined && !symbols.defined.contains(name) {
            used.push(UsedSymbol {
                name,
                spelling,
                definers: Vec::new(),
            });
        }
    }
    let not_installed = find_exactly(llvm, &mut used)?;
    // A symbol that only mentions one of LLVM's types is the program's own, and is dropped.
    used.retain(|one| {
        one.is_found() || one.spelling == Spelling::Typed || is_llvm_symbol(one.name)
    });

    let mut namespaces = vec!["llvm"];
    namespaces.extend(llvm.packages().iter().flat_map(Package::namespaces));
    namespaces.extend(llvm.package("Clang").map(|_| "clang::tooling"));
    let mut qualified_names = Vec::new();
    for one in used.iter().filter(|one| !one.is_found()) {
        qualified_names.extend(one.qualified_names(&namespaces));
    }
    let table = OverloadTable::new(llvm, qualified_names)?;
    let mut unresolved = Vec::new();
    for one in used.iter_mut().filter(|one| !one.is_found()) {
        let qualified = one.known_name(&namespaces, &table);
        if let Some(qualified) = &qualified {
            one.definers = one.definers_among_overloads(qualified, &table);
        }
        if !one.is_found() {
            let overloads = table.get(&qualified.unwrap_or_default());
            unresolved.push(causes::diagnose(llvm, one.name, overloads, &not_installed));
        }
    }
    used.retain(UsedSymbol::is_found);

    let graph = &llvm.components.graph;
    let choices = used.iter().map(|one| &one.definers[..]);
    let mut components = Vec::new();
    for id in set_cover::fewest(graph, choices)? {
        components.push(Need {
            component: graph[id].component(),
            symbols: defined_by(id, &used),
        });
    }
    components.sort_by(|one, other| one.component.cmp(&other.component));
    Ok(Needs {
        components,
        unresolved,
        hints: Vec::new(),
        caveats: Vec::new(),
        found_names: used.iter().map(|one| one.name.to_owned()).collect(),
    })
}

/// It stops once every symbol has a definer. The libraries are read from the bottom of the graph
/// up, so one that is left unread could only be a costlier choice. If it does not stop, it returns
/// the components that are not installed.
fn find_exactly(llvm: &Llvm, used: &mut [UsedSymbol]) -> Result<Vec<Id>> {
    let names = used.iter().map(|one| one.name.as_bytes());
    let index_of: HashMap<&[u8], usize> = names.zip(0..).collect();
    // This spares hashing most of LLVM's names, which are long.
    let longest = index_of.keys().map(|name| name.len()).max().unwrap_or(0);
    let mut undefined = used.len();
    each_definition(llvm, |id, name| {
        if name.len() <= longest
            && let Some(&index) = index_of.get(name)
        {
            let definers = &mut used[index].definers;
            if definers.is_empty() {
                undefined -= 1;
            }
            if definers.last() != Some(&id) {
                definers.push(id);
            }
        }
        undefined == 0
    })
}

fn defined_by(id: Id, used: &[UsedSymbol]) -> Vec<String> {
    let mut names = BTreeSet::new();
    for one in used {
        if one.definers.contains(&id) {
            names.insert(demangle(one.name).into_owned());
        }
    }
    names.into_iter().collect()
}
