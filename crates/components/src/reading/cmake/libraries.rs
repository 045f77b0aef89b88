//! `LLVMExports.cmake` and a package's `Targets.cmake`: the libraries, and what each links.
//!
//! A link list may name a library that a later line or file defines. So every file is first read
//! for its libraries, and the lists are evaluated after that.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::export_file::{self, OPEN_MARK, PREFIX};
use super::link_items::{LinkItem, evaluate};
use super::properties::{LINK_LIBRARIES, Property, changes_link_libraries, properties};
use super::script::{Script, items};
use super::syntax::{Argument, Command};
use crate::names::family::Project;
use crate::names::graph::{Graph, Id, LibraryKind};
use crate::reading::text;
use crate::{Installation, Result};

const USUAL_TARGET_COUNT: usize = 400;

const LINK_OPTIONS: &str = "INTERFACE_LINK_OPTIONS";

/// Commands of generated export files that do not touch a library.
#[rustfmt::skip]
const UNRELATED_COMMANDS: [&str; 19] = [
    "if", "elseif", "else", "endif", "foreach", "endforeach", "set", "unset", "list", "string",
    "file", "include", "message", "return", "cmake_policy", "cmake_minimum_required",
    "get_filename_component", "target_sources", "set_property",
];

/// The graph of the libraries that LLVM exports. `available` gives their order.
pub(crate) fn read_graph<'a>(
    installation: &Installation,
    available: impl Iterator<Item = &'a str>,
    build_type: &str,
) -> Result<Graph> {
    let texts = texts_of(installation)?;
    let mut graph = Graph::with_usual_capacity();
    let mut libraries = Libraries::new(&mut graph, None);
    for name in available {
        libraries.id(name);
    }
    libraries.read(installation, &texts, build_type)?;
    Ok(graph)
}

/// Adds the libraries that a package exports. One that it takes from a package that has not been
/// read is added as unexported, and that package defines it later.
pub(crate) fn extend_graph(
    graph: &mut Graph,
    package: &str,
    installation: &Installation,
    build_type: &str,
) -> Result<()> {
    let texts = texts_of(installation)?;
    let known: Vec<Arc<str>> = graph.ids().map(|id| graph[id].shared_name()).collect();
    let ids = graph.ids();
    let mut libraries = Libraries::new(graph, Some(package.into()));
    libraries
        .ids
        .extend(known.iter().map(|name| &**name).zip(ids));
    libraries.read(installation, &texts, build_type)
}

fn texts_of(installation: &Installation) -> Result<Vec<String>> {
    let files = installation.export_files.iter();
    files.map(|file| text::read(file)).collect()
}

/// The graph while it is being built.
struct Libraries<'a> {
    graph: &'a mut Graph,
    ids: HashMap<&'a str, Id>,
    /// The package that is being read. `None` for LLVM.
    package: Option<Arc<str>>,
    /// The targets that its files say they take from other packages.
    foreign: HashSet<&'a str>,
}

impl<'a> Libraries<'a> {
    fn new(graph: &'a mut Graph, package: Option<Arc<str>>) -> Self {
        Self {
            graph,
            ids: HashMap::with_capacity(USUAL_TARGET_COUNT),
            package,
            foreign: HashSet::new(),
        }
    }

    fn read(
        &mut self,
        installation: &'a Installation,
        texts: &'a [String],
        build_type: &str,
    ) -> Result<()> {
        let mut read = Vec::new();
        for (file, text) in installation.export_files.iter().zip(texts) {
            let script = export_file::open(file, text, installation.prefix());
            read.push(ExportFile::read(script, self)?);
        }
        for file in read {
            for (id, list) in file.link_lists.into_iter().flatten() {
                self.link_all(id, &list, &file.script, build_type)?;
            }
        }
        Ok(())
    }

    /// A library counts as unexported until a file defines it.
    fn id(&mut self, name: &'a str) -> Id {
        let add = || self.graph.add(name, LibraryKind::Unexported);
        *self.ids.entry(name).or_insert_with(add)
    }

    /// Returns false if another package has defined the library already.
    fn define(&mut self, name: &'a str, kind: LibraryKind) -> bool {
        let id = self.id(name);
        let library = &mut self.graph[id];
        if library.kind != LibraryKind::Unexported && library.package != self.package {
            return false;
        }
        library.kind = kind;
        library.package = self.package.clone();
        true
    }

