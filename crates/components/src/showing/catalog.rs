//! Writes a catalog. `reading/catalog.rs` defines the format.

use serde_json::{Value, json};

use crate::linking::system::SystemEntry;
use crate::reading::catalog::{Catalog, CatalogLibrary, FORMAT};
use crate::{Library, Llvm, Platform};

pub(crate) fn catalog(llvm: &Llvm) -> String {
    let header = json!(without_libraries(llvm));
    let mut fields: Vec<(&String, &Value)> = header.as_object().into_iter().flatten().collect();
    fields.retain(|(key, _)| *key != "libraries");
    // The format and the version lead, and the rest is in alphabetical order.
    fields.sort_by_key(|(key, _)| (*key != "format", *key != "version", *key));

    let mut text = String::from("{\n");
    for (key, value) in fields {
        text += &format!("  \"{key}\": {value},\n");
    }
    let mut lines = Vec::new();
    for library in llvm.components.libraries() {
        let entry = entry_of(library, llvm.settings.platform);
        lines.push(serde_json::to_string(&entry).expect("it has only text"));
    }
    text += "  \"libraries\": [\n    ";
    text += &lines.join(",\n    ");
    text + "\n  ]\n}\n"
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
        libraries: Vec::new(),
    }
}

fn entry_of(library: &Library, platform: Platform) -> CatalogLibrary {
    // A catalog has no path of the machine that it was made on.
    let mut system = Vec::new();
    for written in &library.system {
        match SystemEntry::parse(written, platform) {
            Some(SystemEntry::Folder(_)) => {}
            Some(entry @ SystemEntry::Recorded(_)) => system.extend(entry.link_name()),
            _ => system.push(written.clone()),
        }
    }
    let needs = library.dependencies().into_iter().map(String::from);
    CatalogLibrary {
        name: library.name().to_owned(),
        kind: library.kind,
        needs: needs.collect(),
        system,
    }
}
