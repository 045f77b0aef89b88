//! The steps of an install.

use std::path::PathBuf;
use std::sync::Arc;

use llvm_components_resolver::toolchain::{Description, Home, PLATFORM};
use rattler::install::ExternalSymlinkPolicy;
use rattler_cache::package_cache::PackageCache;
use rattler_cache::validation::ValidationMode;
use rattler_conda_types::RepoDataRecord;

use crate::adjust::adjust;
use crate::channel::Channel;
use crate::download::download_all;
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Event, Report};
use crate::solve::Solver;
use crate::store::Store;

/// Installs toolchains in a home.
#[derive(Clone)]
#[non_exhaustive]
pub struct Installer {
    /// Where they go.
    pub home: Home,
    /// The URL or the folder of a copy of conda-forge, to use in its place.
    pub mirror: Option<String>,
}

impl Installer {
    /// One that downloads from conda-forge.
    pub fn new(home: Home) -> Self {
        Self { home, mirror: None }
    }

    /// Installs a toolchain unless one [fits](Home::find_exact) already, and returns its folder. If
    /// `wanted` has packages for this platform, it gets exactly those.
    ///
    /// This blocks, so do not call it from an async task.
    pub fn install(
        &self,
        wanted: &Description,
        report: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<PathBuf> {
        if let Some(folder) = self.home.find_exact(wanted) {
            return Ok(folder);
        }
        let store = Store::lock(&self.home, || report(Event::Waiting))?;
        // The process that had the lock may have installed it.
        if let Some(folder) = self.home.find_exact(wanted) {
            return Ok(folder);
        }
        let runtime = tokio::runtime::Runtime::new();
        let runtime = runtime
            .map_err(|cause| Error::of_rattler(ErrorKind::Io, "cannot start a thread", cause))?;
        let result = runtime.block_on(self.install_in(&store, wanted, Arc::new(report)));
        // After an error, other packages may still be being unpacked.
        drop(runtime);
        store.remove_unfinished();
        result
    }

    async fn install_in(
        &self,
        store: &Store<'_>,
        wanted: &Description,
        report: Report,
    ) -> Result<PathBuf> {
        let channel = Channel::new(self.mirror.as_deref())?;
        let (description, records) = choose(&channel, store, wanted, &report).await?;
        let folder = self
            .home
            .toolchains_folder()
            .join(description.folder_name().unwrap_or_default());
        store.make_room(&folder)?;
        report(Event::Chosen {
            version: &description.version.to_string(),
            packages: records.len(),
            bytes: records
                .iter()
                .map(|record| record.package_record.size)
                .sum(),
        });

        // Someone may have edited a file of another toolchain, and so that of its package.
        let checked =
            PackageCache::new_layered([store.packages_folder()], false, ValidationMode::Full);
        download_all(&channel, &checked, &records, &report).await?;
        drop(checked);
        let staging = store.staging_folder();
        let linker = rattler::install::Installer::new()
            .with_package_cache(PackageCache::new(store.packages_folder()))
            .with_download_client(channel.client.clone())
            .with_target_platform(channel.platform)
            .with_alternative_target_prefix(&folder)
            .with_execute_link_scripts(false)
            .with_external_symlink_policy(ExternalSymlinkPolicy::Deny);
        if let Err(cause) = linker.install(&staging, records).await {
            let error = Error::of_rattler(ErrorKind::Package, cause.to_string(), cause);
            return Err(error.advise("nothing was installed; check the disk, and try again"));
        }
        adjust(&staging, &description)?;
        let bytes = store.commit(&description, &folder)?;
        report(Event::Installed { bytes });
        Ok(folder)
    }
}

/// What to install: as the toolchain's record has it, and as rattler takes it.
async fn choose(
    channel: &Channel,
    store: &Store<'_>,
    wanted: &Description,
    report: &Report,
) -> Result<(Description, Vec<RepoDataRecord>)> {
    let mut description = wanted.clone();
    description
        .packages
        .retain(|platform, _| *platform == *PLATFORM);
    if let Some(packages) = wanted.own_packages() {
        let records = packages.iter().map(|package| channel.record_of(package));
        return Ok((description, records.collect::<Result<_>>()?));
    }
    report(Event::Solving);
    let (version, records) = Solver::new(channel, &store.index_folder())?
        .solve(wanted)
        .await?;
    let packages = records.iter().map(|record| channel.package_of(record));
    let mut packages = packages.collect::<Result<Vec<_>>>()?;
    packages.sort_unstable();
    description.version = version.into();
    description.packages.insert(PLATFORM.clone(), packages);
    Ok((description, records))
}
