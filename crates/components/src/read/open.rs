//! Turns an installation's files into an [`Llvm`].

use std::path::Path;

use super::config_file::{Config, package_version};
use super::dependencies::{GraphInput, read_graph};
use super::headers::Header;
use super::layout::{CONFIG_HEADER, Layout};
use crate::fs::root::Root;
use crate::settings::UnknownValues;
use crate::{
    Components, ConfigValue, Error, ErrorKind, Installation, Llvm, Result, Settings, Version,
};

/// An installation's version, without the rest of it.
pub(crate) fn version(layout: &Layout, root: &Root) -> Result<Version> {
    match layout {
        Layout::Package(file) => package_version(file, root),
        Layout::Bare { prefix, .. } => {
            Header::find_config(&prefix.join(CONFIG_HEADER), root)?.version()
        }
    }
}

pub(crate) fn read(layout: &Layout, root: Root) -> Result<Llvm> {
    match layout {
        Layout::Package(file) => read_package(file, root),
        #[cfg(all(feature = "catalog", feature = "symbols"))]
        Layout::Bare { prefix, lib_dir } => super::bare::open::read(prefix, lib_dir, root),
        #[cfg(not(all(feature = "catalog", feature = "symbols")))]
        Layout::Bare { lib_dir, .. } => {
            let problem = format!("the LLVM in {} has no CMake files", lib_dir.display());
            Err(Error::new(ErrorKind::Unsupported, problem)
                .advise("turn on the Cargo features `catalog` and `symbols`, which do without"))
        }
    }
}

/// Reads the installation whose `LLVMConfig.cmake` has the real path `package`.
fn read_package(package: &Path, root: Root) -> Result<Llvm> {
    if package.to_str().is_none_or(|path| path.contains(';')) {
        let problem = format!(
            "cannot read {}: a CMake package cannot lie under a name that has a `;` \
             or is not UTF-8",
            package.display()
        );
        let error = Error::new(ErrorKind::Io, problem).about(package);
        return Err(error.advise("move it"));
    }
    let config = Config::read(package, &root)?;
    let mut unknowns = UnknownValues::default();
    let settings = config.settings(&mut unknowns)?;
    let targets = unknowns.or_default(ConfigValue::Targets, config.targets())?;
    let installation = Installation::new(&config, package, root.clone(), &mut unknowns)?;
    let input = GraphInput {
        installation: &installation,
        triple: &settings.host_triple,
        build_type: known_build_type(&settings, &unknowns),
        changed_targets: &config.0.changed_targets,
    };
    let graph = config.available_libraries();
    let graph = graph.and_then(|available| read_graph(&input, available));
    let graph = unknowns.or_default(ConfigValue::Libraries, graph)?;

    let mut components = Components::new(graph, targets, settings.version.clone());
    if unknowns
        .check(&[ConfigValue::Libraries, ConfigValue::Targets])
        .is_ok()
    {
        config.add_aliases(&mut components)?;
    }
    components.unknowns = unknowns;
    Ok(Llvm::new(settings, components, Some(installation)))
}

pub(crate) fn known_build_type<'a>(
    settings: &'a Settings,
    unknowns: &UnknownValues,
) -> Option<&'a str> {
    unknowns.check(&[ConfigValue::BuildType]).ok()?;
    Some(&settings.build_type)
}
