//! From symbols to the fewest components that define them.
//!
//! Most names are mangled, and one pass over the libraries' indexes finds them. A name that is
//! written out, or that was not found, takes a second pass, which collects its *namesakes*: the
//! symbols with the same qualified name. Those either match it or help to explain the failure.

mod causes;
mod definitions;
mod hints;
mod log;
mod namesakes;
mod symbol_names;
mod symbols;
mod troubles;
mod wanted;

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::cover;
use super::libraries::mentions_family;
use crate::names::family::Project;
use crate::names::graph::Id;
use crate::reading::packages;
use crate::{Error, Llvm, Result, Setting};
pub use causes::{Cause, Unresolved};
use definitions::{Progress, each_definition};
pub use hints::{Hint, HintKind};
use namesakes::NamesakeTable;
use symbol_names::{is_of_family, project_of};
use symbols::Spelling;
pub use symbols::Symbols;
use wanted::Wanted;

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
    /// The symbols that were found, as they were given. Another LLVM must define these too.
    found_names: Vec<String>,
}

/// A component, and what calls for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Need {
    /// The name of one library, never of a group.
    pub component: String,
    /// The symbols that it defines, demangled.
    pub symbols: Vec<String>,
}

pub(crate) fn needs(llvm: &Llvm, symbols: &Symbols) -> Result<Needs> {
    llvm.check(&[Setting::Libraries, Setting::LibDir])?;
    let (mut llvm, unreadable) = with_packages_of(llvm, symbols)?;
    let mut needs = components_for(&llvm, symbols)?;
    // A name that was typed without its namespace may be any package's.
    let is_bare = |one: &Unresolved| one.cause == Cause::Unknown && one.open_name.is_none();
    if needs.unresolved.iter().any(is_bare) {
        llvm.to_mut().read_all_packages();
        needs = components_for(&llvm, symbols)?;
    }
    needs.hints = hints::hints(&llvm, symbols, &needs, &unreadable);
    Ok(needs)
}

/// `llvm` with the packages that might define one of the symbols, and the errors of those that only
/// might and cannot be read.
fn with_packages_of<'a>(llvm: &'a Llvm, symbols: &Symbols) -> Result<(Cow<'a, Llvm>, Vec<Error>)> {
    let mut names: Vec<&str> = symbols.used.keys().map(String::as_str).collect();
    names.retain(|&name| !symbols.defined.contains(name));
    let owners: Vec<&Project> = names.iter().filter_map(|name| project_of(name)).collect();
    let is_owner = |package: &str| {
        owners
            .iter()
            .any(|one| one.name.eq_ignore_ascii_case(package))
    };
    let (with_owners, errors) = packages::those(llvm, is_owner);
    if let Some(error) = errors.into_iter().next() {
        return Err(error);
    }
    // A package also defines templates of LLVM's for its own types, and one that is not known may
    // define anything. What is wrong with these is not an error, since they are only guesses.
    let might_be_owner = |package: &str| match Project::named(package) {
        Some(project) => names
            .iter()
            .any(|name| name.contains(project.namespaces[0])),
        None => names.iter().any(|name| !is_of_family(name)),
    };
    match packages::those(&with_owners, might_be_owner) {
        (Cow::Owned(extended), errors) => Ok((Cow::Owned(extended), errors)),
        (Cow::Borrowed(_), errors) => Ok((with_owners, errors)),
    }
}

