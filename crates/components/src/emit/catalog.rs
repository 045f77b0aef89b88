//! Writes a catalog. `read/catalog.rs` defines the format.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::graph::{Graph, Id, groups};
use crate::link::system::entry::SystemEntry;
use crate::link::system::line::as_on_line;
use crate::read::catalog::{Catalog, CatalogLibrary, FORMAT};
use crate::{Library, Llvm, Package, Platform, SystemLibrary};

impl Llvm {
    /// This LLVM as a catalog, with the packages that have been read. Each setting and each library
    /// has a line of its own, so that two catalogs compare well. If this LLVM has
    /// [unknown values](Llvm::unknown_values), the catalog says so and is refused when it is
    /// opened.
    pub fn to_catalog(&self) -> String {
        let header = json!(without_libraries(self));
        let mut fields: Vec<(&String, &Value)> = header.as_object().into_iter().flatten().collect();
        fields.retain(|(key, _)| *key != "libraries");
        // The format and the version lead, and the rest is in alphabetical order.
        fields.sort_by_key(|(key, _)| (*key != "format", *key != "version", *key));

        let mut text = String::from("{\n");
        for (key, value) in fields {
            text += &format!("  \"{key}\": {value},\n");
        }
        text += &format!("  \"libraries\": {}", list_of_libraries(self, None, "  "));
        let packages: Vec<String> = self.packages.iter().map(|one| package(self, one)).collect();
        if !packages.is_empty() {
            text += &format!(",\n  \"packages\": [\n{}\n  ]", packages.join(",\n"));
        }
        text + "\n}\n"
    }
}

fn package(llvm: &Llvm, package: &Package) -> String {
    let graph = &llvm.components.graph;
    let implied = groups::by_name(graph, package.name());
    let mut listed = BTreeMap::new();
    for group in &llvm.components.groups[package.name()] {
        let (name, members) = group;
        if !implied.contains(group) {
            listed.insert(name, names_of(graph, members));
        }
    }
    let fields = [
        format!("\"name\": {}", json!(package.name())),
        format!("\"prefers_umbrella\": {}", package.prefers_umbrella),
        format!("\"groups\": {}", json!(listed)),
        format!(
            "\"libraries\": {}",
            list_of_libraries(llvm, Some(package.name()), "      ")
        ),
    ];
    format!("    {{\n      {}\n    }}", fields.join(",\n      "))
}

/// A JSON list with a library on each line. It ends at `margin`.
fn list_of_libraries(llvm: &Llvm, package: Option<&str>, margin: &str) -> String {
    let mut lines = Vec::new();
    for library in llvm.components.libraries() {
        if library.package() == package {
            let entry = serde_json::to_string(&entry_of(llvm, library));
            lines.push(format!("{margin}  {}", entry.expect("it has only text")));
        }
    }
    format!("[\n{}\n{margin}]", lines.join(",\n"))
}

fn names_of(graph: &Graph, ids: &[Id]) -> Vec<String> {
    ids.iter().map(|&id| graph[id].name().to_owned()).collect()
}

fn without_libraries(llvm: &Llvm) -> Catalog {
    let settings = llvm.settings.clone();
    let targets = llvm.components.targets().clone();
    Catalog {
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
        aliases: llvm.components.aliases.clone(),
        plugins: settings.plugins,
        position_independent: settings.position_independent,
        c_runtime: llvm.c_runtime().map(|runtime| runtime.flag().to_owned()),
        incomplete: llvm
            .unknown_values()
            .first()
            .map(|error| error.problem().to_owned()),
        libraries: Vec::new(),
        packages: Vec::new(),
    }
}

fn entry_of(llvm: &Llvm, library: &Library) -> CatalogLibrary {
    // A catalog has no path of the machine that it was made on.
    let mut system = Vec::new();
    for written in &library.system {
        match SystemEntry::parse(written, llvm.settings.platform) {
            Some(SystemEntry::Folder(_)) => {}
            Some(entry @ SystemEntry::Recorded(_)) => system.extend(entry.link_name()),
            // Such a library has no usual name there.
            Some(SystemEntry::Package(_) | SystemEntry::StaticPackage(_))
                if llvm.settings.platform == Platform::Msvc =>
            {
                match as_on_line(llvm, written) {
                    Some(SystemLibrary::Name(name)) => system.push(name),
                    _ => system.push(written.clone()),
                }
            }
            _ => system.push(written.clone()),
        }
    }
    let graph = &llvm.components.graph;
    let needs = library.dependencies().into_iter().map(String::from);
    CatalogLibrary {
        name: library.name().to_owned(),
        kind: library.kind,
        needs: needs.collect(),
        system,
        uses: library.uses.as_ref().map(|ids| names_of(graph, ids)),
        held: library.is_in_umbrella,
    }
}
