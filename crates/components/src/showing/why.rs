//! Why a library is on a link line.

use crate::graph::Id;
use crate::platform::library_name;
use crate::system::Entry;
use crate::{Components, Llvm, Policy, Result, SystemLibrary, split_names};

/// Names that are no slip, though this LLVM may not use them.
const USUAL_SYSTEM: [&str; 11] = [
    "dl", "edit", "ffi", "pthread", "rt", "tinfo", "xml2", "z", "z3", "zlib", "zstd",
];

/// The shortest way from a component to a library.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chain {
    /// The name that it starts from, as it was given.
    pub component: String,
    /// One of that name's libraries, and then each that the one before it needs.
    pub libraries: Vec<String>,
    /// What the last of them needs from outside LLVM, if the question was about that.
    pub system_library: Option<SystemLibrary>,
}

impl Llvm {
    /// The shortest chain by which `components` pull in `library`. `None` if they do not.
    ///
    /// `library` is one of LLVM's or a system library, as a name, a file name or a `-l` flag.
    ///
    /// ```
    /// # use llvm_components_resolver::Llvm;
    /// let chain = Llvm::release(19)?.why("-lz", ["option"])?.unwrap();
    /// assert_eq!(chain.libraries, ["LLVMOption", "LLVMSupport"]);
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn why(
        &self,
        library: &str,
        components: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Option<Chain>> {
        let (all, graph) = (&self.components, &self.components.graph);
        let file = library.rsplit(['/', '\\']).next().unwrap_or(library);
        let name = file
            .strip_prefix("-l")
            .or(library_name(file))
            .unwrap_or(file)
            .to_ascii_lowercase();
        let system = |id: Id| {
            graph[id].system.iter().find_map(|written| {
                let found = Entry::parse(written, self.settings.platform)?.by_name()?;
                let link_name = match &found {
                    SystemLibrary::Name(name)
                    | SystemLibrary::Framework(name)
                    | SystemLibrary::Flag(name) => name,
                    _ => written,
                };
                let spellings = [
                    link_name,
                    &format!("lib{link_name}"),
                    written,
                    written.split("::").next()?,
                ];
                spellings
                    .iter()
                    .any(|spelling| spelling.eq_ignore_ascii_case(&name))
                    .then_some(found)
            })
        };
        let own = match all.by_library_or_component(&name) {
            Err(_) if graph.ids().any(|id| system(id).is_some()) => Vec::new(),
            Err(_)
                if !name.starts_with("llvm")
                    && (!name.eq_ignore_ascii_case(library) || USUAL_SYSTEM.contains(&&*name)) =>
            {
                Vec::new()
            }
            own => own?,
        };

        let mut shortest: Option<Chain> = None;
        for component in split_names(components) {
            let roots = all.expand(&component, Policy::Precise)?;
            let is_wanted = |id: Id| {
                if own.is_empty() {
                    system(id).is_some()
                } else {
                    own.contains(&id)
                }
            };
            if let Some(ids) = graph.shortest_chain(&roots, is_wanted)
                && shortest
                    .as_ref()
                    .is_none_or(|other| ids.len() < other.libraries.len())
            {
                let system_library = ids
                    .last()
                    .filter(|_| own.is_empty())
                    .and_then(|&last| system(last));
                let libraries = ids.iter().map(|&id| graph[id].name.clone()).collect();
                shortest = Some(Chain {
                    component,
                    libraries,
                    system_library,
                });
            }
        }
        Ok(shortest)
    }
}

impl Components {
    fn by_library_or_component(&self, name: &str) -> Result<Vec<Id>> {
        let name = name
            .strip_prefix("lib")
            .filter(|rest| rest.starts_with("llvm"))
            .unwrap_or(name);
        self.expand(name, Policy::Precise).or_else(|error| {
            let library = self
                .graph
                .ids()
                .find(|&id| self.graph[id].name.eq_ignore_ascii_case(name));
            library.map(|id| vec![id]).ok_or(error)
        })
    }
}