    /// The library of another package that `name` stands for, if it seems to be one.
    fn foreign_library(&mut self, name: &str) -> Option<Id> {
        self.package.as_ref()?;
        // A target with a namespace, such as `zstd::libzstd_shared`, is a system library.
        let is_listed = self.foreign.contains(name) && !name.contains("::");
        let is_known = Project::of_component(name).is_some() && !name.contains(['/', '\\', '.']);
        if !is_listed && !is_known {
            return None;
        }
        if let Some(id) = self.graph.ids().find(|&id| self.graph[id].name() == name) {
            return Some(id);
        }
        Some(self.graph.add(name, LibraryKind::Unexported))
    }

    fn link_all(
        &mut self,
        id: Id,
        list: &Argument<'a>,
        script: &Script<'a>,
        build_type: &str,
    ) -> Result<()> {
        let error = |problem: String| script.error(list.offset, problem);
        let value = script.value(list)?;
        self.graph.reserve_dependencies(id, items(&value).count());
        let mut link_only = Vec::new();
        for entry in items(&value) {
            match evaluate(entry, build_type) {
                Some(LinkItem::Public(name)) => self.link(id, name).map_err(error)?,
                Some(LinkItem::LinkOnly(name)) => link_only.push(name),
                Some(LinkItem::Unused) => {}
                None => return Err(error(format!("`{entry:.200}` is not understood"))),
            }
        }
        // Coming last, these add what is missing and leave `llvm-config`'s order alone.
        for name in link_only {
            self.link(id, name).map_err(error)?;
        }
        Ok(())
    }

    fn link(&mut self, id: Id, name: &str) -> std::result::Result<(), String> {
        let archive = name.strip_prefix("obj.").unwrap_or(name);
        if let Some(&dependency) = self.ids.get(name).or_else(|| self.ids.get(archive)) {
            self.graph.depend(id, dependency);
        } else if let Some(dependency) = self.foreign_library(name) {
            self.graph.depend(id, dependency);
        } else if name.starts_with("LLVM") {
            return Err(format!("no file defines `{name:.200}`"));
        } else if name.starts_with("SHELL:") {
            return Err(format!("`{name:.200}` is not understood"));
        } else if let Some(flag) = name.strip_prefix("LINKER:") {
            self.graph[id].system.push(format!("-Wl,{flag}"));
        } else {
            self.graph[id].system.push(name.to_owned());
        }
        Ok(())
    }
}

/// What one file says.
struct ExportFile<'a> {
    script: Script<'a>,
    /// Its targets, programs too.
    defined: HashSet<&'a str>,
    /// The targets that it lists at its top.
    announced: Vec<Argument<'a>>,
    /// The values of the libraries' link properties. One that a later line replaces is `None`.
    link_lists: Vec<Option<(Id, Argument<'a>)>>,
    /// For each library that has any, the index of its first.
    first_list: HashMap<Id, usize>,
}

impl<'a> ExportFile<'a> {
    fn read(script: Script<'a>, libraries: &mut Libraries<'a>) -> Result<Self> {
        let mut file = Self {
            script,
            defined: HashSet::with_capacity(USUAL_TARGET_COUNT),
            announced: Vec::new(),
            link_lists: Vec::with_capacity(USUAL_TARGET_COUNT),
            first_list: HashMap::with_capacity(USUAL_TARGET_COUNT),
        };
        while let Some(command) = file.script.next()? {
            if command.is("add_library") || command.is("add_executable") {
                file.define(&command, libraries)?;
            } else if let Some(properties) = properties(&file.script, &command)? {
                for property in properties {
                    let result = file.set(&property, libraries);
                    result.map_err(|problem| file.script.error(command.offset, problem))?;
                }
            } else if announces_targets(&command) {
                file.announced = command.arguments;
                file.announced.remove(0);
                file.announced
                    .retain(|word| !matches!(word.text, "IN" | "ITEMS"));
            } else if command.is("foreach") && command.word(0) == "_target" {
                // The last loop checks that the targets of other packages exist.
                let names = command.after(1).iter().map(|name| name.text);
                libraries.foreign.extend(names);
            } else {
                file.run_unrelated(&command)?;
            }
        }
        file.check_complete()?;
        Ok(file)
    }

