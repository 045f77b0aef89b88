//! Reads a catalog: an LLVM's names, graph and settings as one JSON file, without its paths.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::path::Path;

use llvm_components_support::line_at;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::fs::text;
use crate::graph::releases::CATALOGS;
use crate::graph::{Graph, LibraryKind, groups};
use crate::{
    CRuntime, Components, Error, Llvm, Package, Platform, RELEASES, Result, Settings, Targets,
};

pub(crate) const FORMAT: u64 = 1;

/// Format 1. It repeats the fields of public types, so that those can grow while stored files stay
/// readable.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Catalog {
    pub format: u64,
    pub version: String,
    pub host_triple: String,
    #[serde(default)]
    pub target_triple: String,
    #[serde(default)]
    pub build_type: String,
    #[serde(default)]
    pub assertions: bool,
    #[serde(default)]
    pub rtti: bool,
    #[serde(default)]
    pub exceptions: bool,
    #[serde(default)]
    pub unwind_tables: bool,
    #[serde(default)]
    pub definitions: Vec<String>,
    #[serde(default)]
    pub prefers_libllvm: bool,
    #[serde(default = "all")]
    pub libllvm_components: Vec<String>,
    #[serde(default)]
    pub native_target: String,
    #[serde(default)]
    pub built_targets: Vec<String>,
    #[serde(default)]
    pub omitted_targets: Vec<String>,
    #[serde(default)]
    pub jit_targets: Vec<String>,
    #[serde(default)]
    pub aliases: BTreeMap<String, String>,
    #[serde(default = "yes", skip_serializing_if = "is_true")]
    pub plugins: bool,
    #[serde(default = "yes", skip_serializing_if = "is_true")]
    pub position_independent: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub c_runtime: Option<String>,
    /// Why the LLVM could not be written down whole. Such a catalog is refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub incomplete: Option<String>,
    pub libraries: Vec<CatalogLibrary>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<CatalogPackage>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CatalogPackage {
    pub name: String,
    #[serde(default)]
    pub prefers_umbrella: bool,
    /// The groups that do not follow from the libraries' names.
    #[serde(default)]
    pub groups: BTreeMap<String, Vec<String>>,
    pub libraries: Vec<CatalogLibrary>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CatalogLibrary {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_archive")]
    pub kind: LibraryKind,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub system: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uses: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub held: bool,
}

fn yes() -> bool {
    true
}

fn is_true(value: &bool) -> bool {
    *value
}

fn all() -> Vec<String> {
    vec!["all".into()]
}

fn is_archive(kind: &LibraryKind) -> bool {
    *kind == LibraryKind::Static
}

impl Llvm {
    /// The embedded catalog of one of the [`RELEASES`](crate::RELEASES), made from conda-forge's
    /// build for x86-64 Linux.
    pub fn release(major: u64) -> Result<Self> {
        let Some(index) = RELEASES.clone().position(|release| release == major) else {
            let (first, last) = RELEASES.into_inner();
            return Err(
                Error::not_found(format!("there is no catalog of LLVM {major}"))
                    .advise(format!("releases {first} to {last} have one")),
            );
        };
        let reader = Reader {
            file: Path::new("embedded catalog"),
            text: CATALOGS[index],
        };
        reader.read()
    }

    /// Loads a file that holds the text of [`Llvm::to_catalog`].
    pub fn open_catalog(file: impl AsRef<Path>) -> Result<Self> {
        let file = file.as_ref();
        let text = text::read(file)?;
        Reader { file, text: &text }.read()
    }
}

struct Reader<'a> {
    file: &'a Path,
    text: &'a str,
}

/// What every format has, whatever else it holds.
#[derive(Deserialize)]
struct Stamp {
    format: u64,
}

