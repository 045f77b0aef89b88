//! Catalogs: an LLVM's names, graph and settings as one JSON file, without its paths.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::path::Path;

use llvm_components_support::line_at;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::text;
use crate::names::graph::{Graph, LibraryKind};
use crate::names::releases::{CATALOGS, RELEASES};
use crate::{Components, Error, Llvm, Platform, Result, Settings, Targets};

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
}

fn all() -> Vec<String> {
    vec!["all".into()]
}

fn is_archive(kind: &LibraryKind) -> bool {
    *kind == LibraryKind::Static
}

pub(crate) fn of_release(major: u64) -> Result<Llvm> {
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

pub(crate) fn open(file: &Path) -> Result<Llvm> {
    let text = text::read(file)?;
    Reader { file, text: &text }.read()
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
        let graph = self.graph_of(&catalog.libraries)?;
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
        };
        let targets = Targets {
            built: catalog.built_targets,
            omitted: catalog.omitted_targets,
            with_jit: catalog.jit_targets,
            native: catalog.native_target,
        };
        let mut components = Components::new(graph, targets, settings.version.clone());
        for (alias, component) in &catalog.aliases {
            let added = components.add_alias(alias, component);
            added.map_err(|error| self.bad_value(alias, error))?;
        }
        Ok(Llvm {
            settings,
            components,
            installation: None,
        })
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.text).map_err(|cause| {
            let problem = format!("this is not a catalog: {cause}");
            self.error(cause.line() as u32, problem).caused_by(cause)
        })
    }

    /// A library may need one that is listed after it, so the edges come second.
    fn graph_of(&self, libraries: &[CatalogLibrary]) -> Result<Graph> {
        let mut graph = Graph::default();
        let mut ids = HashMap::new();
        for CatalogLibrary { name, kind, .. } in libraries {
            if ids.insert(name, graph.add(name, *kind)).is_some() {
                return Err(self.bad_value(name, format!("`{name}` is listed twice")));
            }
        }
        for (id, library) in graph.ids().zip(libraries) {
            graph[id].system = library.system.clone();
            for needed in &library.needs {
                let Some(&dependency) = ids.get(needed) else {
                    let name = &library.name;
                    let problem = format!("`{name}` needs `{needed}`, which is not listed");
                    return Err(self.bad_value(needed, problem));
                };
                graph.depend(id, dependency);
            }
        }
        Ok(graph)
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
