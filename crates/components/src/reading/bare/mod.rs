//! Reads a *bare* installation: one with headers and libraries, and no CMake files.
//!
//! The headers have the version and the targets. The catalog of the release has the libraries in
//! `llvm-config`'s order. The archives' symbols have the last word on what each library needs,
//! since even a patch release may add a dependency.

mod graph;
mod settings;
mod system;

use super::headers::Header;
use super::{Installation, catalog};
use crate::finding::places::CONFIG_HEADER;
use crate::inspecting;
use crate::linking::unfolding::add_uses;
use crate::names::releases::RELEASES;
use crate::{Components, Llvm, Result, Targets};

pub(super) fn read(installation: Installation) -> Result<Llvm> {
    let config = Header::find_config(
        &installation.prefix().join(CONFIG_HEADER),
        &installation.root,
    )?;
    let version = config.version()?;
    let nearest = version.major().clamp(*RELEASES.start(), *RELEASES.end());
    let catalog = catalog::of_release(nearest)?;

    let settings = settings::of_headers(&config, &installation, &catalog)?;
    let targets = targets(&config, &installation, &catalog)?;
    let graph = graph::of_files(&installation, &settings, &targets, &catalog);
    let components = Components::new(graph, targets, version);
    let mut llvm = Llvm::new(settings, components, Some(installation));

    let all = Vec::from_iter(llvm.components.graph.ids());
    let uses = inspecting::read_uses_of_installed(&llvm, &all)?;
    for (id, used) in all.into_iter().zip(uses) {
        if used.is_empty() {
            continue;
        }
        let graph = &mut llvm.components.graph;
        add_uses(graph, id, &used);
        // LLVM's source lists dependencies by the alphabet, nearly always.
        let mut dependencies = graph.dependencies(id);
        dependencies.sort_by_key(|&other| graph[other].name().to_ascii_lowercase());
        graph.set_dependencies(id, &dependencies);
    }
    system::add(&mut llvm)?;
    settings::add_from_libraries(&mut llvm)?;
    Ok(llvm)
}

/// One of the headers below `include/llvm`.
fn header(installation: &Installation, name: &str) -> Result<Header> {
    let path = installation.include_dirs()[0].join("llvm").join(name);
    Header::find(&path, &installation.root)
}

fn targets(config: &Header, installation: &Installation, catalog: &Llvm) -> Result<Targets> {
    let known = catalog.components.targets();
    let built = header(installation, "Config/Targets.def")?.arguments_of("LLVM_TARGET");
    let mut omitted = known.built.clone();
    omitted.retain(|target| !built.contains(target));
    Ok(Targets {
        built,
        omitted,
        with_jit: known.with_jit.clone(),
        native: config
            .value("LLVM_NATIVE_ARCH")
            .unwrap_or_default()
            .to_owned(),
    })
}