    fn define(&mut self, command: &Command<'a>, libraries: &mut Libraries<'a>) -> Result<()> {
        let name = command.word(0);
        let kind = match command.word(1) {
            // MLIR exports the objects of some archives once more, under names such as `obj.MLIRIR`.
            "OBJECT" if name.starts_with("obj.") && libraries.package.is_some() => None,
            "STATIC" => Some(LibraryKind::Static),
            "SHARED" => Some(LibraryKind::Shared),
            "INTERFACE" | "OBJECT" => Some(LibraryKind::Interface),
            // A plugin or a program cannot be linked.
            "MODULE" | "IMPORTED" => None,
            other => {
                let problem = format!("`{other:.80}` is not a kind of library");
                return Err(self.script.error(command.offset, problem));
            }
        };
        let is_new = self.defined.insert(name);
        if !is_new || name.contains('$') || self.script.in_block() {
            let problem = format!(
                "`{name:.200}` must be defined once, by a plain name and under no condition"
            );
            return Err(self.script.error(command.offset, problem));
        }
        if let Some(kind) = kind
            && !libraries.define(name, kind)
        {
            let problem = format!("`{name:.200}` is a library of another package already");
            return Err(self.script.error(command.offset, problem));
        }
        Ok(())
    }

    fn set(
        &mut self,
        property: &Property<'a, '_>,
        libraries: &Libraries,
    ) -> std::result::Result<(), String> {
        let Property { target, name, .. } = *property;
        if !self.defined.contains(target) {
            return Err(format!("`{target:.200}` is not defined above this line"));
        }
        if name != LINK_LIBRARIES && name != LINK_OPTIONS {
            if might_affect_linking(name) {
                return Err(format!("`{name}` is not a property that is understood"));
            }
            return Ok(());
        }
        if self.script.in_block() {
            return Err("dependencies under a condition cannot be followed without CMake".into());
        }
        let Some(&id) = libraries.ids.get(target) else {
            return Ok(());
        };
        let next = self.link_lists.len();
        let first = self.first_list.entry(id).or_insert(next);
        if name == LINK_LIBRARIES && !property.appends {
            for list in &mut self.link_lists[*first..] {
                list.take_if(|(owner, _)| *owner == id);
            }
            *first = next;
        }
        for &value in property.values {
            self.link_lists.push(Some((id, value)));
        }
        Ok(())
    }

    fn run_unrelated(&mut self, command: &Command) -> Result<()> {
        let script = &mut self.script;
        let is_known = UNRELATED_COMMANDS.iter().any(|name| command.is(name));
        let reads_other_file = command.is("include") && !script.in_block();
        if !is_known || reads_other_file || changes_link_libraries(command) {
            let problem = format!("`{:.80}` is not understood here", command.name);
            return Err(script.error(command.offset, problem));
        }
        match command.word(0) {
            // The prefix is known already.
            PREFIX => {}
            // The block that guards against a second inclusion clears the mark, and does not run.
            OPEN_MARK if script.in_block() => {}
            _ => script.assign(command),
        }
        Ok(())
    }

    fn check_complete(&self) -> Result<()> {
        export_file::check_complete(&self.script)?;
        if self.defined.is_empty() {
            let problem = "the file defines no library; it seems cut short";
            return Err(self.script.error_at_end(problem));
        }
        for name in &self.announced {
            if !self.defined.contains(name.text) {
                let problem = format!("`{:.200}` is announced here but never defined", name.text);
                return Err(self.script.error(name.offset, problem));
            }
        }
        Ok(())
    }
}

/// The loop's variable has had two names.
fn announces_targets(command: &Command) -> bool {
    command.is("foreach")
        && matches!(
            command.word(0),
            "_cmake_expected_target" | "_expectedTarget"
        )
}

/// Whether a property that is not read might change a link line, or be a misspelling of one that
/// does.
fn might_affect_linking(property: &str) -> bool {
    let harmless = [
        "INTERFACE_INCLUDE_",
        "INTERFACE_LINK_DEPENDS",
        "IMPORTED_LINK_DEPENDENT_",
        "IMPORTED_LINK_INTERFACE_LANG",
    ];
    if harmless.iter().any(|start| property.starts_with(start)) {
        return false;
    }
    // A name within 7 edits of `INTERFACE_LINK_LIBRARIES` counts as a misspelling of it.
    property.to_ascii_uppercase().contains("LINK")
        || strsim::levenshtein(property, LINK_LIBRARIES) < 8
}
