//! Catalogs: an LLVM's names, graph and settings as one JSON file, without its paths.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::components::distinct;
use crate::graph::{Graph, Kind};
use crate::system::Entry;
use crate::{
    Components, Error, ErrorKind, Llvm, Platform, Result, Settings, SystemLibrary, Targets, text,
};

/// The releases that have an embedded catalog.
pub const RELEASES: RangeInclusive<u64> = 13..=22;

const EMBEDDED: [&str; 10] = [
    include_str!("../catalogs/13.json"),
    include_str!("../catalogs/14.json"),
    include_str!("../catalogs/15.json"),
    include_str!("../catalogs/16.json"),
    include_str!("../catalogs/17.json"),
    include_str!("../catalogs/18.json"),
    include_str!("../catalogs/19.json"),
    include_str!("../catalogs/20.json"),
    include_str!("../catalogs/21.json"),
    include_str!("../catalogs/22.json"),
];

const FORMAT: u64 = 1;

/// Format 1. It repeats the fields of public types so that those can grow while stored files stay readable.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalog {
    format: u64,
    version: String,
    host_triple: String,
    #[serde(default)]
    target_triple: String,
    #[serde(default)]
    build_type: String,
    #[serde(default)]
    assertions: bool,
    #[serde(default)]
    rtti: bool,
    #[serde(default)]
    exceptions: bool,
    #[serde(default)]
    unwind_tables: bool,
    #[serde(default)]
    definitions: Vec<String>,
    #[serde(default)]
    prefers_libllvm: bool,
    #[serde(default = "all")]
    libllvm_components: Vec<String>,
    #[serde(default)]
    native_target: String,
    #[serde(default)]
    built_targets: Vec<String>,
    #[serde(default)]
    omitted_targets: Vec<String>,
    #[serde(default)]
    jit_targets: Vec<String>,
    #[serde(default)]
    aliases: BTreeMap<String, String>,
    libraries: Vec<CatalogLibrary>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CatalogLibrary {
    name: String,
    #[serde(default = "archive", skip_serializing_if = "is_archive")]
    kind: Kind,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    needs: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    system: Vec<String>,
}

fn all() -> Vec<String> {
    vec!["all".into()]
}

fn archive() -> Kind {
    Kind::Static
}

fn is_archive(kind: &Kind) -> bool {
    *kind == Kind::Static
}

impl Llvm {
    /// The embedded catalog of one of the [`RELEASES`], made from conda-forge's build for x86-64 Linux.
    pub fn release(major: u64) -> Result<Self> {
        let (first, last) = RELEASES.into_inner();
        let text = RELEASES
            .zip(EMBEDDED)
            .find(|(release, _)| *release == major)
            .ok_or_else(|| {
                let message = format!(
                    "there is no catalog of LLVM {major}; releases {first} to {last} have one"
                );
                Error::new(ErrorKind::NotFound, message)
            })?;
        parse(text.1, Path::new("embedded catalog"))
    }

    /// Loads a file that holds the text of [`Llvm::to_catalog`].
    pub fn open_catalog(file: impl AsRef<Path>) -> Result<Self> {
        parse(&text::read(file.as_ref())?, file.as_ref())
    }

