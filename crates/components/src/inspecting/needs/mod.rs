//! From symbols to the fewest components that define them.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::causes::Unresolved;
use super::names::{self, Scope};
use super::namesakes::Namesakes;
use super::symbols::{Source, Symbols};
use crate::graph::Id;
use crate::{Llvm, Result};

/// What [`Llvm::needs`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// The components to link, sorted. None is in another's closure.
    pub components: Vec<Need>,
    /// LLVM's symbols that no component defines.
    pub unresolved: Vec<Unresolved>,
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

/// One symbol that is used, and what LLVM has by that name.
struct Lookup<'a> {
    name: &'a str,
    source: Source,
    /// The libraries that define it. An inline function or a template is in many.
    definers: Vec<Id>,
}

impl Llvm {
    /// The components that define the LLVM symbols which `symbols` use and do not define themselves.
    ///
    /// ```
    /// # use llvm_components_resolver::{Search, Symbols};
    /// # let llvm = Search::new(|name| std::env::var_os(name)).find()?;
    /// let mut symbols = Symbols::new();
    /// symbols.add_log("a.cpp:(.text+0x5): undefined reference to `llvm::errs()'")?;
    /// symbols.add_name("LLVMContextCreate");
    ///
    /// // `support`, which defines the first, is in the closure of `core`.
    /// let needs = llvm.needs(&symbols)?;
    /// assert_eq!(needs.components.iter().map(|need| &need.component).collect::<Vec<_>>(), ["core"]);
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn needs(&self, symbols: &Symbols) -> Result<Needs> {
        let used = symbols
            .used
            .iter()
            .filter(|(name, _)| !symbols.defined.contains(*name));
        let mut lookups: Vec<Lookup> = used
            .map(|(name, &source)| Lookup {
                name,
                source,
                definers: Vec::new(),
            })
            .collect();
        let missing = self.find_exactly(&mut lookups)?;
        lookups.retain(|lookup| {
            !lookup.definers.is_empty()
                || lookup.source == Source::Person
                || names::is_llvms(lookup.name)
        });
        let (by_scope, none) = (self.find_namesakes(&lookups)?, Namesakes::default());

        let mut unresolved = Vec::new();
        for lookup in lookups
            .iter_mut()
            .filter(|lookup| lookup.definers.is_empty())
        {
            let scope = lookup
                .scopes()
                .find(|scope| by_scope[scope].home.is_some())
                .unwrap_or_default();
            let namesakes = by_scope.get(&scope).unwrap_or(&none);
            lookup.definers =
                lookup.written_definers(namesakes, around(&scope).map(|class| &by_scope[class]));
            if lookup.definers.is_empty() {
                unresolved.push(self.diagnose(lookup.name, namesakes, &missing));
            }
        }
        lookups.retain(|lookup| !lookup.definers.is_empty());
        let need = |id: Id| {
            let defined = lookups
                .iter()
                .filter(|lookup| lookup.definers.contains(&id));
            let symbols = defined
                .map(|lookup| names::demangled(lookup.name).into_owned())
                .collect::<BTreeSet<_>>();
            Need {
                component: self.components.graph[id].component(),
                symbols: symbols.into_iter().collect(),
            }
        };
        let mut components: Vec<Need> = self.fewest(&lookups)?.into_iter().map(need).collect();
        components.sort_by(|one, other| one.component.cmp(&other.component));
        Ok(Needs {
            components,
            unresolved,
        })
    }

    /// It stops once every symbol has a definer. All that those depend on has then been read too.
    fn find_exactly(&self, lookups: &mut [Lookup]) -> Result<Vec<Id>> {
        let by_name: HashMap<&[u8], usize> = lookups
            .iter()
            .map(|lookup| lookup.name.as_bytes())
            .zip(0..)
            .collect();
        let longest = by_name.keys().map(|name| name.len()).max().unwrap_or(0);
        let mut open = lookups.len();
        self.each_definition(|id, name| {
            if name.len() <= longest
                && let Some(&index) = by_name.get(name)
                && lookups[index].definers.last() != Some(&id)
            {
                open -= usize::from(lookups[index].definers.is_empty());
                lookups[index].definers.push(id);
            }
            open == 0
        })
    }

