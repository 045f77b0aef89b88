//! What another build system must watch, to know when a plan has something to do.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use llvm_components_pipeline::Summary;
use llvm_components_support::real_path;

use super::Planned;

impl Planned {
    /// The files and folders that exist now, and that change if the next build has work. `summary`
    /// is that of a run which [listed its sources](crate::pipeline::Executor::lists_sources).
    ///
    /// A file that may appear is watched by way of the nearest folder, as long as that is among the
    /// sources and `watches_folder` agrees.
    pub fn watched(
        &self,
        summary: &Summary,
        source: &Path,
        watches_folder: impl Fn(&Path) -> bool,
    ) -> BTreeSet<PathBuf> {
        let source = real_path(source).unwrap_or_default();
        let mut paths = self.consulted.clone();
        for path in summary
            .sources
            .iter()
            .chain(&summary.absent)
            .chain(&summary.listed)
        {
            paths.push(self.plan.root.join(&**path));
        }
        let mut watched = BTreeSet::new();
        for path in paths {
            let Some(nearest) = path.ancestors().find(|above| above.exists()) else {
                continue;
            };
            if nearest.is_file() || (nearest.starts_with(&source) && watches_folder(nearest)) {
                watched.insert(nearest.to_owned());
            }
        }
        watched
    }
}