    /// This LLVM as a catalog, with a line for each setting and each library so that two compare well.
    pub fn to_catalog(&self) -> String {
        let (settings, targets, graph) = (
            self.settings.clone(),
            self.components.targets().clone(),
            &self.components.graph,
        );
        let libraries = graph.ids().map(|id| CatalogLibrary {
            name: graph[id].name.clone(),
            kind: graph[id].kind,
            needs: distinct(graph.dependencies(id))
                .into_iter()
                .map(|needed| graph[needed].name.clone())
                .collect(),
            system: graph[id]
                .system
                .iter()
                .filter_map(|entry| self.without_path(entry))
                .collect(),
        });
        let libraries: Vec<String> = libraries
            .map(|library| serde_json::to_string(&library).expect("it has only text"))
            .collect();
        let header = serde_json::json!(Catalog {
            format: FORMAT,
            version: settings.version.to_string(),
            host_triple: settings.host_triple,
            target_triple: settings.target_triple,
            build_type: settings.build_type,
            assertions: settings.assertions,
            rtti: settings.rtti,
            exceptions: settings.exceptions,
            unwind_tables: settings.unwind_tables,
            definitions: settings.definitions,
            prefers_libllvm: settings.prefers_libllvm,
            libllvm_components: settings.libllvm_components,
            native_target: targets.native,
            built_targets: targets.built,
            omitted_targets: targets.omitted,
            jit_targets: targets.with_jit,
            aliases: self.components.aliases.clone(),
            libraries: Vec::new(),
        });
        let mut fields: Vec<_> = header
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| *key != "libraries")
            .collect();
        fields.sort_by_key(|(key, _)| (*key != "format", *key != "version", *key));
        let fields: String = fields
            .into_iter()
            .map(|(key, value)| format!("  \"{key}\": {value},\n"))
            .collect();
        format!(
            "{{\n{fields}  \"libraries\": [\n    {}\n  ]\n}}\n",
            libraries.join(",\n    ")
        )
    }

    fn without_path(&self, written: &str) -> Option<String> {
        match Entry::parse(written, self.settings.platform) {
            Some(entry @ (Entry::Recorded(_) | Entry::Folder(_))) => match entry.by_name()? {
                SystemLibrary::Name(name) => Some(name),
                _ => None,
            },
            _ => Some(written.to_owned()),
        }
    }
}

fn parse(text: &str, file: &Path) -> Result<Llvm> {
    #[derive(Deserialize)]
    struct Stamp {
        format: u64,
    }
    let fault = |line: usize, problem: String| {
        Error::at_line(
            file,
            line,
            format!(
                "{problem}\ncorrect it, or write the file again with `llvm-components catalog`"
            ),
        )
    };
    let bad_json =
        |error: serde_json::Error| fault(error.line(), format!("this is not a catalog: {error}"));
    let bad_value = |value: &str, problem: String| {
        fault(
            text::line_at(
                text.as_bytes(),
                text.rfind(&format!("\"{value}\"")).unwrap_or(0),
            ),
            problem,
        )
    };
    let Stamp { format } = serde_json::from_str(text).map_err(bad_json)?;
    if format != FORMAT {
        return Err(bad_value(
            "format",
            format!("this catalog has format {format}, and this llvm-components reads {FORMAT}"),
        ));
    }
    let catalog: Catalog = serde_json::from_str(text).map_err(bad_json)?;

    let mut graph = Graph::default();
    let mut ids = HashMap::new();
    for CatalogLibrary { name, kind, .. } in &catalog.libraries {
        if ids.insert(name, graph.add(name, *kind)).is_some() {
            return Err(bad_value(name, format!("`{name}` is listed twice")));
        }
    }
    for (id, library) in graph.ids().zip(&catalog.libraries) {
        graph[id].system.clone_from(&library.system);
        for needed in &library.needs {
            let unknown = || {
                bad_value(
                    needed,
                    format!("`{}` needs `{needed}`, which is not listed", library.name),
                )
            };
            graph.depend(id, *ids.get(needed).ok_or_else(unknown)?);
        }
    }
    let settings = Settings {
        version: catalog
            .version
            .parse()
            .map_err(|error: Error| bad_value("version", error.to_string()))?,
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
    let (built, omitted, with_jit) = (
        catalog.built_targets,
        catalog.omitted_targets,
        catalog.jit_targets,
    );
    let targets = Targets {
        built,
        omitted,
        with_jit,
        native: catalog.native_target,
    };
    let mut components = Components::new(graph, targets, settings.version.clone());
    for (alias, component) in &catalog.aliases {
        components
            .add_alias(alias, component)
            .map_err(|error| bad_value(alias, error.to_string()))?;
    }
    Ok(Llvm {
        settings,
        components,
        installation: None,
    })
}
