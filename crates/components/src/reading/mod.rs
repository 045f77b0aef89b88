//! Turns files into an [`Llvm`]: an installation's CMake package, its headers and libraries where it
//! has no such package, or a catalog.

#[cfg(all(feature = "catalog", feature = "symbols"))]
mod bare;
#[cfg(feature = "catalog")]
pub(crate) mod catalog;
mod cmake;
pub(crate) mod headers;
mod installation;
pub(crate) mod packages;
pub(crate) mod text;

use std::path::Path;

use crate::finding::Root;
use crate::finding::places::{CONFIG_HEADER, Source};
use crate::settings::Doubts;
use crate::{Components, Error, ErrorKind, Llvm, Result, Setting, Settings, Version};
pub(crate) use cmake::Doubt;
use cmake::{Config, GraphSource};
use headers::Header;
pub use installation::Installation;
pub use text::MAX_FILE_SIZE;

/// An installation's version, without the rest of it.
pub(crate) fn version(source: &Source, root: &Root) -> Result<Version> {
    match source {
        Source::Package(file) => cmake::package_version(file, root),
        Source::Bare { prefix, .. } => {
            Header::find_config(&prefix.join(CONFIG_HEADER), root)?.version()
        }
    }
}

pub(crate) fn read(source: &Source, root: Root) -> Result<Llvm> {
    match source {
        Source::Package(file) => read_package(file, root),
        #[cfg(all(feature = "catalog", feature = "symbols"))]
        Source::Bare { prefix, lib_dir } => bare::read(Installation::bare(prefix, lib_dir, root)),
        #[cfg(not(all(feature = "catalog", feature = "symbols")))]
        Source::Bare { lib_dir, .. } => {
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
