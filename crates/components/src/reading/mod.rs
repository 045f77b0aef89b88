//! Turns files into an [`Llvm`]: an installation's CMake package, or a catalog.

#[cfg(feature = "catalog")]
pub(crate) mod catalog;
mod cmake;
mod installation;
pub(crate) mod packages;
pub(crate) mod text;

use std::path::Path;

use crate::finding::Root;
use crate::{Components, Error, ErrorKind, Llvm, Result};
use cmake::Config;
pub(crate) use cmake::package_version;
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
    let text = text::read(package)?;
    let config = Config::parse(package, &text)?;
    let settings = config.settings()?;
    let targets = config.targets()?;
    let installation = Installation::new(&config, package, root)?;
    let graph = cmake::read_graph(
        &installation,
        config.available_libraries()?,
        &settings.build_type,
    )?;
    let mut components = Components::new(graph, targets, settings.version.clone());
    config.add_aliases(&mut components)?;
    Ok(Llvm::new(settings, components, Some(installation)))
}