    /// A second pass, which only written names and failures pay for.
    fn find_namesakes(&self, lookups: &[Lookup]) -> Result<HashMap<String, Namesakes>> {
        let scopes = lookups
            .iter()
            .filter(|lookup| lookup.definers.is_empty())
            .flat_map(Lookup::scopes);
        let scopes =
            scopes.flat_map(|scope| around(&scope).map(String::from).into_iter().chain([scope]));
        let mut by_scope: HashMap<String, Namesakes> =
            scopes.map(|scope| (scope, Namesakes::default())).collect();
        if !by_scope.is_empty() {
            self.each_definition(|id, name| {
                let name = String::from_utf8_lossy(name);
                let scope = Scope::of(&name).0.join("::");
                for end in scope
                    .match_indices("::")
                    .map(|(end, _)| end)
                    .chain([scope.len()])
                {
                    if let Some(known) = by_scope.get_mut(&scope[..end]) {
                        known.home.get_or_insert(id);
                        if end == scope.len() {
                            known.add(&name, id);
                        }
                    }
                }
                false
            })?;
        }
        Ok(by_scope)
    }

    /// Libraries whose closures hold a definer of every symbol, and none of which could be left out.
    fn fewest(&self, lookups: &[Lookup]) -> Result<Vec<Id>> {
        let graph = &self.components.graph;
        let closure = |ids: &[Id]| graph.link_order(ids).map(HashSet::from_iter);
        // A symbol with one definer leaves no choice, and often settles the others.
        let choices: BTreeSet<(usize, &[Id])> = lookups
            .iter()
            .map(|lookup| (lookup.definers.len(), &lookup.definers[..]))
            .collect();
        let (mut chosen, mut covered) = (Vec::new(), HashSet::default());
        for (_, definers) in &choices {
            if !definers.iter().any(|id| covered.contains(id)) {
                let mut costs = Vec::new();
                for &id in *definers {
                    costs.push((
                        !graph[id].is_component(),
                        closure(&[id])?.difference(&covered).count(),
                        id,
                    ));
                }
                chosen.extend(costs.into_iter().min().map(|(.., id)| id));
                covered = closure(&chosen)?;
            }
        }
        for id in chosen.clone() {
            let others: Vec<Id> = chosen
                .iter()
                .copied()
                .filter(|other| *other != id)
                .collect();
            let covered: HashSet<Id> = closure(&others)?;
            if choices
                .iter()
                .all(|(_, definers)| definers.iter().any(|id| covered.contains(id)))
            {
                chosen = others;
            }
        }
        Ok(chosen)
    }
}

impl Lookup<'_> {
    /// Where to look for it. People leave out the namespace.
    fn scopes(&self) -> impl Iterator<Item = String> + use<> {
        let scope = Scope::of(self.name).0.join("::");
        let within_llvm = (self.source == Source::Person).then(|| format!("llvm::{scope}"));
        [scope]
            .into_iter()
            .chain(within_llvm)
            .filter(|scope| scope != "llvm::")
    }

    /// The definers of a name that is written out, not mangled. `class` is the scope around that of `namesakes`.
    fn written_definers(&self, namesakes: &Namesakes, class: Option<&Namesakes>) -> Vec<Id> {
        let name = self.name;
        // People do not spell types as a compiler does.
        let is_loose = self.source == Source::Person
            && !name.contains("typeinfo")
            && !name.contains("std::__");
        let is_namespace = name.trim_end_matches(':') == "llvm";
        if names::is_mangled(name) || is_namespace || names::initializes_many(name).is_some() {
            Vec::new()
        } else if let Some(exact) = namesakes.definers_of(name) {
            exact.to_vec()
        } else if is_loose || namesakes.are_microsofts {
            // What many libraries hold is inline, and needs only its class.
            let of_inline = class
                .and_then(|class| class.home)
                .filter(|_| namesakes.holders.len() > 1);
            Vec::from_iter(of_inline.or(namesakes.home))
        } else {
            Vec::new()
        }
    }
}

/// The class that a function lies in.
fn around(scope: &str) -> Option<&str> {
    let (outer, _) = scope.rsplit_once("::")?;
    outer
        .rsplit("::")
        .next()?
        .starts_with(char::is_uppercase)
        .then_some(outer)
}
