//! Puts the parts of a bare installation together as an [`Llvm`].

use std::path::Path;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::{graph, settings, system};
use crate::fs::root::Root;
use crate::read::headers::Header;
use crate::read::layout::CONFIG_HEADER;
use crate::symbols::uses::{MissingArchive, read_uses};
use crate::{Components, Installation, Llvm, RELEASES, Result, Targets};

pub(crate) fn read(prefix: &Path, lib_dir: &Path, root: Root) -> Result<Llvm> {
    let installation = installation(prefix, lib_dir, root);
    let config = Header::find_config(&installation.config_file, &installation.root)?;
    let version = config.version()?;
    let nearest = version.major().clamp(*RELEASES.start(), *RELEASES.end());
    let catalog = Llvm::release(nearest)?;

    let settings = settings::of_headers(&config, &installation, &catalog)?;
    let targets = targets(&config, &installation, &catalog)?;
    let graph = graph::of_files(&installation, &settings, &targets, &catalog);
    let components = Components::new(graph, targets, version);
    let mut llvm = Llvm::new(settings, components, Some(installation));

    let all = Vec::from_iter(llvm.components.graph.ids());
    let uses = read_uses(&llvm, &all, MissingArchive::IsPassedOver)?;
    for (id, used) in all.into_iter().zip(uses) {
        if used.is_empty() {
            continue;
        }
        let graph = &mut llvm.components.graph;
        graph.add_uses(id, &used);
        // LLVM's source lists dependencies by the alphabet, nearly always.
        let mut dependencies = graph.dependencies(id);
        dependencies.sort_by_key(|&other| graph[other].name().to_ascii_lowercase());
        graph.set_dependencies(id, &dependencies);
    }
    system::add(&mut llvm)?;
    settings::add_from_libraries(&mut llvm)?;
    Ok(llvm)
}

/// A bare installation has every folder in its usual place.
fn installation(prefix: &Path, lib_dir: &Path, root: Root) -> Installation {
    let folder = |name: &str| {
        let path = prefix.join(name);
        root.reach(&path).unwrap_or(path)
    };
    Installation {
        export_files: Vec::new(),
        prefix: prefix.to_owned(),
        recorded_prefix: prefix.to_owned(),
        recorded_prefix_today: prefix.to_owned(),
        config_file: prefix.join(CONFIG_HEADER),
        cmake_dir: lib_dir.join("cmake").join("llvm"),
        bin_dir: folder("bin"),
        lib_dir: lib_dir.to_owned(),
        include_dirs: vec![folder("include")],
        source_dir: None,
        locations: OnceLock::from(Ok(HashMap::default())),
        root,
    }
}

fn targets(config: &Header, installation: &Installation, catalog: &Llvm) -> Result<Targets> {
    let known = catalog.components.targets();
    let built = Header::of(installation, "Config/Targets.def")?.arguments_of("LLVM_TARGET");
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