fn components_for(llvm: &Llvm, symbols: &Symbols) -> Result<Needs> {
    let mut packages = llvm.packages().iter();
    let has_unknown_package = packages.any(|package| Project::named(package.name()).is_none());
    let mut wanted = Vec::new();
    for (name, &spelling) in &symbols.used {
        // A symbol that no library can define would keep the search from ending early.
        let might_be_defined = has_unknown_package
            || spelling == Spelling::Typed
            || mentions_family(name.as_bytes())
            || is_of_family(name);
        if might_be_defined && !symbols.defined.contains(name) {
            wanted.push(Wanted::new(name, spelling));
        }
    }
    let not_installed = find_exactly(llvm, &mut wanted)?;
    // A symbol that only mentions one of LLVM's types is the program's own, and is dropped.
    wanted
        .retain(|one| one.is_found() || one.spelling == Spelling::Typed || is_of_family(one.name));

    let mut namespaces = vec!["llvm"];
    let projects = llvm
        .packages()
        .iter()
        .filter_map(|package| Project::named(package.name()));
    namespaces.extend(projects.flat_map(|project| project.namespaces));
    namespaces.extend(llvm.package("Clang").map(|_| "clang::tooling"));
    let mut qualified_names = Vec::new();
    for one in wanted.iter().filter(|one| !one.is_found()) {
        qualified_names.extend(one.qualified_names(&namespaces));
    }
    let table = NamesakeTable::new(llvm, qualified_names)?;
    let mut unresolved = Vec::new();
    for one in wanted.iter_mut().filter(|one| !one.is_found()) {
        let qualified = one.known_name(&namespaces, &table);
        if let Some(qualified) = &qualified {
            one.definers = one.definers_among_namesakes(qualified, &table);
        }
        if !one.is_found() {
            let namesakes = table.get(&qualified.unwrap_or_default());
            unresolved.push(causes::diagnose(llvm, one.name, namesakes, &not_installed));
        }
    }
    wanted.retain(Wanted::is_found);

    let graph = &llvm.components.graph;
    let choices = wanted.iter().map(|one| &one.definers[..]);
    let mut components = Vec::new();
    for id in cover::fewest(graph, choices)? {
        components.push(Need {
            component: graph[id].component(),
            symbols: defined_by(id, &wanted),
        });
    }
    components.sort_by(|one, other| one.component.cmp(&other.component));
    Ok(Needs {
        components,
        unresolved,
        hints: Vec::new(),
        found_names: wanted.iter().map(|one| one.name.to_owned()).collect(),
    })
}

/// It stops once every symbol has a definer. The libraries are read from the bottom of the graph
/// up, so one that is left unread could only be a dearer choice. If it does not stop, it returns
/// the components that are not installed.
fn find_exactly(llvm: &Llvm, wanted: &mut [Wanted]) -> Result<Vec<Id>> {
    let names = wanted.iter().map(|one| one.name.as_bytes());
    let index_of: HashMap<&[u8], usize> = names.zip(0..).collect();
    // This spares hashing most of LLVM's names, which are long.
    let longest = index_of.keys().map(|name| name.len()).max().unwrap_or(0);
    let mut open = wanted.len();
    each_definition(llvm, |id, name| {
        if name.len() <= longest
            && let Some(&index) = index_of.get(name)
        {
            let definers = &mut wanted[index].definers;
            if definers.is_empty() {
                open -= 1;
            }
            if definers.last() != Some(&id) {
                definers.push(id);
            }
        }
        if open == 0 {
            Progress::Enough
        } else {
            Progress::GoOn
        }
    })
}

fn defined_by(id: Id, wanted: &[Wanted]) -> Vec<String> {
    let mut names = BTreeSet::new();
    for one in wanted {
        if one.definers.contains(&id) {
            names.insert(symbol_names::demangled(one.name).into_owned());
        }
    }
    names.into_iter().collect()
}

impl Needs {
    /// Looks for the unresolved symbols in LLVMs of other versions, and names the one that defines
    /// the most of the program's symbols.
    pub fn compare_with(&mut self, others: impl IntoIterator<Item = Llvm>) {
        let mut symbols = Symbols::new();
        for one in &self.unresolved {
            if let Some(name) = &one.open_name {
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
        let compared = others.filter_map(|other| Comparison::new(&other, &symbols));
        let Some(best) = compared.min_by_key(|other| other.lacking.len()) else {
            return;
        };
        for one in &mut self.unresolved {
            if one.open_name.is_some() && !best.lacking.contains(&one.symbol) {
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
struct Comparison {
    description: String,
    lacking: HashSet<String>,
}

impl Comparison {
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
