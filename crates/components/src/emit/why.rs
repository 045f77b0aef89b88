//! Why a library is on a link line.

use crate::graph::Id;
use crate::link::resolve::libraries_of;
use crate::link::system::entry::SystemEntry;
use crate::link::system::line::as_on_line;
use crate::package::load::load_packages_for;
use crate::platform::{file_name_in, library_name};
use crate::{Components, Llvm, Policy, Request, Result, SystemLibrary, split_names};

/// These names are not misspelt, though this LLVM may not use them.
const USUAL_SYSTEM_LIBRARIES: [&str; 11] = [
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

/// The library that a chain must end in.
enum Goal {
    /// One of LLVM's libraries, or any of a group.
    Own(Vec<Id>),
    /// A system library, by its name in lower case.
    System(String),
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
        let components = split_names(components);
        let (llvm, _) = libraries_of(self, &Request::new(&components))?;
        // A library of a package that the components do not use is a fair question, and no typo.
        let llvm = &*load_packages_for(&llvm, &[], &[bare_name(library)])?;
        let graph = &llvm.components.graph;
        let goal = goal_of(llvm, library)?;
        let ends_chain = |id: Id| match &goal {
            Goal::Own(ids) => ids.contains(&id),
            Goal::System(name) => system_library_of(llvm, id, name).is_some(),
        };
        let mut chains = Vec::new();
        for component in components {
            let roots = llvm.components.expand(&component, Policy::Precise)?;
            match graph.shortest_chain(&roots, ends_chain) {
                Some(ids) => chains.push((component, ids)),
                // A dependency that is unknown might be the one.
                None => _ = llvm.components.closure_of(&[&component])?,
            }
        }
        let Some((component, ids)) = chains.into_iter().min_by_key(|(_, ids)| ids.len()) else {
            return Ok(None);
        };
        let system_library = match (&goal, ids.last()) {
            (Goal::System(name), Some(&last)) => system_library_of(llvm, last, name),
            _ => None,
        };
        Ok(Some(Chain {
            component,
            libraries: ids.iter().map(|&id| graph[id].name().to_owned()).collect(),
            system_library,
        }))
    }
}

/// A library's name without a folder, a `-l` or a file's affixes.
fn bare_name(typed: &str) -> String {
    let file = file_name_in(typed);
    let name = file.strip_prefix("-l").or(library_name(file));
    name.unwrap_or(file).to_owned()
}

/// An error if `typed` looks like a typo of one of LLVM's names.
fn goal_of(llvm: &Llvm, typed: &str) -> Result<Goal> {
    let name = bare_name(typed).to_ascii_lowercase();
    let error = match own_libraries(&llvm.components, &name) {
        Ok(ids) if ids.is_empty() => return Ok(Goal::System(name)),
        Ok(ids) => return Ok(Goal::Own(ids)),
        Err(error) => error,
    };
    let mut ids = llvm.components.graph.ids();
    let is_used = ids.any(|id| system_library_of(llvm, id, &name).is_some());
    let is_typed_as_library = !name.eq_ignore_ascii_case(typed) && !name.starts_with("llvm");
    if is_used || is_typed_as_library || USUAL_SYSTEM_LIBRARIES.contains(&&*name) {
        return Ok(Goal::System(name));
    }
    Err(error)
}

/// The libraries of a component's name, or else the one with that name of its own.
fn own_libraries(components: &Components, name: &str) -> Result<Vec<Id>> {
    let name = match name.strip_prefix("lib") {
        Some(rest) if rest.starts_with("llvm") => rest,
        _ => name,
    };
    let error = match components.expand(name, Policy::Precise) {
        Ok(ids) => return Ok(ids),
        Err(error) => error,
    };
    let graph = &components.graph;
    let mut ids = graph.ids();
    match ids.find(|&id| graph[id].name().eq_ignore_ascii_case(name)) {
        Some(id) => Ok(vec![id]),
        None => Err(error),
    }
}

/// The system library that the library `id` needs and that `name` is a spelling of.
fn system_library_of(llvm: &Llvm, id: Id, name: &str) -> Option<SystemLibrary> {
    for written in &llvm.components.graph[id].system {
        let entry = SystemEntry::parse(written, llvm.settings.platform);
        let Some(by_name) = entry.and_then(|entry| entry.by_name()) else {
            continue;
        };
        // The file on disk may have another name, such as `zlibstatic.lib`.
        let library = match as_on_line(llvm, written) {
            Some(SystemLibrary::File(_)) | None => by_name.clone(),
            Some(library) => library,
        };
        let link_name = word_of(&library);
        // `ZLIB::ZLIB` answers to `z`, `libz`, itself and `zlib`.
        let package = written.split("::").next().unwrap_or(written);
        let spellings = [
            link_name,
            &format!("lib{link_name}"),
            word_of(&by_name),
            written,
            package,
        ];
        if spellings.iter().any(|one| one.eq_ignore_ascii_case(name)) {
            return Some(library);
        }
    }
    None
}

fn word_of(library: &SystemLibrary) -> &str {
    match library {
        SystemLibrary::Name(word) | SystemLibrary::Framework(word) | SystemLibrary::Flag(word) => {
            word
        }
        SystemLibrary::File(path) => path.to_str().unwrap_or_default(),
    }
}
