//! Turns files into an [`Llvm`]: an installation's CMake package, or a catalog.

#[cfg(feature = "catalog")]
pub(crate) mod catalog;
mod cmake;
mod installation;
pub(crate) mod packages;
pub(crate) mod text;

use std::path::Path;

use crate::finding::Root;
use crate::settings::Doubts;
use crate::{Components, Error, ErrorKind, Llvm, Result, Setting, Settings};
use cmake::{Config, GraphSource};
pub(crate) use cmake::{Doubt, package_version};
pub use installation::Installation;
pub use text::MAX_FILE_SIZE;

/// Reads the installation whose `LLVMConfig.cmake` has the real path `package`.
pub(crate) fn read_package(package: &Path, root: Root) -> Result<Llvm> {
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
    let mut doubts = Doubts::default();
    let settings = config.settings(&mut doubts)?;
    let targets = doubts.or_default(Setting::Targets, config.targets())?;
    let installation = Installation::new(&config, package, root.clone(), &mut doubts)?;
    let source = GraphSource {
        installation: &installation,
        triple: &settings.host_triple,
        build_type: known_build_type(&settings, &doubts),
        changed_targets: config.changed_targets(),
    };
    let graph = config.available_libraries();
    let graph = graph.and_then(|available| cmake::read_graph(&source, available));
    let graph = doubts.or_default(Setting::Libraries, graph)?;

    let mut components = Components::new(graph, targets, settings.version.clone());
    if doubts
        .check(&[Setting::Libraries, Setting::Targets])
        .is_ok()
    {
        config.add_aliases(&mut components)?;
    }
    components.doubts = doubts;
    Ok(Llvm::new(settings, components, Some(installation)))
}

fn known_build_type<'a>(settings: &'a Settings, doubts: &Doubts) -> Option<&'a str> {
    doubts.check(&[Setting::BuildType]).ok()?;
    Some(&settings.build_type)
}
