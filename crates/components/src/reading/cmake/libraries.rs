//! `LLVMExports.cmake` and a package's `Targets.cmake`: the libraries, and what each links.
//!
//! A link list may name a library that a later line or file defines. So every file is first read
//! for its libraries, and the lists are evaluated after that.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::doubt::{Doubt, Known, Place};
use super::export_file::ExportFile;
use super::exported::Exported;
use super::expressions::Expressions;
use super::toolchain::Toolchain;
use super::variables::items;
use crate::names::family::Project;
use crate::names::graph::{Graph, Id, LibraryKind};
use crate::reading::text;
use crate::{Installation, Platform, Result};

pub(super) const USUAL_TARGET_COUNT: usize = 400;

/// What a graph is read from.
pub(crate) struct GraphSource<'a> {
    pub installation: &'a Installation,
    pub triple: &'a str,
    /// `None` if it is in doubt.
    pub build_type: Option<&'a str>,
    /// The targets whose dependencies the Config file changes.
    pub changed_targets: &'a [(String, Doubt)],
}

/// The graph of the libraries that LLVM exports. `available` gives their order.
pub(crate) fn read_graph<'a>(
    source: &GraphSource,
    available: impl Iterator<Item = &'a str>,
) -> Result<Graph> {
    let texts = texts_of(source.installation)?;
    let mut graph = Graph::with_usual_capacity();
    let mut libraries = Libraries::new(&mut graph, None);
    for name in available {
        libraries.id(name);
    }
    libraries.read(source, &texts)?;
    Ok(graph)
}

/// Adds the libraries that a package exports. One that it takes from a package that has not been
/// read is added as unexported, and that package defines it later.
pub(crate) fn extend_graph(graph: &mut Graph, package: &str, source: &GraphSource) -> Result<()> {
    let texts = texts_of(source.installation)?;
    let known: Vec<Arc<str>> = graph.ids().map(|id| graph[id].shared_name()).collect();
    let ids = graph.ids();
    let mut libraries = Libraries::new(graph, Some(package.into()));
    libraries
        .ids
        .extend(known.iter().map(|name| &**name).zip(ids));
    libraries.read(source, &texts)
}

fn texts_of(installation: &Installation) -> Result<Vec<String>> {
    let files = installation.export_files.iter();
    files.map(|file| text::read(file)).collect()
}

/// The graph while it is being built.
pub(super) struct Libraries<'a> {
    graph: &'a mut Graph,
    pub ids: HashMap<&'a str, Id>,
    /// The package that is being read. `None` for LLVM.
    pub package: Option<Arc<str>>,
    /// The targets that its files say they take from other packages.
    pub foreign: HashSet<&'a str>,
    /// Those of them that have been added to the graph.
    added_foreign: HashMap<String, Id>,
}

impl<'a> Libraries<'a> {
    fn new(graph: &'a mut Graph, package: Option<Arc<str>>) -> Self {
        Self {
            graph,
            ids: HashMap::with_capacity(USUAL_TARGET_COUNT),
            package,
            foreign: HashSet::new(),
            added_foreign: HashMap::new(),
        }
    }

    fn read(&mut self, source: &GraphSource, texts: &'a [String]) -> Result<()> {
        let installation = source.installation;
        let mut files = Vec::new();
        for (path, text) in installation.export_files.iter().zip(texts) {
            let file = ExportFile::new(path, text, installation.prefix());
            files.push(Exported::read(file, self)?);
        }
        let toolchain = Toolchain::of(source.triple);
        for exported in files {
            for list in exported.link_lists.iter().flatten() {
                let place = exported.file.script.place(list.value.offset);
                let mut value = exported.file.value(&list.value);
                if let Ok(text) = &value
                    && text.contains("$<")
                {
                    value = self
                        .evaluate(text, &toolchain, source.build_type, &place)
                        .map(Into::into);
                }
                match value {
                    Ok(value) if list.is_of_options => {
                        match as_link_entries(&value, Platform::of(source.triple), &place) {
                            Ok(entries) => self.graph[list.library].system.extend(entries),
                            Err(doubt) => self.doubt(list.library, &doubt),
                        }
                    }
                    Ok(value) => self.link_all(list.library, &value, &place)?,
                    Err(doubt) => self.doubt(list.library, &doubt),
                }
            }
        }
        self.doubt_changed(source.changed_targets);
        Ok(())
    }

    /// A target that the Config file changes is a library, or one of its own that a library links.
    fn doubt_changed(&mut self, changed: &[(String, Doubt)]) {
        if changed.is_empty() {
            return;
        }
        let doubts: HashMap<&String, &Doubt> =
            changed.iter().map(|(name, doubt)| (name, doubt)).collect();
        for (target, doubt) in changed {
            self.doubt_named(target, doubt);
        }
        for id in self.graph.ids() {
            let mut entries = self.graph[id].system.iter();
            if let Some(&doubt) = entries.find_map(|entry| doubts.get(entry)) {
                self.doubt(id, doubt);
            }
        }
    }

