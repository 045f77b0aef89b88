//! One LLVM, installed or known from a catalog.

use std::path::Path;

use crate::cmake::{self, Config};
use crate::root::Root;
use crate::{Components, Error, ErrorKind, Installation, Result, Settings, Version, places, text};

/// One LLVM: its settings, its components and, unless it comes from a catalog, its files.
#[derive(Clone, Debug)]
pub struct Llvm {
    pub(crate) settings: Settings,
    pub(crate) components: Components,
    pub(crate) installation: Option<Installation>,
}

impl Llvm {
    /// Reads the LLVM at `location`: a prefix, a build tree, its CMake folder or the path of its `llvm-config`.
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        let (location, root) = (location.as_ref(), Root::default());
        let package = places::package_at(location, &root)
            .map_err(|reason| places::not_at(location, &reason))?;
        Self::read(&package, root)
    }

    /// Reads the installation whose `LLVMConfig.cmake` has the real path `package`.
    pub(crate) fn read(package: &Path, root: Root) -> Result<Self> {
        if package.to_str().is_none_or(|path| path.contains(';')) {
            return Err(Error::io(
                package,
                "a CMake package cannot lie under a name that has a `;` or is not UTF-8; move it",
            ));
        }
        let text = text::read(package)?;
        let config = Config::parse(package, &text)?;
        let (settings, targets) = (config.settings()?, config.targets()?);
        let installation = Installation::new(&config, package.parent().unwrap_or(package), root)?;
        let available = config.available_libraries()?;
        let graph = cmake::read_graph(
            &installation.export_files,
            available,
            installation.prefix(),
            &settings.build_type,
        )?;
        let mut components = Components::new(graph, targets, settings.version.clone());
        config.add_aliases(&mut components)?;
        Ok(Self {
            settings,
            components,
            installation: Some(installation),
        })
    }

    /// LLVM's version.
    pub fn version(&self) -> &Version {
        &self.settings.version
    }

    /// How it was configured.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Its names and its dependency graph.
    pub fn components(&self) -> &Components {
        &self.components
    }

    /// The same, for [`Components::add_alias`].
    pub fn components_mut(&mut self) -> &mut Components {
        &mut self.components
    }

    /// Whether this is a catalog, which knows names and order but has no files.
    pub fn is_catalog(&self) -> bool {
        self.installation.is_none()
    }

    /// Its folders. An error for a catalog.
    pub fn installation(&self) -> Result<&Installation> {
        self.installation.as_ref().ok_or_else(|| {
            let version = self.version();
            let message =
                format!("the catalog of LLVM {version} has names but no paths; ask an installed LLVM for those");
            Error::new(ErrorKind::NeedsInstallation, message)
        })
    }
}