impl Reader<'_> {
    fn read(&self) -> Result<Llvm> {
        let Stamp { format } = self.parse()?;
        if format != FORMAT {
            let problem = format!(
                "this catalog has format {format}, and this llvm-components reads {FORMAT}"
            );
            return Err(self.bad_value("format", problem));
        }
        let catalog: Catalog = self.parse()?;
        if let Some(reason) = &catalog.incomplete {
            return Err(self.bad_value(
                "incomplete",
                format!("this catalog is incomplete: {reason}"),
            ));
        }
        let mut c_runtime = None;
        if let Some(name) = &catalog.c_runtime {
            let unknown =
                || self.bad_value(name, format!("`{name}` is not a C runtime such as /MD"));
            c_runtime = Some(CRuntime::named(name).ok_or_else(unknown)?);
        }
        let graph = self.graph_of(&catalog)?;
        let version = catalog.version.parse();
        let settings = Settings {
            version: version.map_err(|error| self.bad_value("version", error))?,
            platform: Platform::of(&catalog.host_triple),
            host_triple: catalog.host_triple,
            target_triple: catalog.target_triple,
            build_type: catalog.build_type,
            assertions: catalog.assertions,
            rtti: catalog.rtti,
            exceptions: catalog.exceptions,
            unwind_tables: catalog.unwind_tables,
            definitions: catalog.definitions,
            prefers_libllvm: catalog.prefers_libllvm,
            libllvm_components: catalog.libllvm_components,
            plugins: catalog.plugins,
            position_independent: catalog.position_independent,
            c_runtime,
        };
        let targets = Targets {
            built: catalog.built_targets,
            omitted: catalog.omitted_targets,
            with_jit: catalog.jit_targets,
            native: catalog.native_target,
        };
        let mut components = Components::new(graph, targets, settings.version.clone());
        let mut packages = Vec::new();
        for package in catalog.packages {
            packages.push(self.add_package(package, &mut components)?);
        }
        for (alias, component) in &catalog.aliases {
            let added = components.add_alias(alias, component);
            added.map_err(|error| self.bad_value(alias, error))?;
        }
        let mut llvm = Llvm::new(settings, components, None);
        llvm.packages = packages;
        Ok(llvm)
    }

    fn add_package(&self, package: CatalogPackage, components: &mut Components) -> Result<Package> {
        let name = package.name;
        if components.groups.contains_key(&name) {
            return Err(self.bad_value(&name, format!("the package `{name}` is listed twice")));
        }
        components.index_package(&name);
        let mut groups = groups::by_name(&components.graph, &name);
        for (group, names) in package.groups {
            let mut members = Vec::new();
            for member in &names {
                let id = components.library(&member.to_ascii_lowercase());
                members.push(id.ok_or_else(|| self.not_listed(&group, member))?);
            }
            groups.push((group.to_ascii_lowercase(), members));
        }
        components.add_groups(&name, groups);
        Ok(Package {
            name,
            installation: None,
            prefers_umbrella: package.prefers_umbrella,
        })
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.text).map_err(|cause| {
            let problem = format!("this is not a catalog: {cause}");
            self.error(cause.line() as u32, problem).caused_by(cause)
        })
    }

    /// A library may need one that is listed after it, so the edges come second.
    fn graph_of(&self, catalog: &Catalog) -> Result<Graph> {
        let mut graph = Graph::default();
        let mut ids = HashMap::new();
        let mut lists = vec![(None, &catalog.libraries)];
        for package in &catalog.packages {
            lists.push((Some(package.name.as_str().into()), &package.libraries));
        }
        for (package, libraries) in &lists {
            for CatalogLibrary { name, kind, .. } in *libraries {
                let id = graph.add(name, *kind);
                graph[id].package = Option::clone(package);
                if ids.insert(name, id).is_some() {
                    return Err(self.bad_value(name, format!("`{name}` is listed twice")));
                }
            }
        }
        let libraries = lists.iter().flat_map(|(_, libraries)| *libraries);
        for (id, library) in graph.ids().zip(libraries) {
            let find = |needed: &String| match ids.get(needed) {
                Some(&found) => Ok(found),
                None => Err(self.not_listed(&library.name, needed)),
            };
            for needed in &library.needs {
                graph.depend(id, find(needed)?);
            }
            if let Some(uses) = &library.uses {
                graph[id].uses = Some(uses.iter().map(find).collect::<Result<_>>()?);
            }
            graph[id].system = library.system.clone();
            graph[id].is_in_umbrella = library.held;
        }
        Ok(graph)
    }

    fn not_listed(&self, user: &str, needed: &str) -> Error {
        self.bad_value(
            needed,
            format!("`{user}` needs `{needed}`, which is not listed"),
        )
    }

    /// serde keeps no places, so this takes the last line that has `value` in quotes.
    fn bad_value(&self, value: &str, problem: impl Display) -> Error {
        let offset = self.text.rfind(&format!("\"{value}\"")).unwrap_or(0);
        self.error(line_at(self.text.as_bytes(), offset), problem)
    }

    fn error(&self, line: u32, problem: impl Display) -> Error {
        Error::malformed(problem)
            .at(self.file, line)
            .advise_below("correct it, or write the file again with `llvm-components catalog`")
    }
}