    /// A library counts as unexported until a file defines it.
    fn id(&mut self, name: &'a str) -> Id {
        let add = || self.graph.add(name, LibraryKind::Unexported);
        *self.ids.entry(name).or_insert_with(add)
    }

    /// Returns false if another package has defined the library already.
    pub fn define(&mut self, name: &'a str, kind: LibraryKind) -> bool {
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
        let add = || self.graph.add(name, LibraryKind::Unexported);
        Some(
            *self
                .added_foreign
                .entry(name.to_owned())
                .or_insert_with(add),
        )
    }

    /// Notes that a library's dependencies are not known. Only a link of that library then fails.
    fn doubt(&mut self, id: Id, doubt: &Doubt) {
        let library = &mut self.graph[id];
        if library.doubt.is_none() {
            library.doubt = Some(Box::new(doubt.clone()));
        }
    }

    pub fn doubt_named(&mut self, target: &str, doubt: &Doubt) {
        if let Some(&id) = self.ids.get(target) {
            self.doubt(id, doubt);
        }
    }

    /// A link list without generator expressions. What is only for linking comes last, where it
    /// adds what is missing and leaves `llvm-config`'s order alone.
    fn evaluate(
        &self,
        list: &str,
        toolchain: &Toolchain,
        build_type: Option<&str>,
        place: &Place,
    ) -> Known<String> {
        // Whether another package's target exists depends on the machine.
        let is_target = |name: &str| match name.contains("::") {
            true => None,
            false => Some(self.ids.contains_key(name)),
        };
        let evaluate = |is_linking: bool| {
            let expressions = Expressions {
                toolchain,
                build_type,
                is_linking,
                is_target: &is_target,
            };
            expressions
                .evaluate(list)
                .map_err(|what| place.unfollowed(what))
        };
        let public = evaluate(false)?;
        let all = evaluate(true)?;
        let is_public: HashSet<&str> = items(&public).collect();
        let is_linked: HashSet<&str> = items(&all).collect();
        let mut entries: Vec<&str> = items(&public).collect();
        entries.retain(|entry| is_linked.contains(entry));
        entries.extend(items(&all).filter(|entry| !is_public.contains(entry)));
        Ok(entries.join(";"))
    }

    fn link_all(&mut self, id: Id, list: &str, place: &Place) -> Result<()> {
        self.graph.reserve_dependencies(id, items(list).count());
        for name in items(list) {
            let archive = name.strip_prefix("obj.").unwrap_or(name);
            if let Some(&dependency) = self.ids.get(name).or_else(|| self.ids.get(archive)) {
                self.graph.depend(id, dependency);
            } else if let Some(dependency) = self.foreign_library(name) {
                self.graph.depend(id, dependency);
            } else if name.starts_with("LLVM") {
                return Err(place.damage(format!("no file defines `{name:.200}`")));
            } else if name.starts_with("SHELL:") {
                self.doubt(id, &place.unfollowed(format!("`{name:.200}`")));
            } else if let Some(flag) = name.strip_prefix("LINKER:") {
                self.graph[id].system.push(format!("-Wl,{flag}"));
            } else if let Some(frameworks) = name.strip_prefix("-framework ") {
                for framework in frameworks.split(" -framework ") {
                    self.graph[id]
                        .system
                        .push(format!("-framework {framework}"));
                }
            } else {
                self.graph[id].system.push(name.to_owned());
            }
        }
        Ok(())
    }
}

/// A target's link options, spelt so that none can be taken for a library of a link list.
fn as_link_entries(options: &str, platform: Platform, place: &Place) -> Known<Vec<String>> {
    let mut entries = Vec::new();
    let mut options = items(options);
    while let Some(option) = options.next() {
        let unfollowed = || place.unfollowed(format!("the link option `{option:.200}`"));
        let for_linker = option.strip_prefix("LINKER:");
        if option.contains("SHELL:") {
            return Err(unfollowed());
        } else if platform == Platform::Msvc {
            // Microsoft's linker takes either sign and either letter case. `-l` would be a library.
            let flags = match for_linker {
                Some(list) => list.split(',').collect(),
                None => vec![option],
            };
            for flag in flags {
                let flag = flag.strip_prefix(['/', '-']).ok_or_else(unfollowed)?;
                entries.push(match flag.strip_prefix('l') {
                    Some(rest) => format!("-L{rest}"),
                    None => format!("-{flag}"),
                });
            }
        } else if let Some(flag) = for_linker {
            entries.push(format!("-Wl,{flag}"));
        } else if option == "-framework" {
            let name = options.next().ok_or_else(unfollowed)?;
            entries.push(format!("-framework {name}"));
        } else if option.starts_with('-') {
            entries.push(option.to_owned());
        } else {
            return Err(unfollowed());
        }
    }
    Ok(entries)
}
