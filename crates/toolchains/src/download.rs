//! Downloads and unpacks packages into rattler's cache, which checks the hash of each.

use std::path::{Component, Path};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::try_join_all;
use rattler_cache::package_cache::{CacheReporter, PackageCache, PackageCacheError};
use rattler_conda_types::RepoDataRecord;
use rattler_conda_types::package::PathsJson;
use rattler_networking::retry_policies::default_retry_policy;

use crate::channel::Channel;
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Event, Report};

/// Counts the bytes of one package.
struct Counter {
    own: AtomicU64,
    of_all: Arc<AtomicU64>,
    report: Report,
}

pub(crate) async fn download_all(
    channel: &Channel,
    cache: &PackageCache,
    records: &[RepoDataRecord],
    report: &Report,
) -> Result<()> {
    let of_all = Arc::new(AtomicU64::new(0));
    let mut downloads = Vec::new();
    for record in records {
        let counter = Counter {
            own: AtomicU64::new(0),
            of_all: of_all.clone(),
            report: report.clone(),
        };
        downloads.push(download(channel, cache, record, Arc::new(counter)));
    }
    try_join_all(downloads).await?;
    Ok(())
}

async fn download(
    channel: &Channel,
    cache: &PackageCache,
    record: &RepoDataRecord,
    counter: Arc<Counter>,
) -> Result<()> {
    let package = &record.package_record;
    let reporter: Option<Arc<dyn CacheReporter>> = Some(counter.clone());
    let fetched = match record.url.to_file_path() {
        Ok(file) if record.url.scheme() == "file" => {
            cache
                .get_or_fetch_from_path(&file, Some(package), reporter)
                .await
        }
        _ => {
            let (url, client) = (record.url.clone(), channel.client.clone());
            cache
                .get_or_fetch_from_url_with_retry(
                    package,
                    url,
                    client,
                    default_retry_policy(),
                    reporter,
                    None,
                )
                .await
        }
    };
    let name = record.identifier.to_file_name();
    let what = format!("cannot get {name} from {}", channel.name());
    let unpacked = fetched.map_err(|cause| failure(&what, cause))?;
    check_stays_inside(unpacked.path(), &name)?;
    let bytes = counter.own.load(Ordering::Relaxed);
    if bytes > 0 {
        (counter.report)(Event::Downloaded {
            package: &name,
            bytes,
        });
    }
    Ok(())
}

fn failure(what: &str, cause: PackageCacheError) -> Error {
    // rattler hides the type of this error behind others.
    if format!("{cause:?}").contains("HashMismatch") {
        let problem =
            format!("{what}: it does not have the SHA-256 that the pin or the index gives");
        let advice = "nothing was installed; try again, or use another mirror";
        return Error::new(ErrorKind::Package, problem).advise(advice);
    }
    let error = Error::of_rattler(ErrorKind::Package, what, cause);
    error.advise("nothing was installed; check the disk and the network, and try again")
}

/// rattler unpacks nothing outside a package's folder, but it installs each file wherever the
/// package's own list says.
fn check_stays_inside(unpacked: &Path, name: &str) -> Result<()> {
    let list = PathsJson::from_package_directory_with_deprecated_fallback(unpacked);
    let list = list.map_err(|cause| {
        Error::of_rattler(
            ErrorKind::Package,
            format!("{name} has no list of files"),
            cause,
        )
    })?;
    for entry in &list.paths {
        let mut parts = entry.relative_path.components();
        if !parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            let problem = format!(
                "{name} has a file outside its folder, {:?}",
                entry.relative_path
            );
            return Err(Error::new(ErrorKind::Package, problem)
                .advise("nothing was installed; use another mirror"));
        }
    }
    Ok(())
}

impl CacheReporter for Counter {
    fn on_download_progress(&self, _: usize, bytes: u64, _: Option<u64>) {
        // A download that is tried again starts from 0.
        let before = self.own.fetch_max(bytes, Ordering::Relaxed);
        let more = bytes.saturating_sub(before);
        let bytes = self.of_all.fetch_add(more, Ordering::Relaxed) + more;
        (self.report)(Event::Progress { bytes });
    }

    fn on_download_start(&self) -> usize {
        0
    }

    fn on_download_completed(&self, _: usize) {}

    fn on_validate_start(&self) -> usize {
        0
    }

    fn on_validate_complete(&self, _: usize) {}
}
